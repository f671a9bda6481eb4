from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.encodings import encoding_field
from memoryconsole.lib import limits

MEMORIES = _("One on each line: its id, its key or its whole text. Only the id is kept.")


class Words(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return str(super().clean(value)).split()


class Lines(forms.CharField):
    widget = forms.Textarea({"rows": 3, "dir": "auto"})

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def _answer() -> forms.CharField:
    return forms.CharField(
        label=_("Expected answer"),
        help_text=_("The language model answers with memory and without, and marks both replies."),
        required=False,
        max_length=limits.REFERENCE_CHARS,
        widget=forms.TextInput({"dir": "auto"}),
    )


def _facts() -> Lines:
    return Lines(
        label=_("Facts that the thread’s summary must keep"),
        help_text=_("One on each line."),
        required=False,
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


class AddForm(QuestionForm):
    """What the recall debugger sends."""

    memory = forms.UUIDField()
    expect = forms.ChoiceField(choices=[("in", "in"), ("out", "out")])


class CaseForm(QuestionForm):
    should_return = Lines(label=_("Should come back"), help_text=MEMORIES, required=False)
    should_not_return = Lines(label=_("Should not come back"), required=False)
    answer = _answer()
    thread = forms.CharField(
        label=_("Thread"), help_text=_("Its id, to check its summary."), required=False
    )
    facts = _facts()


class WordingForm(forms.Form):
    answer = _answer()
    facts = _facts()


class RemoveForm(forms.Form):
    memory = forms.UUIDField()


class UploadForm(forms.Form):
    file = forms.FileField(label=_("A CSV or JSON Lines file"))
    encoding = encoding_field()
