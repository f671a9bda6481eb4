from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "memoryconsole.imports"
    label = "transfer"  # stored, in its tables' names

    def ready(self) -> None:
        from memoryconsole.imports import clearing
        from memoryconsole.imports.models import Row
        from memoryconsole.memories.delete import forget
        from memoryconsole.privacy import mentions

        forget.deleted.connect(clearing.drop_deleted_text)
        mentions.SEARCHED[Row] = ("content", "details", "place", "note", "cells", "edits")
