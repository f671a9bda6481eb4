from typing import Any

from django import forms
from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console import fields
from memoryconsole.console.forms import Checked
from memoryconsole.console.middleware import time_zones
from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.lib import limits
from memoryconsole.privacy import reminders
from memoryconsole.privacy.models import PrivacySettings, Regime, Request
from memoryconsole.tenants.models import Agent, Hold, Tenant

MOST_DAYS = 36_500
# California has records of requests kept for 24 months.
FEWEST_DAYS = {"grace_days": 0, "backup_days": 0, "audit_days": 30, "request_days": 731}
THEY_SEE_IT = _("The person sees this, on their status page and by email.")
TODAY = _("Empty for today.")
IN_EXPORT = _("It is their data too, so it may be in a copy that they get.")
Identity = Request.Identity
# The ways of confirming identity that an officer can choose.
PROOFS = [
    (each.value, each.label)
    for each in (Identity.KNOWN_CONTACT, Identity.DOCUMENT, Identity.IN_PERSON, Identity.SIGNED_IN)
]


class CheckedLines(fields.Lines):
    """A list whose items must each pass another field."""

    def __init__(self, each: forms.Field, label: StrOrPromise, hint: StrOrPromise) -> None:
        super().__init__(label, hint, required=False, max_length=None)
        self.each = each

    def clean(self, value: Any) -> list[Any]:
        lines = super().clean(value)
        if len(lines) > limits.PAGE_ITEMS:
            raise forms.ValidationError(_("The limit is %(n)d lines.") % {"n": limits.PAGE_ITEMS})
        found = []
        for line in lines:
            try:
                found.append(self.each.clean(line))
            except forms.ValidationError as error:
                raise forms.ValidationError(f"{line[:50]}: {error.messages[0]}") from None
        return found


class IntakeForm(forms.Form):
    right = forms.ChoiceField(label=_("What they ask for"), choices=Request.Right.choices)
    regime = forms.ChoiceField(label=_("Which law applies"), choices=Regime.choices)
    name = fields.optional(_("Their name"))
    email = fields.email(_("Their email"), _("Notices go here."), required=False)
    received_on = fields.Day(
        label=_("Received on"), help_text=_("When it first reached anyone in the organisation.")
    )
    identity = fields.select(_("Is their identity confirmed?"), PROOFS, blank=_("Not yet"))
    language = fields.select(
        _("Write to them in"), settings.LANGUAGES, blank=_("Their page’s language, or English")
    )
    details = fields.Prose(_("What they wrote"), required=False)


class AmendForm(IntakeForm):
    identity = language = details = None  # type: ignore[assignment]


def _names(label: StrOrPromise) -> CheckedLines:
    return CheckedLines(fields.text(), label, _("One to a line."))


def _emails() -> CheckedLines:
    return CheckedLines(fields.email(""), _("Email addresses"), _("One to a line."))


class NamesForm(forms.Form):
    names = _names(_("Names that they go by"))
    emails = _emails()


class DetailsForm(forms.Form):
    name = fields.optional(_("Name"))
    aliases = _names(_("Other names"))
    emails = _emails()


class AssignForm(forms.Form):
    assignee = fields.MemberField(
        label=_("Who handles it"), required=False, empty_label=_("Nobody")
    )

    def __init__(self, data: Any, tenant: Tenant) -> None:
        super().__init__(data)
        self.fields["assignee"].queryset = reminders.officers(tenant)  # type: ignore[attr-defined]


class MessageForm(forms.Form):
    text = fields.Prose(_("Your message"), THEY_SEE_IT)


class QuestionForm(MessageForm):
    pauses = fields.checkbox(
        _("Stop the clock until they answer"),
        _("EU guidance allows this if you ask without delay. The law itself does not say."),
    )


class IdentityForm(forms.Form):
    how = fields.radios(_("How was it confirmed?"), PROOFS)
    asked_on = fields.Day(
        label=_("When did you ask for proof?"),
        required=False,
        help_text=_("Only if you asked outside this desk."),
    )
    day = fields.Day(
        label=_("When did the proof arrive?"),
        required=False,
        help_text=_("Only if you had asked for it. In the UK the month starts again on that day."),
    )


class ClarifyForm(forms.Form):
    text = fields.Prose(_("What they said"), THEY_SEE_IT)
    day = fields.Day(label=_("When did it arrive?"), required=False, help_text=TODAY)


class FeeForm(forms.Form):
    day = fields.Day(label=_("When was it paid?"), required=False, help_text=TODAY)


class ExtendForm(forms.Form):
    text = fields.Prose(
        _("Why is more time needed?"),
        _("Complexity or the number of requests; effort alone is not enough. They see this."),
    )


class NoteForm(forms.Form):
    text = fields.Prose(_("Note"), IN_EXPORT)


class RefuseForm(forms.Form):
    ground = fields.radios(_("Ground"), Request.Refusal.choices)
    text = fields.Prose(_("Your reasons"), THEY_SEE_IT)


class RectifyForm(forms.Form):
    content = fields.Prose(_("What the person says that it should be"))
    version = forms.IntegerField(widget=forms.HiddenInput)


class RequestFilter(Checked):
    right = fields.one_of(*Request.Right.values, required=False)
    mine = forms.BooleanField(required=False)


class ChosenForm(Checked):
    id = forms.UUIDField()


