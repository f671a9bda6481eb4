"""Pages that a link alone opens, for someone who has no login or no longer has one."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.conf import settings as operator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.utils import translation
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from memoryconsole.console import errors
from memoryconsole.console.middleware import asked_language
from memoryconsole.console.pages import View, get_or_post, posted, render_form, reporting
from memoryconsole.console.privacy.own_forms import ComplaintForm, ReplyForm
from memoryconsole.lib.errors import NotFound, Problem, WrongState
from memoryconsole.privacy import addresses, clock, exports, notices, requests, timeline
from memoryconsole.privacy.models import Erasure, Export, PrivacySettings, Request
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope


def by_link(model: type[addresses.Linked]) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest, token: str, **kwargs: Any) -> HttpResponseBase:
            if (ids := addresses.read(model, token)) is None:
                return errors.page(404)
            try:
                with tenant_scope(ids[0]):
                    found = model.objects.filter(id=ids[1]).first()
                    if isinstance(found, Request) and token != addresses.token(found):
                        replaced = _("This link has been replaced. Ask for the new one.")
                        return errors.page(410, replaced, title=_("This link no longer works"))
                    _speak(request, found if isinstance(found, Request | None) else found.request)
                    return view(request, found, **kwargs) if found else errors.page(404)
            except Problem as problem:
                return errors.page(problem.status, problem.detail)

        return wrapper

    return decorate


def _speak(request: HttpRequest, case: Request | None) -> None:
    """Use the request's language, or change it to the one that the address asks for."""
    if case and (language := asked_language(request)):
        Request.objects.filter(id=case.id).update(language=language)
    elif case and case.language:
        translation.activate(case.language)


@get_or_post
@by_link(Request)
def status(request: HttpRequest, case: Request) -> HttpResponse:
    form = ReplyForm(posted(request))
    if form.is_valid():
        with reporting(request, form=form):
            requests.reply(case.id, **form.cleaned_data)
            return redirect(request.path)
    settings, erasure = PrivacySettings.current(), timeline.erasure_of(case)
    case.refresh_from_db()  # in case that has only just ended
    export = case.exports.first()
    context = {
        "tenant": case.tenant,
        "case": case,
        "settings": settings,
        "clock": clock.read(case, settings),
        "steps": case.steps.exclude(type__in=timeline.INTERNAL).select_related("note"),
        "questions": timeline.open_questions(case),
        "erasure": erasure,
        "export": export if export and exports.is_shared(export) else None,
    }
    return render_form(request, "privacy/status.html", form, **context)


@get_or_post
@by_link(Request)
def complain(request: HttpRequest, case: Request) -> HttpResponse:
    form = ComplaintForm(posted(request))
    if notices.address(case) or not operator.EMAIL_HOST:
        del form.fields["email"]
    if form.is_valid():
        with reporting(request, form=form):
            return redirect(addresses.path(requests.complain(case.id, **form.cleaned_data)))
    return render_form(request, "privacy/complain.html", form, tenant=case.tenant, case=case)


@require_safe
@by_link(Erasure)
def receipt(request: HttpRequest, erasure: Erasure) -> HttpResponse:
    return render(request, "privacy/receipt.html", {"tenant": erasure.tenant, "erasure": erasure})


@require_safe
@by_link(Erasure)
def receipt_file(request: HttpRequest, erasure: Erasure) -> HttpResponse:
    if erasure.receipt is None:
        return errors.page(404)
    headers = {"Content-Disposition": f'attachment; filename="receipt-{erasure.reference}.json"'}
    return JsonResponse(erasure.receipt, headers=headers, json_dumps_params={"indent": 2})


@get_or_post
@by_link(Export)
def shared_export(request: HttpRequest, export: Export) -> HttpResponseBase:
    unrevoked = request.path == addresses.path(export)
    guessed = unrevoked and request.method == "POST"
    if guessed and exports.check_code(export.id, request.POST.get("code", "")):
        with suppress(NotFound, WrongState):  # out of date, which the page below says
            return exports.download(Actor(export.tenant, person=export.subject), export.id)
    export.refresh_from_db()
    shared = unrevoked and exports.is_shared(export)
    context = {"tenant": export.tenant, "export": export, "shared": shared, "wrong": guessed}
    rebuilding = unrevoked and export.code_digest and export.state == Export.State.RUNNING
    status = 409 if rebuilding else 410 if not shared else 400 if guessed else 200
    return render(
        request, "privacy/download.html", context | {"rebuilding": rebuilding}, status=status
    )
