"""Gives each request an id, and one line in the log."""

import logging
import re
import time
import uuid
from http import HTTPMethod

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from memoryconsole.lib import request_ids
from memoryconsole.server.middleware import View

logger = logging.getLogger("memoryconsole.request_log")

# A UUID, or nginx's $request_id. Any other text from a caller could be personal.
ACCEPTED_ID = re.compile(r"[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}")


def log_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        began = time.perf_counter()
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        request_id = given if ACCEPTED_ID.fullmatch(given) else str(uuid.uuid4())
        with request_ids.using(request_id):
            response = get_response(request)
            _log(request, response.status_code, time.perf_counter() - began)
        response["X-Request-ID"] = request_id
        return response

    return middleware


def _log(request: HttpRequest, status: int, seconds: float) -> None:
    level = logging.ERROR if status >= 500 else logging.INFO
    if not logger.isEnabledFor(level):
        return
    method = request.method if request.method in HTTPMethod.__members__ else "OTHER"
    route, ms = _route(request), round(seconds * 1000, 1)
    fields: dict[str, object] = {"method": method, "route": route, "status": status, "ms": ms}
    if actor := getattr(request, "auth", None):
        fields |= {"tenant_id": actor.tenant.id, "key_id": (actor.via or actor).key.id}
    logger.log(level, "%s %s %d in %.0f ms", method, route, status, ms, extra={"fields": fields})


def _route(request: HttpRequest) -> str:
    """Return the URL's pattern. Never its path, which can hold a token or a subject's id."""
    if request.path_info.startswith(settings.STATIC_URL):
        return f"{settings.STATIC_URL}<file>"
    try:
        return f"/{(request.resolver_match or resolve(request.path_info)).route}"
    except Resolver404:
        return "<no route>"
