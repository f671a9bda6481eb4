"""My memory: adding, correcting, restoring, pausing, pinning and deleting."""

import uuid
from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import get_language, ngettext_lazy
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect
from django_stubs_ext import StrOrPromise

from memoryconsole.console import forms
from memoryconsole.console.access import OUTDATED, PersonRequest, person_page
from memoryconsole.console.pages import deleted_text, done, is_local, posted, render_form, reporting
from memoryconsole.console.sending import stamps
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, SourceType
from memoryconsole.lib.errors import Invalid, StaleVersion
from memoryconsole.memories import conflicts, controls, queries, questions, sayings
from memoryconsole.memories.delete import forget
from memoryconsole.memories.write import correct, remember
from memoryconsole.memories.write.candidates import Candidate, Origin, Written
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.tenants import holds
from memoryconsole.text import encoder
from memoryconsole.threads import remove

UNDER_HOLD = _("Hidden for good, but kept until a legal hold ends.")
MORE_FOUND = _("Not saved yet: what else says the same has changed. Check it, and save again.")
ADDED = _("Added. Assistants can use it from now on.")
ADDED_UNUSED = _("Added. No assistant uses it while your memory is off.")
WORTH_SAYING = {
    Reason.SECRET_REMOVED,
    Reason.IDENTIFIER_REMOVED,
    Reason.NEEDS_APPROVAL,
    Reason.CHANGES_BEHAVIOUR,
}
CHANGES: dict[str, tuple[Callable[..., int], StrOrPromise]] = {
    "pause": (
        partial(controls.set_paused, paused=True),
        ngettext_lazy("Paused %d memory.", "Paused %d memories."),
    ),
    "resume": (
        partial(controls.set_paused, paused=False),
        ngettext_lazy("Resumed %d memory.", "Resumed %d memories."),
    ),
    "pin": (
        partial(controls.set_pinned, pinned=True),
        ngettext_lazy("Pinned %d memory.", "Pinned %d memories."),
    ),
    "unpin": (
        partial(controls.set_pinned, pinned=False),
        ngettext_lazy("Unpinned %d memory.", "Unpinned %d memories."),
    ),
}


def _back(request: PersonRequest, otherwise: str = "") -> str:
    """Return the page that the form was opened from, if it says."""
    given = request.POST.get("next") or request.GET.get("next", "")
    return given if is_local(given) else otherwise


def _report(request: PersonRequest, written: Written, success: StrOrPromise) -> HttpResponse:
    if written.outcome == Outcome.DUPLICATE:
        success = _("That is already remembered.")
    elif written.outcome in (Outcome.PROPOSED, Outcome.QUARANTINED):
        success = _("Saved, but not in use yet.")
    notes = [str(reason.to_person) for reason in written.reasons if reason in WORTH_SAYING]
    back = _back(request, reverse("memory", args=[written.memory_id]))
    return done(request, " ".join([str(success), *notes]), back)


def _refusal(written: Written) -> str:
    return " ".join(str(reason.to_person) for reason in written.reasons)


def as_shown(request: PersonRequest) -> translation.override:
    """Activate the language that a consent's form was in. They may have chosen another since."""
    form = forms.LanguageForm(request.POST)
    return translation.override(form.data["language"] if form.is_valid() else get_language())


def confirms(request: PersonRequest, *shown: object) -> bool:
    """Whether this is a form that showed the same. If not, it is shown again, with their ticks."""
    try:
        stamps.shows(request, *shown)
    except stamps.Outdated:
        messages.warning(request, OUTDATED)
        return False
    return request.method == "POST"


@person_page.form
def add(request: PersonRequest) -> HttpResponse:
    form = forms.AddForm(posted(request))
    if form.is_valid():
        content, kind = form.cleaned_data["content"], Kind(form.cleaned_data["kind"])
        candidate = Candidate(content=content, kind=kind, source=Origin(SourceType.CONSOLE))
        with reporting(request, form=form):
            written = remember.remember(request.actor, candidate)
            if written.memory_id:
                used = request.person.may_use and not request.person.is_stopped
                return _report(request, written, ADDED if used else ADDED_UNUSED)
            form.add_error("content", _refusal(written))
    return render_form(request, "person/add.html", form)


