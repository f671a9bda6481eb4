"""Form fields with the console's limits and widgets. Most take a label, then a hint."""

import uuid
from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django_stubs_ext import StrOrPromise

from memoryconsole.gate.vocabulary import DECLARABLE
from memoryconsole.lib import limits
from memoryconsole.tenants import keys
from memoryconsole.tenants.models import Agent, Member

FIRST_DATE, LAST_DATE = date(2000, 1, 1), date(2999, 12, 31)
SOURCES = [(each.value, each.value) for each in DECLARABLE]


def text(label: StrOrPromise = "", hint: StrOrPromise = "", **options: Any) -> forms.CharField:
    options.setdefault("max_length", limits.NAME_CHARS)
    return forms.CharField(label=label, help_text=hint, **options)


def optional(label: StrOrPromise = "", hint: StrOrPromise = "", **options: Any) -> forms.CharField:
    return text(label, hint, required=False, **options)


def email(label: StrOrPromise, hint: StrOrPromise = "", **options: Any) -> forms.EmailField:
    return forms.EmailField(label=label, help_text=hint, max_length=254, **options)


def checkbox(label: StrOrPromise, hint: StrOrPromise = "", **options: Any) -> forms.BooleanField:
    return forms.BooleanField(label=label, help_text=hint, required=False, **options)


def checkboxes(label: StrOrPromise, choices: Any, **options: Any) -> forms.MultipleChoiceField:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(label=label, choices=choices, widget=widget, **options)


def radios(label: StrOrPromise, choices: Any, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, widget=forms.RadioSelect, **options)


def select(label: StrOrPromise, choices: Any, *, blank: StrOrPromise) -> forms.ChoiceField:
    """Return an optional list, whose empty first choice is labelled `blank`."""
    return forms.ChoiceField(label=label, choices=[("", blank), *choices], required=False)


def one_of(*names: str, required: bool = True) -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(name, name) for name in names], required=required)


def moment(label: StrOrPromise, **options: Any) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
    return forms.DateTimeField(label=label, widget=widget, **options)


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    default_validators = [MinValueValidator(FIRST_DATE), MaxValueValidator(LAST_DATE)]


class Prose(forms.CharField):
    widget = forms.Textarea({"rows": 4, "dir": "auto"})

    def __init__(self, label: StrOrPromise = "", hint: StrOrPromise = "", **options: Any) -> None:
        options.setdefault("max_length", limits.CONTENT_CHARS)
        super().__init__(label=label, help_text=hint, **options)

    def to_python(self, value: Any) -> str | None:
        # Browsers send a line break as two characters, but count it as one.
        return super().to_python(value.replace("\r\n", "\n") if value else value)


class Lines(Prose):
    """A list, with one item on each line."""

    widget = forms.Textarea({"rows": 3, "dir": "auto"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class Ids(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[uuid.UUID]:
        if len(value or ()) > limits.PAGE_ITEMS:
            raise forms.ValidationError(f"The limit is {limits.PAGE_ITEMS} at once.")
        return [forms.UUIDField().clean(each) for each in value or ()]


class AgentField(forms.ModelChoiceField[Agent]):
    def __init__(self, **options: Any) -> None:
        super().__init__(keys.agents(), required=False, **options)

    def label_from_instance(self, obj: Agent) -> str:
        return obj.name


class MemberField(forms.ModelChoiceField[Member]):
    """Its form must set the `queryset`, since no row-level security limits members."""

    def __init__(self, **options: Any) -> None:
        super().__init__(Member.objects.none(), **options)

    def label_from_instance(self, obj: Member) -> str:
        return obj.label
