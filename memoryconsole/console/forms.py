from datetime import datetime, time
from typing import Any

from django import forms
from django.conf import settings
from django.forms.renderers import DjangoTemplates
from django.template.loader import get_template
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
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


class Renderer(DjangoTemplates):
    form_template_name = "components/form.html"
    field_template_name = "components/field.html"

    def get_template(self, template_name: str) -> Any:
        ours = template_name.startswith("components/")
        return get_template(template_name) if ours else super().get_template(template_name)


class Checked(forms.Form):
    """A form that only a tampered page could get wrong, so `read` raises instead of showing it."""

    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        form = cls(data)
        if not form.is_valid():
            field, errors = next(iter(form.errors.items()))
            raise Invalid(f"{field}: {errors[0]}")
        return form.cleaned_data


class FilterForm(Checked):
    q = fields.optional()
    show = fields.one_of(*TABS, required=False)
    kind = forms.ChoiceField(required=False, choices=Kind.choices)
    agent = fields.optional()
    memory = forms.UUIDField(required=False)
    topic = forms.ChoiceField(required=False, choices=Theme.choices)


class AddForm(forms.Form):
    content = fields.Prose(
        _("What should be remembered?"),
        _("One thing at a time works best. Passwords and card numbers are never kept."),
    )
    kind = fields.radios(
        _("What is it?"),
        {
            Kind.FACT: _("A fact about me"),
            Kind.PREFERENCE: _("How I like things done"),
            Kind.EPISODE: _("Something that happened"),
        },
        initial=Kind.FACT,
    )


class CorrectForm(forms.Form):
    content = fields.Prose(_("What should it say?"))
    version = forms.IntegerField(widget=forms.HiddenInput)


class CorrectDocumentForm(CorrectForm):
    content = fields.Prose(
        _("What should it say?"),
        max_length=limits.DOCUMENT_CHARS,
        strip=False,
        widget=forms.Textarea({"rows": 16, "class": "document", "spellcheck": "false"}),
    )


class AssistantForm(forms.Form):
    label = fields.text(
        _("What do you call it?"),
        _("For you to tell it from others: “Claude on my laptop”, say."),
        max_length=100,
    )
    asks_person = fields.checkbox(_("Ask me before anything that it saves is used"))


class RestoreForm(Checked):
    number = forms.IntegerField()
    version = forms.IntegerField()


class ExpiryForm(forms.Form):
    until = forms.DateField(
        label=_("Use it until"),
        required=False,
        widget=forms.DateInput({"type": "date", "max": fields.LAST_DATE.isoformat()}, "%Y-%m-%d"),
        help_text=_("Leave it empty for no end date."),
    )

    def clean_until(self) -> datetime | None:
        day = self.cleaned_data["until"]
        if day is None:
            return None
        if not timezone.localdate() <= day <= fields.LAST_DATE:
            raise forms.ValidationError(_("Choose a day from today up to the year 2999."))
        return datetime.combine(day, time(23, 59, 59), timezone.get_current_timezone())


class SelectionForm(Checked):
    id = fields.Ids(required=False)
    spare = fields.Ids(required=False)
    block = forms.BooleanField(required=False)
    messages = forms.BooleanField(required=False)
    action = fields.one_of("pause", "resume", "pin", "unpin", "confirm", "delete", required=False)


class SwitchForm(Checked):
    switch = fields.one_of(*SWITCHES)
    on = forms.BooleanField(required=False)
    agent = fields.optional()


class LanguageForm(Checked):
    language = forms.ChoiceField(choices=settings.LANGUAGES)


class Settlement(Checked):
    keep = forms.UUIDField(required=False)
