"""The privacy desk: requests."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.forms import Form
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console import sorting
from memoryconsole.console.access import Request, officer_page
from memoryconsole.console.pages import ask, posted, render_form, reporting
from memoryconsole.console.paging import PAGE_SIZE, page_of_list
from memoryconsole.console.privacy import forms
from memoryconsole.console.sending import kept, stamps
from memoryconsole.lib.errors import NotFound, one
from memoryconsole.memories import queries
from memoryconsole.privacy import (
    case_file,
    clock,
    findings,
    notices,
    people,
    register,
    remedies,
    requests,
    timeline,
)
from memoryconsole.privacy.models import Erasure, Notice, Particulars, PrivacySettings, Regime
from memoryconsole.privacy.models import Request as Case
from memoryconsole.tenants import holds
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Subject

CORRECTED = _("Corrected. Close the request when nothing more is wrong.")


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
    asked = forms.RequestFilter.read(request.GET)
    listed = found.filter(closed_at__isnull=not closed)
    listed = listed.filter(right=asked["right"]) if asked["right"] else listed
    listed = listed.filter(assignee=request.member) if asked["mine"] else listed
    first = (
        {"closed": (_("Last closed"), "-closed_at")} if closed else {"due": (_("Due first"), "id")}
    )
    rows: Any
    rows, orders = sorting.ordered(request, listed, first | sorting.BY_AGE)
    if ("due", True) in ((name, chosen) for name, _label, chosen in orders):
        rows = sorted(rows, key=lambda each: clock.read(each, settings).due_on)
    page = page_of_list(request, rows)
    requests.record_read(request.actor, list(page))
    subjects = Subject.objects.in_bulk([each.subject_id for each in page if each.subject_id])
    untold = found.filter(recipients__told_at=None, recipients__isnull=False).distinct()
    context = {
        "closed": closed,
        "orders": orders,
        "asked": asked,
        "rights": Case.Right.choices,
        "page": page,
        "replied": {each.id for each in page if each.is_open and _has_replied(each)},
        "rows": [(r, subjects.get(r.subject_id), clock.read(r, settings)) for r in page],
        "mentions": findings.waiting().count(),
        "untold": untold.order_by("created_at")[:PAGE_SIZE],
        "holds": holds.in_force().filter(review_on__lte=today),
        "unsent": notices.unsent()[:PAGE_SIZE],
        "failed": Erasure.objects.filter(state=Erasure.State.FAILED),
    }
    return render(request, "privacy/requests.html", context)


def _has_replied(case: Case) -> bool:
    """Whether the requester has answered a question, and no officer has acted since."""
    acted = case.steps.filter(Q(type=requests.Type.REPLIED) | Q(member__isnull=False)).last()
    return bool(acted and acted.member_id is None)


@officer_page.get
def download_case(request: Request, id: uuid.UUID) -> FileResponse:
    name = f"case-{Case(id=id).reference}.zip"
    return FileResponse(case_file.build(request.actor, id), as_attachment=True, filename=name)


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
    erasure = timeline.erasure_of(one(requests.visible_to(request.actor), id=id))
    case = requests.get_request(request.actor, id)
    time = clock.read(case, PrivacySettings.current())
    subject = Subject.objects.filter(id__in=[case.subject_id]).first()
    context: dict[str, Any] = {
        "case": case,
        "subject": subject,
        "clock": time,
        "unsent": notices.unsent().filter(step__request=case),
        "steps": case.steps.select_related("member__user", "note"),
        "export": case.exports.first(),
        "erasure": erasure,
        "holds": holds.in_force().filter(subject__in=[case.subject_id]),
        "address_of": _others_with(case),
        "offered": _offered(case, time, erasure),
    }
    matching = case.is_open and (case.subject_id is None or "match" in request.GET)
    if matching and (given := getattr(case, "particulars", None)):
        typed = forms.SearchForm(request.asked).text()
        clues = [typed] if typed else [given.email, given.name]
        candidates = [each for clue in clues for each in people.find(request.actor, clue)]
        context |= {"matching": True, "q": typed, "candidates": list(dict.fromkeys(candidates))}
    return render(request, "privacy/request.html", context)


def _others_with(case: Case) -> QuerySet[Subject]:
    """Return the people, other than the one that it is matched to, who have its email address."""
    given = Particulars.objects.filter(request=case).values_list("email", flat=True).first()
    theirs = Subject.objects.filter(names__text=(given or "").casefold())
    return theirs.exclude(id=case.subject_id) if case.subject_id and case.is_open else theirs.none()


def _offered(case: Case, time: clock.Clock, erasure: Erasure | None) -> list[tuple[str, Step]]:
    """Return the steps on offer, besides the next one, which the page puts first."""
    erasing = erasure and not erasure.receipt
    shown = {
        "assign": True,
        "note": True,
        "acknowledge": not case.acknowledged_on,
        "ask": not erasing,
        "clarify": case.clarification_asked_on and not case.clarification_given_on,
        "fee": case.regime == Regime.UK and time.extend_by and not case.fee_paid_on,
        "extend": time.extend_by and not case.extended_on,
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
    if case.regime != Regime.UK or case.identity_asked_on:
        form.fields.pop("asked_on", None)
    act, back = partial(verb, request.actor, id), reverse("privacy_request", args=[id])
    stamps.shows(request, case.subject_id)
    names = (each.label for each in Subject.objects.filter(id__in=[case.subject_id]))
    lede = " · ".join([case.get_right_display(), case.reference, *names])
    return ask(request, form, act, title=title, back=back, lede=lede)


def _ask(
    request: Request, case: Case, form: Form, verb: Callable[..., object], **page: Any
) -> HttpResponse:
    """Serve a form that is filled in from the case, and refuse it if that has since changed."""
    stamps.shows(request, form, case.subject_id)
    act, back = partial(verb, request.actor, case.id), reverse("privacy_request", args=[case.id])
    return ask(request, form, act, back=back, **page)


@officer_page.form
def amend(request: Request, id: uuid.UUID) -> HttpResponse:
    case = requests.get_request(request.actor, id)
    given = one(Particulars.objects.all(), request=case)
    form = forms.AmendForm(posted(request), initial=vars(given) | vars(case))
    for name in () if case.is_open else ("right", "regime", "received_on"):
        del form.fields[name]

    def act(actor: Actor, id: uuid.UUID, **values: Any) -> None:
        changed = requests.amend(actor, id, **values)
        messages.success(request, _("Corrected.") if changed else _("Nothing needed changing."))

    lede = _("The change goes on the timeline. They are told of a new deadline or address.")
    return _ask(request, case, form, act, title=_("Correct the case"), lede=lede, button=_("Save"))


@officer_page.form
def by_names(request: Request, id: uuid.UUID) -> HttpResponse:
    case = requests.get_request(request.actor, id)
    given = one(Particulars.objects.all(), request=case)
    initial = {"names": given.name, "emails": "" if given.email_on_file else given.email}
    for known in Subject.objects.filter(external_id=case.stand_in_id):
        initial = {
            "names": "\n".join([known.name, *known.aliases]),
            "emails": "\n".join(known.emails),
        }
    form = forms.NamesForm(posted(request), initial=initial)
    lede = _("For someone who is not a person here, but may be named in what others said.")
    return _ask(request, case, form, requests.match_by_names, title=_("Search by name"), lede=lede)


@officer_page.form
def details(request: Request, id: uuid.UUID) -> HttpResponse:
    case = requests.get_request(request.actor, id)
    subject = one(Subject.objects.all(), id__in=[case.subject_id])
    form = forms.DetailsForm(posted(request), initial=vars(subject))
    page = {"title": _("Correct their names and emails"), "button": _("Save"), "success": CORRECTED}
    return _ask(request, case, form, remedies.rectify_details, **page)


@officer_page.post
def match(request: Request, id: uuid.UUID) -> HttpResponse:
    copied = Particulars.objects.filter(request=id, email_on_file=True)
    had = copied.exists()
    with reporting(request):
        requests.match(request.actor, id, forms.ChosenForm.read(request.POST)["id"])
    if had and not copied.exists():
        lost = _("The email address was the other person’s, so it was removed. Add the right one.")
        messages.warning(request, lost)
    return redirect("privacy_request", id)


@officer_page.post
def send_again(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("It is being sent again.")):
        notices.send_again(request.actor, id)
    return redirect("privacy_request", one(Notice.objects.all(), id=id).step.request_id)


@officer_page.post
def told(request: Request, id: uuid.UUID) -> HttpResponse:
    requests.recipient_told(request.actor, id, forms.ChosenForm.read(request.POST)["id"])
    return redirect("privacy_request", id)


@officer_page.form
def rectify(request: Request, id: uuid.UUID, memory_id: uuid.UUID) -> HttpResponse:
    case = requests.get_request(request.actor, id)
    subject = one(Subject.objects.all(), id__in=[case.subject_id])
    memory = people.get_memory(request.actor, subject, memory_id)
    queries.record_read(request.actor, [memory])
    initial = {"content": memory.content, "version": memory.version}
    return ask(
        request,
        forms.RectifyForm(posted(request), initial=initial),
        partial(remedies.rectify, request.actor, id, memory_id),
        title=_("Correct a memory"),
        success=CORRECTED,
        back=reverse("privacy_request", args=[id]),
        button=_("Save"),
    )