@person_page.form
@encoder.caching()
def correct_memory(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    memory = queries.get_memory(request.actor, id)
    initial = {"content": memory.content, "version": memory.version}
    shape = forms.CorrectDocumentForm if memory.path else forms.CorrectForm
    form = shape(posted(request), initial=initial)
    stale, spared = False, forms.SelectionForm.read(request.POST)["spare"]
    also = sayings.find(request.actor, [memory])
    try:
        stamps.shows(request, also.extent)
    except stamps.Outdated:
        if form.is_valid() and form.cleaned_data["version"] == memory.version:
            form.add_error(None, MORE_FOUND)
    if form.is_valid():
        edit = correct.Edit(content=form.cleaned_data["content"], spare=spared)
        try:
            written = correct.correct(
                request.actor, id, edit, expected_version=form.cleaned_data["version"]
            )
        except StaleVersion:
            # Keep what they typed, and show them what it would now replace.
            stale, memory = True, queries.get_memory(request.actor, id)
            form = shape(initial={"content": edit.content, "version": memory.version})
        except Invalid as problem:
            form.add_error("content", problem.detail)
        else:
            if written.memory_id:
                return _report(request, written, _("Corrected. The old text is no longer used."))
            form.add_error("content", _refusal(written))
    context = {"form": form, "memory": memory, "stale": stale, "also": also, "spared": spared}
    context["back"] = _back(request)
    status = 409 if stale else 400 if form.errors else 200
    return render(request, "person/correct.html", context, status=status)


@person_page.post
def restore(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    asked = forms.RestoreForm.read(request.POST)
    try:
        written = correct.restore(
            request.actor, id, asked["number"], expected_version=asked["version"]
        )
    except StaleVersion:
        messages.error(request, _("This changed while you were looking. Nothing was restored."))
        return redirect("memory", id)
    if written.memory_id is None:
        messages.error(request, _refusal(written))
        return redirect("memory", id)
    return _report(request, written, _("Restored."))


@person_page.form
def expiry(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    memory = queries.get_memory(request.actor, id)
    initial = {"until": memory.expires_at and timezone.localdate(memory.expires_at)}
    form = forms.ExpiryForm(posted(request), initial=initial)
    if form.is_valid():
        controls.set_expiry(request.actor, id, form.cleaned_data["until"])
        return done(request, _("Expiry changed."), "memory", id)
    days = PrivacySettings.current().grace_days
    return render_form(request, "person/expiry.html", form, memory=memory, days=days)


@person_page.post
@encoder.caching()
def act(request: PersonRequest) -> HttpResponse:
    """Pause, resume, pin, unpin or start deleting the chosen memories."""
    asked = forms.SelectionForm.read(request.POST)
    also = sayings.lock(request.actor, asked["id"]) if asked["action"] == "pause" else None
    if not asked["id"] or not asked["action"]:
        messages.error(request, _("Choose at least one memory first."))
    elif asked["action"] == "delete":
        return redirect(reverse("delete", query={"id": asked["id"]}))
    elif also and also.beyond_sources:
        go = HttpResponseClientRedirect if "HX-Request" in request.headers else redirect
        return go(reverse("pause", query={"id": asked["id"], "next": _back(request)}))
    elif asked["action"] == "confirm":
        controls.reconfirm(request.actor, asked["id"])
        messages.success(request, _("Thank you. It is marked as still true."))
    else:
        change, told = CHANGES[asked["action"]]
        with reporting(request):
            count = change(request.actor, asked["id"], **({"also": also} if also else {}))
            messages.success(request, told % count if count else _("Nothing needed changing."))
    return redirect(_back(request, "memories"))


@person_page.form
@encoder.caching()
def pause(request: PersonRequest) -> HttpResponse:
    asked = forms.SelectionForm.read(request.POST if request.method == "POST" else request.GET)
    if not (memories := queries.lock_memories(request.actor, asked["id"])):
        return redirect("memories")
    also = sayings.find(request.actor, [each for each in memories if not each.paused_at])
    if not confirms(request, also.extent):
        queries.record_read(request.actor, [*memories, *also.same, *also.alike])
        context = {"memories": memories, "also": also, "spared": asked["spare"]}
        return render(request, "person/pause.html", context | {"back": _back(request)})
    also = also.without(asked["spare"])
    count = controls.set_paused(request.actor, asked["id"], paused=True, also=also)
    told = CHANGES["pause"][1] % (count + len(also.same | also.alike))
    return done(
        request, told if count else _("Nothing needed changing."), _back(request, "memories")
    )


@person_page.post
def answer(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    given = request.POST.get("right")
    right = given in ("yes", "topic")
    with as_shown(request):
        questions.answer(request.actor, id, right=right, whole_topic=given == "topic")
    if right:
        return done(request, _("It is now remembered."), _back(request, "memories"))
    # A no can delete the memory whose page it was given on.
    back = _back(request, "memories")
    gone = back.startswith(f"{reverse('memories')}/memories/")
    return done(request, _("It will not be used."), "memories" if gone else back)


@person_page.post
def choose(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("Thank you. That is settled.")):
        conflicts.settle(request.actor, id, **forms.Settlement.read(request.POST))
    return redirect(_back(request, "memories"))


@person_page.post
def reinstate(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    with reporting(request, _("It is in use again.")):
        controls.reinstate(request.actor, id)
    return redirect("memory", id)


@person_page.form
@encoder.caching()
def delete(request: PersonRequest) -> HttpResponse:
    asked = forms.SelectionForm.read(request.POST if request.method == "POST" else request.GET)
    if not asked["id"]:
        return redirect("memories")
    locked = sayings.lock(request.actor, asked["id"]) if request.method == "POST" else None
    preview = forget.preview(request.actor, asked["id"])
    also = locked or sayings.find(request.actor, preview.memories)
    if not confirms(request, preview.extent, also.extent):
        context = {"preview": preview, "also": also, "asked": asked, "spared": asked["spare"]}
        return render(request, "person/delete.html", context | {"back": _back(request)})
    chosen = remove.forget_with_messages if asked["messages"] else forget.forget
    also = also.without(asked["spare"])
    report_deleted(request, chosen(request.actor, asked["id"], block=asked["block"], also=also))
    return redirect(_back(request, "memories"))


def report_deleted(request: PersonRequest, count: int) -> None:
    if holds.on_memories().filter(subject=request.person).exists():
        messages.warning(request, UNDER_HOLD)
    else:
        messages.success(request, deleted_text(count))
