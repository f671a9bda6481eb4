from django.urls import path

from memoryconsole.console.access import form_page, person_page
from memoryconsole.console.imports import views
from memoryconsole.console.reviews.common import admin_page

urlpatterns = [
    path("me/imports", form_page(person_page(views.index)), name="my_imports"),
    path("me/imports/<uuid:id>", form_page(person_page(views.detail)), name="my_import"),
    path("staff/imports", form_page(admin_page(views.index)), name="imports"),
    path("staff/imports/<uuid:id>", form_page(admin_page(views.detail)), name="import"),
]
