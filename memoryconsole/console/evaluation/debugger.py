"""The recall debugger. Its form is posted, so that no query or subject stands in an address."""

import uuid
from typing import Any, NamedTuple

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console import fields
from memoryconsole.console.access import Request, reviewer_page
from memoryconsole.console.evaluation.forms import OptionsForm
from memoryconsole.console.pages import field_errors
from memoryconsole.console.sending import kept
from memoryconsole.evaluation import cases
from memoryconsole.evaluation.models import Case, recall_options
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Forbidden, Invalid, NotFound
from memoryconsole.recall import debugger

# Each part's label, and the colour of its group in a bar.
PARTS: dict[str, tuple[StrOrPromise, int]] = {
    "keywords": (_("Keywords"), 0),
    "identifier": (_("Identifier"), 0),
    "meaning": (_("Meaning"), 1),
    "theme": (_("Theme"), 1),
    "date": (_("Date"), 2),
    "when": (_("Names a time"), 2),
    "neighbours": (_("Neighbouring turns"), 4),
    "passage": (_("Passage"), 4),
    "reply": (_("Answers a match"), 4),
    "speaker": (_("Speaker"), 5),
    "substance": (_("Substance"), 3),
    "importance": (_("Importance"), 3),
    "recency": (_("Recency"), 3),
    "trust": (_("Trust"), 3),
    "crowding": (_("Like a better result"), 3),
    "adjustment": (_("Adjusted"), 3),
}
VISIBLE = 0.005


class AskForm(OptionsForm):
    field_order = ["query", "subject", "agent", "scopes", "look_for", "purpose"]

    query = fields.text(
        _("Query"),
        max_length=limits.QUERY_CHARS,
        widget=forms.TextInput({"dir": "auto", "autocomplete": "off"}),
    )
    subject = fields.optional(_("Subject id"), strip=False)
    agent = fields.AgentField(label=_("As"), empty_label=_("Any agent"))
    scopes = fields.optional(
        _("Scopes"),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.TextInput({"placeholder": "team:support"}),
    )
    look_for = fields.optional(
        _("Expected memory"), widget=forms.TextInput({"placeholder": _("Its id or words")})
    )
    purpose = fields.optional(_("Purpose"))

    def further(self) -> list[forms.BoundField]:
        return list(self)[5:]

    def has_further(self) -> bool:
        return any(field.value() not in (None, "", "memories") for field in self.further())

    def asked(self) -> dict[str, Any]:
        data = self.cleaned_data
        given = {name: data[name] for name in ("query", "subject", "look_for", "purpose")}
        given |= {"as_agent": data["agent"], "scope_names": data["scopes"].split()}
        return given | recall_options(self.options())


class Piece(NamedTuple):
    label: StrOrPromise
    series: int
    value: float
    # As shares of the bar's whole length.
    x: str
    width: str


def _pieces(parts: dict[str, float], score: float) -> list[Piece]:
    """Split a score's bar into its parts. A negative part has no width, and shortens the rest."""
    gains = sum(value for value in parts.values() if value > 0) or 1
    pieces, x = [], 0.0
    for name, (label, series) in PARTS.items():
        if abs(value := parts.get(name, 0)) >= VISIBLE:
            width = max(value, 0) * score / gains
            pieces.append(Piece(label, series, value, f"{x:.2%}", f"{width:.2%}"))
            x += width
    return pieces


def _case(request: Request) -> Case | None:
    if request.asked or "case" not in request.GET:
        return None
    try:
        return cases.get_case(request.actor, uuid.UUID(request.GET["case"]))
    except ValueError:
        raise NotFound from None


def _asked_in(case: Case) -> dict[str, Any]:
    return {
        "query": case.query,
        "subject": case.subject.external_id if case.subject else "",
        "agent": case.agent_id,
        "scopes": " ".join(case.scopes),
        "purpose": case.purpose,
        **case.options,
    }


@reviewer_page.form
@kept.searches()
def page(request: Request) -> HttpResponse:
    case = _case(request)
    form = AskForm(_asked_in(case) if case else request.asked or None)
    context: dict[str, Any] = {"form": form, "case": case}
    if form.is_valid():
        with field_errors(form, Invalid, Forbidden):
            report = debugger.debug(request.actor, also=case.wanted if case else (), **form.asked())
            context["report"] = report
            context["given"] = [(each, _pieces(each.parts, each.score)) for each in report.given]
            context["left_out"] = [
                (each, each.standing and _pieces(each.standing.parts, each.standing.score))
                for each in report.left_out
            ]
    failed = form.errors and not case
    return render(request, "evaluation/debugger.html", context, status=400 if failed else 200)
