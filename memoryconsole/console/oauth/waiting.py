"""The request that waits for this browser's answer.

It is in a cookie of its own, since signing in replaces the session, and so that a stranger's
request stores nothing here.
"""

from dataclasses import asdict
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console.signin.adapters import cookie_options
from memoryconsole.lib.errors import Invalid
from memoryconsole.oauth.authorization import Authorization

TIME_TO_ANSWER = timedelta(minutes=20)
COOKIE_BYTES = 3_900
SALT = "oauth authorization"


def keep(response: HttpResponse, asked: Authorization) -> None:
    value = signing.dumps(asdict(asked), salt=SALT, compress=True)
    if len(value) > COOKIE_BYTES:
        raise Invalid(_("The assistant’s request is too long."))
    name = settings.OAUTH_COOKIE_NAME
    response.set_cookie(name, value, max_age=TIME_TO_ANSWER, **cookie_options())


def read(request: HttpRequest) -> Authorization | None:
    value = request.COOKIES.get(settings.OAUTH_COOKIE_NAME, "")
    try:
        return Authorization(**signing.loads(value, salt=SALT, max_age=TIME_TO_ANSWER))
    except signing.BadSignature:
        return None


def drop(response: HttpResponse) -> HttpResponse:
    response.delete_cookie(settings.OAUTH_COOKIE_NAME, samesite="Lax")
    return response


def onward(request: HttpRequest, otherwise: str) -> str:
    """Return where to go after signing in."""
    return reverse("oauth_consent") if read(request) else otherwise
