import sys

from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from memoryconsole.api import problems, reference
from memoryconsole.api.views.metrics import metrics
from memoryconsole.api.views.tenant import ready
from memoryconsole.console import errors
from memoryconsole.server.middleware import is_for_programs

urlpatterns = [
    path("readyz", ready),
    path("metrics", metrics),
    path("api/v1/", include("memoryconsole.api.urls")),
    path("", include("memoryconsole.integrations.urls")),
    path("api/openapi.json", reference.openapi, name="openapi"),
    path("api/docs", reference.page, name="api_reference"),
    path("", include("memoryconsole.console.urls")),
]


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_programs(request):
        return problems.response(400, "invalid", errors.BAD_REQUEST)
    return errors.page(400, errors.BAD_REQUEST)


def handler403(request: HttpRequest, exception: Exception) -> HttpResponse:
    return errors.page(403)


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problems.no_such_route(request) if is_for_programs(request) else errors.page(404)


def handler429(request: HttpRequest) -> HttpResponse:
    """Render the page that allauth asks for when it limits a rate."""
    return errors.page(429)


def handler500(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    answer = problems.failure(error)
    if is_for_programs(request):
        return answer
    return errors.page(answer.status_code, problems.TOO_SLOW if problems.timed_out(error) else "")
