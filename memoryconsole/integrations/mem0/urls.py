from django.urls import path, re_path

from memoryconsole.integrations.mem0 import views

urlpatterns = [
    path("v1/ping/", views.Ping.as_view()),
    path("v3/memories/add/", views.Add.as_view()),
    path("v3/memories/search/", views.Search.as_view()),
    path("v3/memories/", views.GetAll.as_view()),
    path("v1/memories/", views.DeleteAll.as_view()),
    path("v1/memories/<str:id>/", views.OneMemory.as_view()),
    path("v1/memories/<str:id>/history/", views.History.as_view()),
    path("v1/entities/", views.Entities.as_view()),
    path("v2/entities/<str:type>/<path:name>/", views.OneEntity.as_view()),
    re_path("", views.unsupported),
]
