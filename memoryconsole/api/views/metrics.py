from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from memoryconsole.api import problems
from memoryconsole.health.metrics import exposition

TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """Show every tenant's metrics. It takes the operator's token, and never a tenant's key."""
    if not settings.METRICS_TOKEN:
        return problems.response(404, "not_found", "Set MEMORYCONSOLE_METRICS_TOKEN to use this.")
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token, settings.METRICS_TOKEN):
        return problems.response(401, "authentication_failed", "Send the metrics token.")
    return HttpResponse(exposition(), content_type=TEXT_FORMAT)
