"""The privacy desk: requests."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console.access import Request, officer_page
from memoryconsole.console.pages import ask, posted, render_form, reporting
from memoryconsole.console.paging import PAGE_SIZE, page_of_list
from memoryconsole.console.privacy import forms
from memoryconsole.console.sending import kept, stamps
from memoryconsole.lib.errors import Invalid, NotFound, one
from memoryconsole.memories import queries, visibility
from memoryconsole.privacy import clock, findings, people, register, remedies, requests
from memoryconsole.privacy.models import Erasure, PrivacySettings, Regime
from memoryconsole.privacy.models import Request as Case
from memoryconsole.tenants import holds
from memoryconsole.tenants.models import Subject


class Step(NamedTuple):
    title: StrOrPromise
    form: Callable[..., Form]
    verb: Callable[..., object]


STEPS = {
    "assign": Step(_("Assign"), forms.AssignForm, requests.assign),
    "ask-identity": Step(_("Ask for proof of identity"), forms.QuestionForm, requests.ask_identity),
    "identity": Step(_("Confirm identity"), forms.IdentityForm, requests.confirm_identity),
    "ask": Step(_("Ask for clarification"), forms.QuestionForm, requests.ask_clarification),
    "clarify": Step(_("Record their clarification"), forms.ClarifyForm, requests.clarify),
    "fee": Step(_("Record a fee"), forms.FeeForm, requests.record_fee),
    "extend": Step(_("Extend the deadline"), forms.ExtendForm, requests.extend),
    "note": Step(_("Add a note"), forms.NoteForm, requests.note),
    "answer": Step(_("Close as answered"), forms.MessageForm, requests.answer),
    "refuse": Step(_("Refuse"), forms.RefuseForm, requests.refuse),
    "withdraw": Step(_("Close as withdrawn"), Form, requests.withdraw),
    "acknowledge": Step(_("Mark as acknowledged"), Form, requests.acknowledge),
    "copy": Step(_("Prepare their copy"), Form, remedies.give_copy),
    "stop": Step(_("Stop using their data"), Form, remedies.stop_using),
}


@officer_page.get
def index(request: Request) -> HttpResponse:
    settings, found = PrivacySettings.current(), requests.visible_to(request.actor)
    today, closed = clock.day_of(settings), "closed" in request.GET
    still_open = found.filter(state=Case.State.OPEN)
    rows: Any = found.exclude(state=Case.State.OPEN).order_by("-closed_at")
    if not closed:
        rows = sorted(still_open, key=lambda each: clock.read(each, settings).due_on)
    page = page_of_list(request, rows)
    requests.record_read(request.actor, list(page))
    subjects = Subject.objects.in_bulk([each.subject_id for each in page if each.subject_id])
    untold = found.filter(recipients__told_at=None, recipients__isnull=False).distinct()
    context = {
        "closed": closed,
        "page": page,
        "rows": [(r, subjects.get(r.subject_id), clock.read(r, settings)) for r in page],
        "mentions": findings.waiting().count(),
        "untold": untold.order_by("created_at")[:PAGE_SIZE],
        "holds": holds.in_force().filter(review_on__lte=today),
        "failed": Erasure.objects.filter(state=Erasure.State.FAILED),
    }
    return render(request, "privacy/requests.html", context)


@officer_page.get
def download_register(request: Request) -> HttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="privacy-requests.csv"'}
    response: Any = HttpResponse(content_type="text/csv; charset=utf-8", headers=headers)
    register.write(request.actor, response)
    return response  # type: ignore[no-any-return]


@officer_page.form
def take_in(request: Request) -> HttpResponse:
    settings = PrivacySettings.current()
    chosen = forms.ChosenForm.read(request.GET)["id"] if "id" in request.GET else None
    subject = people.get_person(request.actor, chosen) if chosen else None
    initial = {"regime": settings.regime, "received_on": clock.day_of(settings)}
    form = forms.IntakeForm(posted(request), initial=initial)
    if form.is_valid():
        with reporting(request, form=form):
            taken = requests.take_in(request.actor, subject=subject, **form.cleaned_data)
            return redirect("privacy_request", taken.id)
    return render_form(request, "privacy/take_in.html", form, subject=subject)


@officer_page.form
@kept.searches()
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    # First, so that a page that says "erased" never shows what was read just before that.
    erasure = Erasure.objects.filter(request=id).first()
    case = requests.get_request(request.actor, id)
    subject = Subject.objects.filter(id__in=[case.subject_id]).first()
    context: dict[str, Any] = {
        "case": case,
        "subject": subject,
        "clock": clock.read(case, PrivacySettings.current()),
        "steps": case.steps.select_related("member__user", "note"),
        "export": case.exports.first(),
        "erasure": erasure,
        "holds": holds.in_force().filter(subject__in=[case.subject_id]),
        "offered": _offered(case),
    }
    matching = case.is_open and (case.subject_id is None or "match" in request.GET)
    if matching and (given := getattr(case, "particulars", None)):
        typed = forms.SearchForm(request.asked).text()
        clues = [typed] if typed else [given.email, given.name]
        candidates = [each for clue in clues for each in people.find(request.actor, clue)]
        context |= {"matching": True, "q": typed, "candidates": list(dict.fromkeys(candidates))}
    return render(request, "privacy/request.html", context)


def _offered(case: Case) -> list[tuple[str, Step]]:
    """Return the steps on offer, besides the next one, which the page puts first."""
    erasing = case.erasures.exists()
    shown = {
        "assign": True,
        "note": True,
        "acknowledge": not case.acknowledged_on,
        "ask": not erasing,
        "clarify": case.clarification_asked_on and not case.clarification_given_on,
        "fee": case.regime == Regime.UK and not case.fee_paid_on,
        "extend": not case.extended_on,
        **dict.fromkeys(["answer", "refuse", "withdraw"], not erasing),
    }
    return [(name, STEPS[name]) for name, offered in shown.items() if offered]


@officer_page.form
def step(request: Request, id: uuid.UUID, name: str) -> HttpResponse:
    case = requests.get_request(request.actor, id)
    if name not in STEPS:
        raise NotFound
    title, make_form, verb = STEPS[name]
    extra = [request.actor.tenant] if make_form is forms.AssignForm else []
    form = make_form(posted(request), *extra)
    if case.regime != Regime.EU:
        form.fields.pop("pauses", None)  # there the law decides
    act, back = partial(verb, request.actor, id), reverse("privacy_request", args=[id])
    stamps.shows(request, case.subject_id)
    names = (each.label for each in Subject.objects.filter(id__in=[case.subject_id]))
    lede = " · ".join([case.get_right_display(), case.reference, *names])
    return ask(request, form, act, title=title, back=back, lede=lede)


@officer_page.post
def match(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request):
        requests.match(request.actor, id, forms.ChosenForm.read(request.POST)["id"])
    return redirect("privacy_request", id)


@officer_page.post
def told(request: Request, id: uuid.UUID) -> HttpResponse:
    requests.recipient_told(request.actor, id, forms.ChosenForm.read(request.POST)["id"])
    return redirect("privacy_request", id)


@officer_page.form
def rectify(request: Request, id: uuid.UUID, memory_id: uuid.UUID) -> HttpResponse:
    case = requests.get_request(request.actor, id)
    theirs = visibility.within_reach(request.actor).filter(scope__subject__in=[case.subject_id])
    memory = one(theirs, id=memory_id)
    queries.record_read(request.actor, [memory])

    def act(content: str, version: int) -> None:
        written = remedies.rectify(request.actor, id, memory_id, content=content, version=version)
        if written.memory_id is None:
            raise Invalid(written.explanation)
        messages.success(request, _("Corrected. Close the request when nothing more is wrong."))

    initial = {"content": memory.content, "version": memory.version}
    form = forms.RectifyForm(posted(request), initial=initial)
    back = reverse("privacy_request", args=[id])
    return ask(request, form, act, title=_("Correct a memory"), back=back, button=_("Save"))
