"""A form acts once. Sent again, by a double click or a reload, it gets the first answer.

A view that has acted answers with a redirect. Any other answer is not kept, and may be tried again.
"""

import json
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.messages.storage.session import SessionStorage
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from memoryconsole.console import errors
from memoryconsole.console.middleware import Handler
from memoryconsole.console.sending import sealed, stamps
from memoryconsole.tenants.sessions import SessionStore

LIFETIME = timedelta(days=1)
WAIT_SECONDS = 50
POLL_SECONDS = 0.05
NOTICES = SessionStorage.session_key


def act_once(get_response: Handler) -> Handler:
    """Answer a repeated form with its first redirect.

    It comes before the session and the CSRF check, since the first answer may replace both.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or stamps.FIELD not in request.POST:
            return get_response(request)
        name, deadline = _name(request), time.monotonic() + WAIT_SECONDS
        while not sealed.reserve(name, LIFETIME):
            if first := sealed.read(name):
                return _repeat(request, first)
            if time.monotonic() > deadline:
                unfinished = _("It has not finished. See whether it took effect before you retry.")
                return errors.page(409, unfinished, title=_("That was already sent"))
            time.sleep(POLL_SECONDS)
        response = get_response(request)
        if response.has_header("Location"):
            sealed.fill(name, _answer(request, response))
        else:
            sealed.release(name)
        return response

    return middleware


def _name(request: HttpRequest) -> str:
    """Return a name that only a repeat of this form shares. The stamp is among its fields."""
    files = [(each.name, each.size) for _field, sent in request.FILES.lists() for each in sent]
    return json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])


def _browser(cookies: dict[str, str]) -> list[str]:
    return [cookies.get(n, "") for n in (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)]


def _answer(request: HttpRequest, response: HttpResponse) -> dict[str, Any]:
    after = request.COOKIES | {name: cookie.value for name, cookie in response.cookies.items()}
    return {
        "status": response.status_code,
        "location": response["Location"],
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        # The first answer's cookies may or may not have reached the browser.
        "browsers": [_browser(request.COOKIES), _browser(after)],
        "session": request.session.session_key,
        "notices": request.session.get(NOTICES),
    }


def _repeat(request: HttpRequest, first: dict[str, Any]) -> HttpResponse:
    if _browser(request.COOKIES) not in first["browsers"]:
        elsewhere = _("That was under another sign-in. Nothing was changed this time.")
        return errors.page(409, elsewhere, title=_("That was already sent"))
    # The page that showed them may be one that the browser gave up waiting for.
    if first["notices"] and (session := SessionStore(first["session"])).exists(first["session"]):
        session[NOTICES] = first["notices"]
        session.save()
    response = HttpResponse(status=first["status"], headers={"Location": first["location"]})
    for cookie in first["cookies"]:
        response.cookies.load(cookie)
    return response
