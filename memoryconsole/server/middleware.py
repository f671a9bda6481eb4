from collections.abc import Callable
from contextlib import suppress

from django.core.handlers.wsgi import LimitedStream
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

from memoryconsole.api import problems
from memoryconsole.console import errors
from memoryconsole.console.middleware import viewer_language
from memoryconsole.ledger import recovery
from memoryconsole.ledger.storage import LedgerFault
from memoryconsole.lib import limits
from memoryconsole.server import overload

View = Callable[[HttpRequest], HttpResponse]

KEYED = ("/api/v1/", "/mcp", "/mem0/")

unavailable_page = viewer_language(lambda request: errors.page(503))


def is_for_programs(request: HttpRequest) -> bool:
    return request.path_info.startswith((*KEYED, "/api/", "/metrics", "/readyz"))


def refuse_overload(get_response: View) -> View:
    """Answer 503 to a request that found no room, without touching the database."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not overload.refusing.get():
            return get_response(request)
        # A client that is still sending would see a broken connection, and not the answer.
        with suppress(OSError):
            for _ in range(limits.BODY_BYTES // 65_536):
                if not request.read(65_536):
                    break
        if is_for_programs(request):
            detail = "The server is too busy, so nothing was done. Try again."
            response: HttpResponse = problems.response(503, "overloaded", detail)
        else:
            response = unavailable_page(request)
        response["Retry-After"] = overload.STALLED_SECONDS
        return response

    return middleware


def chunked_bodies(get_response: View) -> View:
    """Let a body that has no Content-Length be read. Django would take it for an empty one."""

    def middleware(request: HttpRequest) -> HttpResponse:
        meta = request.META
        if "HTTP_TRANSFER_ENCODING" in meta and not meta.get("CONTENT_LENGTH"):
            # Gunicorn decodes the chunks, and says so. Django's development server does not.
            if not meta.get("wsgi.input_terminated"):
                return problems.response(411, "length_required", "Send a Content-Length.")
            # Nothing is read yet. The extra byte is how `request.body` sees that it is too long.
            request._stream = LimitedStream(meta["wsgi.input"], limits.BODY_BYTES + 1)  # type: ignore[assignment]
        return get_response(request)

    return middleware


def require_ledger(get_response: View) -> View:
    """Refuse to serve while the database could still hold what someone withdrew."""

    def middleware(request: HttpRequest) -> HttpResponse:
        wants_json = is_for_programs(request)
        try:
            recovery.probe() if request.path == "/readyz" else recovery.ensure()
        except LedgerFault as fault:
            answer = problems.failure(fault)
            return answer if wants_json else unavailable_page(request)
        except DatabaseError as error:
            if not wants_json:
                raise
            return problems.failure(error)
        return get_response(request)

    return middleware


def ready_for_any_host(get_response: View) -> View:
    """Answer /readyz before `Host` is checked, since a load balancer sends an address there."""

    def middleware(request: HttpRequest) -> HttpResponse:
        return _call_view(request) if request.path_info == "/readyz" else get_response(request)

    return middleware


def straight_to_api(get_response: View) -> View:
    """Call the API's views directly, past the middleware for cookies, sessions and forms."""

    def middleware(request: HttpRequest) -> HttpResponse:
        return _call_view(request) if request.path_info.startswith(KEYED) else get_response(request)

    return middleware


def _call_view(request: HttpRequest) -> HttpResponse:
    request.resolver_match = match = resolve(request.path_info)
    response: HttpResponse = match.func(request, *match.args, **match.kwargs)
    return response.render() if isinstance(response, SimpleTemplateResponse) else response
