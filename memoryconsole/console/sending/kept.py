"""Takes values from a POST to the page that follows it, with only a random name in the address."""

import secrets
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.utils.translation import gettext as _

from memoryconsole.console.pages import View
from memoryconsole.console.sending import sealed, stamps

PARAMETER = "kept"
RESULT_LIFETIME = timedelta(minutes=15)
SEARCH_LIFETIME = timedelta(hours=1)


def _name(request: HttpRequest, path: str, nonce: str) -> str:
    """Return the name under which a value is kept, for one viewer on one page."""
    return f"{nonce} {stamps.viewer(request)} {path}"


def redirect(
    request: HttpRequest, value: Any, *, path: str = "", lifetime: timedelta = RESULT_LIFETIME
) -> HttpResponse:
    """Redirect to this page or to `path`, where `read` returns the value."""
    nonce, path, query = secrets.token_urlsafe(16), path or request.path, request.GET.copy()
    sealed.reserve(name := _name(request, path, nonce), lifetime)
    sealed.fill(name, value)
    query.pop("page", None)
    query[PARAMETER] = nonce
    return HttpResponseRedirect(f"{path}?{query.urlencode()}")


def read(request: HttpRequest) -> Any:
    """Return the value that the address names, or None. Warn if it has expired."""
    if request.method == "POST" or PARAMETER not in request.GET:
        return None
    value = sealed.read(_name(request, request.path, request.GET[PARAMETER]))
    if value is None:
        messages.warning(request, _("What this page showed was kept only for a short time."))
    return value


def searches(*, unless: str = "") -> Callable[[View], View]:
    """Decorate a search page whose form is posted, because it may hold personal text.

    The view finds the form's fields in `request.asked`, and answers afresh each time, so Back never
    shows what has since been deleted. A form with the field `unless` acts, and goes straight to it.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method == "POST" and not (unless and unless in request.POST):
                return redirect(request, fields(request), lifetime=SEARCH_LIFETIME)
            request.asked = request.POST
            if (asked := read(request)) is not None:
                request.asked = QueryDict(mutable=True)
                for name, value in asked:
                    request.asked.appendlist(name, value)
            return view(request, *args, **kwargs)

        return wrapper

    return decorate


def fields(request: HttpRequest) -> list[tuple[str, str]]:
    """Return what the form sent, without the fields that every form has."""
    sent = ((name, value) for name, values in request.POST.lists() for value in values)
    return [each for each in sent if each[0] not in ("csrfmiddlewaretoken", stamps.FIELD)]
