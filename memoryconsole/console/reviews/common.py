from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django_stubs_ext import StrOrPromise

from memoryconsole.console.access import staff_page
from memoryconsole.lib.errors import Invalid, StaleVersion, WrongState
from memoryconsole.tenants.models import REVIEWERS, Role

reviewer_page = staff_page(*REVIEWERS)
admin_page = staff_page(Role.ADMIN)
officer_page = staff_page(Role.PRIVACY_OFFICER)


@contextmanager
def reporting(request: HttpRequest, success: str, form: BaseForm | None = None) -> Iterator[None]:
    """Say how it went: on the form if there is one, so that nothing typed is lost."""
    try:
        yield
    except (Invalid, StaleVersion, WrongState) as problem:
        if form is None:
            messages.error(request, problem.detail)
        else:
            form.add_error(None, problem.detail)
    else:
        if success:
            messages.success(request, success)


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def ask(
    request: HttpRequest,
    form: BaseForm,
    act: Callable[..., object],
    *,
    title: StrOrPromise,
    back: str,
    button: StrOrPromise = "",
    lede: StrOrPromise = "",
    section: str = "privacy",
    template: str = "reviews/ask.html",
    **context: Any,
) -> HttpResponse:
    """A page that is one form. `act` is given its values. Unless it answers, it leads `back`."""
    if form.is_valid():
        with reporting(request, "", form):
            answer = act(**form.cleaned_data)
            return answer if isinstance(answer, HttpResponse) else redirect(back)
    context |= {"form": form, "title": title, "lede": lede, "back": back, "button": button or title}
    context["section"] = section
    return render(request, template, context, status=400 if form.errors else 200)