class SearchForm(forms.Form):
    q = fields.optional(strip=False)

    def text(self) -> str:
        return str(self.cleaned_data["q"]) if self.is_valid() else ""


class HoldForm(forms.Form):
    ground = fields.radios(_("Why must the records be kept?"), Hold.Ground.choices)
    keeps_memories = fields.checkbox(_("Keep memories"), initial=True)
    keeps_threads = fields.checkbox(_("Keep conversations"), initial=True)
    review_on = fields.Day(label=_("Review it on"))
    note = fields.Prose(_("Reference"), IN_EXPORT, required=False)


class ReviewForm(forms.Form):
    review_on = fields.Day(label=_("Review it again on"))


class ToldForm(forms.Form):
    told = forms.BooleanField(
        label=_("I have told them that it will be lifted"),
        help_text=_("The law has them told before a restriction is lifted."),
    )


class ObjectionForm(forms.Form):
    external_id = fields.text(_("Their id"), strip=False)
    on = forms.TypedChoiceField(
        label=_("What they want"),
        widget=forms.RadioSelect,
        coerce=lambda value: value == "on",
        choices=[
            ("on", _("Nothing is to be kept about them")),
            ("off", _("They no longer object")),
        ],
    )


class TargetForm(forms.Form):
    """What to erase. Only the last three are typed; pages link here with the others."""

    request = forms.UUIDField(required=False, widget=forms.HiddenInput)
    subject = forms.UUIDField(required=False, widget=forms.HiddenInput)
    thread = forms.UUIDField(required=False, widget=forms.HiddenInput)
    memory = forms.UUIDField(required=False, widget=forms.HiddenInput)
    tenant = forms.BooleanField(required=False, widget=forms.HiddenInput)
    source_type = fields.select(_("Type of source"), SourceType.choices, blank=_("Any"))
    agent = fields.AgentField(label=_("Agent or connector"), empty_label=_("Any"))
    ref = fields.optional(
        _("Reference"), _("A host, or how the references begin."), max_length=limits.REFERENCE_CHARS
    )


class ConfirmForm(forms.Form):
    objected = fields.checkbox(_("They also object: refuse to store anything about them in future"))
    typed = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}))

    def __init__(self, data: Any, *, phrase: str, person: bool) -> None:
        super().__init__(data)
        self.phrase = phrase
        self.fields["typed"].label = _("To confirm, type “%(phrase)s”") % {"phrase": phrase}
        if not person:
            del self.fields["objected"]

    def clean_typed(self) -> str:
        if self.cleaned_data["typed"] != self.phrase:
            raise forms.ValidationError(_("That is not the same. Nothing was erased."))
        return self.phrase


PURPOSES = _("Purposes")
BASIS = _("Legal basis")
LOCATION = _("Where it is processed")


class LongSelect(forms.Select):
    template_name = "components/long_select.html"


def _time_zones() -> list[tuple[str, str]]:
    return [(zone, zone) for zone in sorted(time_zones())]


class SettingsForm(forms.ModelForm[PrivacySettings]):
    purposes = fields.Prose(PURPOSES, required=False)
    safeguards = fields.Prose(_("Safeguards for transfers abroad"), required=False)
    recipients = CheckedLines(
        fields.text(),
        _("Other recipients"),
        _("One to a line. Agents and their model providers are listed by themselves."),
    )
    holidays = CheckedLines(
        fields.Day(input_formats=["%Y-%m-%d"]),
        _("Public holidays"),
        _("One to a line, such as 2027-04-05."),
    )
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=_time_zones, widget=LongSelect)

    class Meta:
        model = PrivacySettings
        fields = """controller contact purposes safeguards legal_basis location authority regime
            recipients holidays time_zone public_form""".split()  # noqa: SIM905
        labels = {
            "controller": _("Controller’s legal name"),
            "contact": _("Privacy contact"),
            "legal_basis": BASIS,
            "location": LOCATION,
            "authority": _("Supervisory authority"),
            "regime": _("Which law usually applies"),
            "public_form": _("Take requests on a public form"),
        }
        help_texts = {"public_form": _("For people with no login. It needs a mail server.")}


class AgentForm(forms.ModelForm[Agent]):
    purposes = fields.Prose(PURPOSES, required=False)

    class Meta:
        model = Agent
        fields = ["purposes", "legal_basis", "location", "provider"]
        labels = {"legal_basis": BASIS, "location": LOCATION, "provider": _("Model provider")}


class RetentionForm(forms.ModelForm[PrivacySettings]):
    class Meta:
        model = PrivacySettings
        labels = {
            "grace_days": _("Days from expiry to deletion"),
            "disuse_days": _("Days unused before a memory expires"),
            "revision_days": _("Days to keep replaced text"),
            "thread_days": _("Days to keep an idle conversation"),
            "recall_log_days": _("Days to keep the recall log"),
            "audit_days": _("Days to keep the audit trail"),
            "request_days": _("Days to keep a closed request"),
            "backup_days": _("Days that you keep backups"),
        }
        fields = list(labels)
        help_texts = {"backup_days": _("For receipts. Empty means that they say “unknown”.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            fewest = FEWEST_DAYS.get(name, 1)
            field.validators += [MinValueValidator(fewest), MaxValueValidator(MOST_DAYS)]
            field.widget.attrs |= {"min": fewest, "max": MOST_DAYS}
