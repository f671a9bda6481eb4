import uuid
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.forms.renderers import DjangoTemplates
from django.template.loader import get_template
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories.models import HELD, Status
from memoryconsole.tenants.subjects import SWITCHES
from memoryconsole.text.themes import Theme

TABS = {
    "": (_("All"), ()),
    "active": (_("In use"), (Status.ACTIVE,)),
    "paused": (_("Paused"), (Status.PAUSED,)),
    "held": (_("Waiting"), HELD),
    "past": (_("Past"), (Status.SUPERSEDED, Status.EXPIRED, Status.REJECTED)),
}
LAST_DATE = date(2999, 12, 31)


class Renderer(DjangoTemplates):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"

    def get_template(self, template_name: str) -> Any:
        ours = template_name.startswith("components/")
        return get_template(template_name) if ours else super().get_template(template_name)


class Prose(forms.CharField):
    def __init__(self, max_length: int = limits.CONTENT_CHARS, **options: Any) -> None:
        options.setdefault("widget", forms.Textarea({"rows": 4, "dir": "auto"}))
        super().__init__(max_length=max_length, **options)

    def to_python(self, value: Any) -> str | None:
        # Browsers send a line break as two characters, but count it as one.
        return super().to_python(value.replace("\r\n", "\n") if value else value)


class Checked(forms.Form):
    """For forms that only a tampered page could get wrong."""

    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        form = cls(data)
        if not form.is_valid():
            field, errors = next(iter(form.errors.items()))
            raise Invalid(f"{field}: {errors[0]}")
        return form.cleaned_data


class Ids(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[uuid.UUID]:
        if len(value or ()) > limits.PAGE_ITEMS:
            raise forms.ValidationError(f"The limit is {limits.PAGE_ITEMS} at once.")
        return [forms.UUIDField().clean(each) for each in value or ()]


class FilterForm(Checked):
    q = forms.CharField(required=False, max_length=limits.NAME_CHARS)
    show = forms.ChoiceField(required=False, choices=[(name, name) for name in TABS])
    kind = forms.ChoiceField(required=False, choices=Kind.choices)
    agent = forms.CharField(required=False, max_length=limits.NAME_CHARS)
    memory = forms.UUIDField(required=False)
    topic = forms.ChoiceField(required=False, choices=Theme.choices)


class AddForm(forms.Form):
    content = Prose(
        label=_("What should be remembered?"),
        help_text=_("One thing at a time works best. Passwords and card numbers are never kept."),
    )
    kind = forms.ChoiceField(
        label=_("What is it?"),
        initial=Kind.FACT,
        widget=forms.RadioSelect,
        choices=[
            (Kind.FACT, _("A fact about me")),
            (Kind.PREFERENCE, _("How I like things done")),
            (Kind.EPISODE, _("Something that happened")),
        ],
    )


class CorrectForm(forms.Form):
    content = Prose(label=_("What should it say?"))
    version = forms.IntegerField(widget=forms.HiddenInput)


class CorrectDocumentForm(CorrectForm):
    content = Prose(
        limits.DOCUMENT_CHARS,
        label=_("What should it say?"),
        strip=False,
        widget=forms.Textarea({"rows": 16, "class": "document", "spellcheck": "false"}),
    )


class AssistantForm(forms.Form):
    label = forms.CharField(
        label=_("What do you call it?"),
        max_length=100,
        help_text=_("For you to tell it from others: “Claude on my laptop”, say."),
    )
    asks_person = forms.BooleanField(
        label=_("Ask me before anything that it saves is used"), required=False
    )


class RestoreForm(Checked):
    number = forms.IntegerField()
    version = forms.IntegerField()


class ExpiryForm(forms.Form):
    until = forms.DateField(
        label=_("Use it until"),
        required=False,
        widget=forms.DateInput({"type": "date", "max": LAST_DATE.isoformat()}, "%Y-%m-%d"),
        help_text=_("Leave it empty for no end date."),
    )

    def clean_until(self) -> datetime | None:
        day = self.cleaned_data["until"]
        if day is None:
            return None
        if not timezone.localdate() <= day <= LAST_DATE:
            raise forms.ValidationError(_("Choose a day from today up to the year 2999."))
        return datetime.combine(day, time(23, 59, 59), timezone.get_current_timezone())


class SelectionForm(Checked):
    id = Ids(required=False)
    block = forms.BooleanField(required=False)
    messages = forms.BooleanField(required=False)
    action = forms.ChoiceField(
        required=False, choices=[(name, name) for name in ("pause", "resume", "confirm", "delete")]
    )


class SwitchForm(Checked):
    switch = forms.ChoiceField(choices=[(name, name) for name in SWITCHES])
    on = forms.BooleanField(required=False)
    agent = forms.CharField(required=False, max_length=limits.NAME_CHARS)


class Settlement(Checked):
    keep = forms.UUIDField(required=False)
