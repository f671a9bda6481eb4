"""What views share: showing a form, and saying how it went."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.forms import BaseForm, Form
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_http_methods
from django_stubs_ext import StrOrPromise

from memoryconsole.lib.disk import DiskFull
from memoryconsole.lib.errors import Invalid, Problem, StaleVersion, WrongState
from memoryconsole.tenants.storage import OverLimit

View = Callable[..., HttpResponseBase]

SAVED = _("Saved. It applies from now on.")

get_or_post = require_http_methods(["GET", "HEAD", "POST"])


def posted(request: HttpRequest) -> Any:
    """Return the data to bind a form to, which is None unless the request is a POST."""
    return request.POST if request.method == "POST" else None


def is_local(target: str) -> bool:
    """Return whether this is a path on this site, and so safe to redirect to."""
    return target.startswith("/") and url_has_allowed_host_and_scheme(target, None)


def deleted_text(count: int) -> str:
    text = ngettext("Deleted %(count)d memory.", "Deleted %(count)d memories.", count)
    return text % {"count": count}


def done(request: HttpRequest, success: StrOrPromise, to: str, *args: Any) -> HttpResponse:
    """Redirect, with a message of success for the next page."""
    messages.success(request, success)
    return redirect(to, *args)


def render_form(
    request: HttpRequest, template: str, form: BaseForm, **context: Any
) -> HttpResponse:
    """Render a page with a form, with status 400 if the form has errors."""
    return render(request, template, {"form": form, **context}, status=400 if form.errors else 200)


@contextmanager
def reporting(
    request: HttpRequest, success: StrOrPromise = "", form: BaseForm | None = None
) -> Iterator[None]:
    """Report success or a refusal. A refusal goes on the form, if given, so no typing is lost."""
    try:
        yield
    except (Invalid, StaleVersion, WrongState, OverLimit, DiskFull) as problem:
        if form is None:
            messages.error(request, problem.detail)
        else:
            form.add_error(None, problem.detail)
    else:
        if success:
            messages.success(request, success)


@contextmanager
def field_errors(form: BaseForm, *refusals: type[Problem]) -> Iterator[None]:
    """Catch these refusals, and show each beside the field that it is about."""
    try:
        yield
    except refusals as problem:
        form.add_error(problem.field if problem.field in form.fields else None, problem.detail)


def ask(
    request: HttpRequest,
    form: BaseForm,
    act: Callable[..., object],
    *,
    title: StrOrPromise,
    back: str,
    success: StrOrPromise = "",
    template: str = "console/ask.html",
    **context: Any,
) -> HttpResponse:
    """Serve a staff page that is one form, and call `act` with its values once they are valid.

    It then redirects to `back`, unless `act` returns a response. The template also takes a `lede`,
    a `button` label in place of the title, and `danger`.
    """
    if form.is_valid():
        with reporting(request, success, form):
            answer = act(**form.cleaned_data)
            return answer if isinstance(answer, HttpResponse) else redirect(back)
    return render_form(request, template, form, title=title, back=back, **context)


def confirm(request: HttpRequest, act: Callable[[], object], **page: Any) -> HttpResponse:
    """Serve a page like `ask`, with only a button to press."""
    return ask(request, Form(posted(request)), act, **page)
