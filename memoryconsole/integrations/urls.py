from django.urls import include, path, re_path

from memoryconsole.integrations.mcp import oauth
from memoryconsole.integrations.mcp.views import Endpoint
from memoryconsole.integrations.mem0 import views as mem0
from memoryconsole.integrations.tools import views as tools

mem0_patterns = [
    path("v1/ping/", mem0.Ping.as_view()),
    path("v3/memories/add/", mem0.Add.as_view()),
    path("v3/memories/search/", mem0.Search.as_view()),
    path("v3/memories/", mem0.GetAll.as_view()),
    path("v1/memories/", mem0.DeleteAll.as_view()),
    path("v1/memories/<str:id>/", mem0.OneMemory.as_view()),
    path("v1/memories/<str:id>/history/", mem0.History.as_view()),
    path("v1/entities/", mem0.Entities.as_view()),
    path("v2/entities/<str:type>/<path:name>/", mem0.OneEntity.as_view()),
    re_path("", mem0.unsupported),
]
urlpatterns = [
    path("api/v1/tools", tools.Tools.as_view()),
    path("api/v1/tools/<str:name>", tools.OneTool.as_view()),
    path("mcp", Endpoint.as_view(), name="mcp"),
    path(".well-known/oauth-protected-resource", oauth.resource_metadata),
    path(
        ".well-known/oauth-protected-resource/mcp", oauth.resource_metadata, name="oauth_resource"
    ),
    path(".well-known/oauth-authorization-server", oauth.server_metadata),
    path("oauth/register", oauth.register, name="oauth_registration"),
    path("oauth/token", oauth.token, name="oauth_token"),
    path("oauth/revoke", oauth.revoke, name="oauth_revocation"),
    path("mem0/", include(mem0_patterns)),
]
