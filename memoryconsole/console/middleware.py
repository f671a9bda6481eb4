import zoneinfo
from collections.abc import Callable
from functools import cache
from urllib.parse import unquote

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone, translation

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


def viewer_language(get_response: Handler) -> Handler:
    """Speak the language that the address asks for, and go on doing so; or else the browser's.

    Django's own middleware would leave it active for the next API call that the thread serves.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        asked = asked_language(request)
        with translation.override(asked or translation.get_language_from_request(request)):
            response = get_response(request)
        return remember_language(response, asked) if asked else response

    return middleware


def remember_language(response: HttpResponse, code: str) -> HttpResponse:
    response.set_cookie(settings.LANGUAGE_COOKIE_NAME, code, httponly=True, samesite="Lax")
    return response


def asked_language(request: HttpRequest) -> str:
    code = request.GET.get("language", "")
    return code if code in dict(settings.LANGUAGES) else ""
