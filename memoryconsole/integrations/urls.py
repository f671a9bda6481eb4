from django.urls import include, path

from memoryconsole.integrations.mcp.views import Endpoint
from memoryconsole.integrations.tools import views as tools

urlpatterns = [
    path("api/v1/tools", tools.Tools.as_view()),
    path("api/v1/tools/<str:name>", tools.OneTool.as_view()),
    path("mcp", Endpoint.as_view(), name="mcp"),
    path("mem0/", include("memoryconsole.integrations.mem0.urls")),
]
