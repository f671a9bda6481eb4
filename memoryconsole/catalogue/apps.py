from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class CatalogueConfig(AppConfig):
    name = "memoryconsole.catalogue"

    def ready(self) -> None:
        autodiscover_modules("catalogued")
