import zoneinfo
from collections.abc import Callable
from functools import cache
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def private_responses(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        # A deleted memory must not live on in a browser's or a proxy's cache.
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware


@cache
def time_zones() -> set[str]:
    return zoneinfo.available_timezones()


def viewer_time_zone(get_response: Handler) -> Handler:
    """Show times in the zone that console.js reports, or else in UTC."""

    def middleware(request: HttpRequest) -> HttpResponse:
        zone = unquote(request.COOKIES.get("time_zone", ""))
        with timezone.override(zone if zone and zone in time_zones() else None):
            return get_response(request)

    return middleware
