from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.console.encodings import encoding_field
from memoryconsole.console.forms import Checked
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib import limits
from memoryconsole.recall import recall
from memoryconsole.search import ranker

MEMORIES = _("One on each line: its id, its key or its whole text. Only the id is kept.")
SEARCHES = {"memories": _("Memories"), "messages": _("Messages"), "memories messages": _("Both")}
DEFAULTS = {
    "search": "memories",
    "kind": "",
    "limit": recall.DEFAULT_LIMIT,
    "token_budget": recall.DEFAULT_TOKEN_BUDGET,
    "threshold": ranker.THRESHOLD,
}


class Words(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return str(super().clean(value)).split()


def _answer() -> forms.CharField:
    return fields.optional(
        _("Expected answer"),
        _("The language model answers with memory and without, and marks both replies."),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.TextInput({"dir": "auto"}),
    )


def _facts() -> fields.Lines:
    return fields.Lines(
        _("Facts that the thread’s summary must keep"),
        _("One on each line."),
        required=False,
        max_length=None,
    )


class QuestionForm(forms.Form):
    subject = forms.CharField(label=_("Subject"), required=False)
    scopes = Words(
        label=_("Scopes"),
        help_text=_("Separated by spaces. Name a subject, scopes or both."),
        required=False,
    )
    agent = forms.CharField(label=_("The agent that asks"), required=False)
    purpose = forms.CharField(label=_("Purpose"), required=False)
    query = forms.CharField(
        label=_("Query"), required=False, widget=forms.TextInput({"dir": "auto"})
    )


class OptionsForm(forms.Form):
    search = forms.ChoiceField(label=_("Search"), choices=SEARCHES, required=False)
    kind = fields.select(_("Kind"), Kind.choices, blank=_("Any"))
    limit = forms.IntegerField(
        label=_("Limit"),
        min_value=1,
        max_value=limits.RECALL_RESULTS,
        required=False,
        widget=forms.NumberInput({"placeholder": recall.DEFAULT_LIMIT}),
    )
    token_budget = forms.IntegerField(
        label=_("Token budget"),
        min_value=1,
        max_value=limits.TOKEN_BUDGET,
        required=False,
        widget=forms.NumberInput({"placeholder": recall.DEFAULT_TOKEN_BUDGET}),
    )
    threshold = forms.FloatField(
        label=_("Threshold"),
        min_value=0,
        max_value=1,
        required=False,
        widget=forms.NumberInput({"placeholder": ranker.THRESHOLD, "step": "any"}),
    )

    def options(self) -> dict[str, Any]:
        return take_options(dict(self.cleaned_data))


def take_options(values: dict[str, Any]) -> dict[str, Any]:
    """Remove the limits and filters from `values`, and return those that are not the default."""
    given = {name: values.pop(name) for name in DEFAULTS}
    return {name: each for name, each in given.items() if each not in ("", None, DEFAULTS[name])}


class AddForm(QuestionForm, OptionsForm, Checked):
    """What the recall debugger sends."""

    memory = forms.UUIDField()
    expect = fields.one_of("in", "out")


class CaseForm(QuestionForm):
    should_return = fields.Lines(_("Should come back"), MEMORIES, required=False, max_length=None)
    should_not_return = fields.Lines(_("Should not come back"), required=False, max_length=None)
    answer = _answer()
    thread = forms.CharField(
        label=_("Thread"), help_text=_("Its id, to check its summary."), required=False
    )
    facts = _facts()


class WordingForm(forms.Form):
    answer = _answer()
    facts = _facts()


class RemoveForm(Checked):
    memory = forms.UUIDField()


class UploadForm(forms.Form):
    file = forms.FileField(label=_("A CSV or JSON Lines file"))
    encoding = encoding_field()
