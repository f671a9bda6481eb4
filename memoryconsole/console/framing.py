"""Serves a person's pages under /embed/TENANT/PERSON, where the tenant's product may frame them.

They have a session of their own there, in partitioned cookies. A browser keeps those for each host
site apart, and so allows them where it blocks other third-party cookies. There is one such
session for a tenant, and the address names the person, so an older frame never shows the next one.
"""

import re
import uuid
from http.cookies import SimpleCookie
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import get_script_prefix, set_script_prefix

from memoryconsole.console import errors
from memoryconsole.console.middleware import POLICY, Handler
from memoryconsole.tenants.links import frame_prefix
from memoryconsole.tenants.models import Subject, Tenant

ADDRESS = re.compile(r"/embed/([0-9a-f]{32})/([0-9a-f]{32})(/.*)")
# Nothing of the staff's, and no sign-in form.
FRAMED = re.compile(r"/(me(/.*)?|(link|logo|accent|requests|receipts|account/signed-out)/.*)?")
COOKIE_PREFIX = "framed_"


def host(request: HttpRequest) -> Tenant | None:
    """Return the tenant in whose product this page is framed, if it is."""
    return getattr(request, "framed_for", None)


def admits(request: HttpRequest, person: Subject) -> bool:
    return getattr(request, "framed_person", person.id) == person.id


def framed_pages(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if not (address := ADDRESS.fullmatch(request.path_info)):
            return get_response(request)
        tenant = Tenant.objects.filter(id=address[1]).exclude(frame_origins=[]).first()
        if tenant is None or not FRAMED.fullmatch(address[3]):
            return errors.page(404)
        request.path_info, person = address[3], uuid.UUID(address[2])
        vars(request).update(framed_for=tenant, framed_person=person)
        request.COOKIES = {
            name.removeprefix(COOKIE_PREFIX): value
            for name, value in request.COOKIES.items()
            if name.startswith(COOKIE_PREFIX)
        }
        outside = get_script_prefix()
        set_script_prefix(frame_prefix(tenant.id, person))
        try:
            response = get_response(request)
        finally:
            set_script_prefix(outside)
        response.cookies = _partitioned(response.cookies, f"/embed/{tenant.id.hex}")
        policy = POLICY.replace("ancestors 'none'", f"ancestors {' '.join(tenant.frame_origins)}")
        response.setdefault("Content-Security-Policy", policy)
        response.xframe_options_exempt = True
        return response

    return middleware


def _partitioned(cookies: SimpleCookie, path: str) -> SimpleCookie:
    renamed = SimpleCookie()
    for name, cookie in cookies.items():
        renamed[COOKIE_PREFIX + name] = cookie.value
        # Python's cookies know no Partitioned before 3.14, so it follows another attribute.
        framed: dict[str, Any] = {"path": path, "secure": True, "samesite": "None; Partitioned"}
        renamed[COOKIE_PREFIX + name].update({**cookie, **framed})
    return renamed
