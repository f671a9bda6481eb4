import uuid
from typing import Any

from django.forms import DateTimeField
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.forms import Checked
from memoryconsole.console.pages import render_form, reporting
from memoryconsole.console.reviews import forms
from memoryconsole.console.reviews.policy_form import PolicyForm
from memoryconsole.console.sending import kept
from memoryconsole.memories import policies, queries, visibility
from memoryconsole.reviews import incidents, operations, policy_changes
from memoryconsole.reviews.models import Operation

RECENT = 10
EFFECTS = {
    "retracted": _("Taken out of use"),
    "kept": _("Still in use, on an earlier version or another source"),
    "refused": _("Refused by this policy, and so taken out of use"),
    "held": _("Held for review"),
    "retired": _("Taken out of use with what they were made from"),
    "reinstated": _("Back in use, since what replaced them is not"),
    "limited": _("Given an earlier expiry, or fewer uses"),
}


class StartForm(Checked):
    start = DateTimeField(required=False)


@reviewer_page.form
@kept.searches(unless="start")
def index(request: Request) -> HttpResponse:
    """Preview or start a retraction or rollback. Both post, to keep people's ids out of URLs."""
    rolling_back = "roll_back" in request.GET
    data = request.asked or None
    form = forms.RollBackForm(data) if rolling_back else forms.RetractForm(data)
    context: dict[str, Any] = {"rolling_back": rolling_back}
    if form.is_valid():
        with reporting(request, form=form):
            if "start" in request.POST:
                previewed_at = StartForm.read(request.POST)["start"]
                started = incidents.start(request.actor, form.operation(), previewed_at)
                return redirect("operation", started.id)
            context["previewed_at"] = timezone.now()
            context["reach"] = incidents.preview(request.actor, form.operation())
    if form.is_bound and (subject := form.cleaned_data.get("subject")):
        # With nothing to show, the page still says that this person is known.
        trail.record(request.actor, Action.SUBJECT_READ, subject_id=subject.id)
    past = Operation.objects.filter(policy=None, subject__fenced_at=None)
    context["operations"] = past.select_related("author__user").order_by("-created_at")[:RECENT]
    return render_form(request, "reviews/incidents.html", form, **context)


@reviewer_page.get
def operation(request: Request, id: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Operation.objects.filter(subject__fenced_at=None), id=id)
    if found.subject_id:
        trail.record(request.actor, Action.SUBJECT_READ, [found], subject_id=found.subject_id)
    effects = []
    for name, seen in found.effects.items() if found.finished_at else ():
        shown = seen["examples"][: operations.EXAMPLES]
        examples = list(visibility.visible_to(request.actor).filter(id__in=shown))
        queries.record_read(request.actor, examples)
        effects.append((EFFECTS[name], seen["count"], examples))
    context = {"operation": found, "effects": effects, "in_force": policies.current().version}
    if found.policy:
        labels = {name: field.label for name, field in PolicyForm.base_fields.items()}
        context["differences"] = [
            (labels.get(name) or name.replace("_", " ").capitalize(), *map(_shown, values))
            for name, *values in policy_changes.differences(found.policy)
        ]
        context["is_stale"] = policy_changes.is_stale(found.policy)
    context["live_keys"] = incidents.live_keys(found)
    return render(request, "reviews/operation.html", context)


def _shown(setting: object) -> object:
    if isinstance(setting, bool):
        return _("Yes") if setting else _("No")
    return ", ".join(setting) if isinstance(setting, list | tuple) else setting
