"""The privacy desk: one person, with their holds, restriction and objection."""

import uuid
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, officer_page
from memoryconsole.console.pages import SAVED, ask, confirm, posted, reporting
from memoryconsole.console.privacy import forms
from memoryconsole.console.sending import kept
from memoryconsole.privacy import (
    erasure,
    exports,
    merge,
    notices,
    people,
    remedies,
)
from memoryconsole.privacy.models import Erasure, Step
from memoryconsole.tenants import erased_ids, holds
from memoryconsole.tenants.models import Hold, Subject


def _back(subject_id: uuid.UUID) -> str:
    return reverse("privacy_person", args=[subject_id])


def if_erased(request: Request, subject_id: uuid.UUID | None) -> HttpResponse | None:
    """Redirect to the erasure of a person who has gone, as on going Back after it."""
    gone = Erasure.objects.filter(type=Erasure.Type.SUBJECT, subject_id__in=[subject_id])
    if (done := gone.first()) and not Subject.objects.filter(id__in=[subject_id]).exists():
        messages.info(request, _("That person has been erased."))
        return redirect("privacy_erasure", done.id)
    return None


def _say_lifted(request: Request, step: Step | None) -> None:
    if step and notices.address(step.request):
        messages.success(
            request, _("Lifted. It is on their request’s timeline, and they are emailed.")
        )
    elif step:
        messages.warning(
            request, _("Lifted. It is on their request’s page, but no email can go to them.")
        )
    else:
        messages.warning(request, _("Lifted. They have no request here, so tell them yourself."))


@officer_page.post
def export(request: Request, id: uuid.UUID) -> HttpResponse:
    with reporting(request):
        started = exports.start(request.actor, people.get_person(request.actor, id))
        return redirect("privacy_export", started.id)
    return redirect(_back(id))


@officer_page.form
@kept.searches(unless="merge")
def merge_into(request: Request, id: uuid.UUID) -> HttpResponse:
    subject, text = people.get_person(request.actor, id), forms.SearchForm(request.asked).text()
    other = None
    if "id" in request.asked:
        other = people.get_person(request.actor, forms.ChosenForm.read(request.asked)["id"])
    if other and "merge" in request.POST:
        with reporting(request, _("Merged. Both ids now lead to this person.")):
            merge.merge(request.actor, keep=id, other=other.id)
        return redirect(_back(id))
    found = [each for each in people.find(request.actor, text) if each != subject]
    context = {"subject": subject, "other": other, "q": text, "candidates": found}
    return render(request, "privacy/merge.html", context)


@officer_page.form
def place_hold(request: Request, id: uuid.UUID) -> HttpResponse:
    subject = people.get_person(request.actor, id)

    def act(**terms: Any) -> None:
        holds.place(request.actor, Hold(subject=subject, **terms))

    form, title = forms.HoldForm(posted(request)), _("Place a legal hold")
    return ask(request, form, act, title=title, lede=subject.label, back=_back(id))


@officer_page.form
def change_hold(request: Request, id: uuid.UUID, *, release: bool) -> HttpResponse:
    back = _back(get_object_or_404(holds.in_force(), id=id).subject_id)
    if release:
        lede = _("All that was deleted or erased while it lasted will now go for good.")
        act = partial(holds.release, request.actor, id)
        # The person's page may go with the hold, if their erasure was waiting for it.
        back = reverse("privacy_people") if request.method == "POST" else back
        return confirm(request, act, title=_("Release the hold"), lede=lede, back=back)
    act = partial(holds.review, request.actor, id)
    return ask(request, forms.ReviewForm(posted(request)), act, title=_("Keep the hold"), back=back)


@officer_page.form
def restrict(request: Request, id: uuid.UUID) -> HttpResponse:
    subject = people.get_person(request.actor, id)
    if "told" in request.POST and not subject.restricted_at:
        messages.warning(request, _("The restriction had already been lifted."))
        return redirect(_back(id))
    if subject.restricted_at:
        form = forms.ToldForm(posted(request))

        def lift(told: bool) -> None:
            _say_lifted(request, remedies.lift_restriction(request.actor, id))

        return ask(request, form, lift, title=_("Lift the restriction"), back=_back(id))
    lede = _("Their data stays, but nothing is learned, recalled or deleted by retention.")
    act = partial(remedies.restrict, request.actor, id)
    return confirm(request, act, title=_("Restrict their data"), lede=lede, back=_back(id))


@officer_page.form
def lift_objection(request: Request, id: uuid.UUID) -> HttpResponse:
    subject = people.get_person(request.actor, id)

    def act() -> None:
        _say_lifted(request, remedies.set_objection(request.actor, subject.external_id, on=False))

    lede = _("Assistants will learn about %(name)s, and use what is stored, again.")
    title = _("Lift the objection")
    return confirm(request, act, title=title, lede=lede % {"name": subject.label}, back=_back(id))


@officer_page.form
def objection(request: Request) -> HttpResponse:
    def known(id: str) -> bool:
        return bool(erasure.subject_id_of(request.actor, id) or erased_ids.find(id))

    def act(external_id: str, on: bool) -> None:
        # Ids are compared exactly, but a space around an unknown one came with the pasting.
        id = external_id if known(external_id) else external_id.strip() or external_id
        was_known, step = known(id), remedies.set_objection(request.actor, id, on=on)
        if not on:
            _say_lifted(request, step)
        elif was_known:
            messages.success(request, SAVED)
        else:
            unknown = _("Recorded for “%s”. Nobody here has that id, so check that it is right.")
            messages.warning(request, unknown % id)

    return ask(
        request,
        forms.ObjectionForm(posted(request)),
        act,
        title=_("Record or lift an objection"),
        lede=_("This works for someone who has been erased, or was never stored, too."),
        button=_("Save"),
        back=reverse("privacy_people"),
    )
