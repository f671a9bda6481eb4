import zoneinfo
from datetime import date
from functools import cache
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.forms import LAST_DATE, Prose
from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.lib import limits
from memoryconsole.privacy import notices
from memoryconsole.privacy.models import PrivacySettings, Regime, Request
from memoryconsole.tenants.models import Agent, Hold, Member, Tenant

FIRST_DATE = date(2000, 1, 1)
MOST_DAYS = 36_500
# California has records of requests kept for 24 months.
FEWEST_DAYS = {"grace_days": 0, "backup_days": 0, "audit_days": 30, "request_days": 731}
THEY_SEE_IT = _("The person sees this, on their status page and by email.")
IN_EXPORT = _("It is their data too, so it may be in a copy that they get.")


class Day(forms.DateField):
    default_validators = [MinValueValidator(FIRST_DATE), MaxValueValidator(LAST_DATE)]

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **options)


def _identity(**options: Any) -> forms.ChoiceField:
    by_hand = [
        Request.Identity.KNOWN_CONTACT,
        Request.Identity.DOCUMENT,
        Request.Identity.IN_PERSON,
        Request.Identity.SIGNED_IN,
    ]
    not_yet = [] if options.get("required", True) else [("", _("Not yet"))]
    return forms.ChoiceField(choices=[*not_yet, *((e.value, e.label) for e in by_hand)], **options)


class IntakeForm(forms.Form):
    right = forms.ChoiceField(label=_("What they ask for"), choices=Request.Right.choices)
    regime = forms.ChoiceField(label=_("Which law applies"), choices=Regime.choices)
    name = forms.CharField(label=_("Their name"), required=False, max_length=limits.NAME_CHARS)
    email = forms.EmailField(
        label=_("Their email"), required=False, max_length=254, help_text=_("Notices go here.")
    )
    received_on = Day(
        label=_("Received on"), help_text=_("When it first reached anyone in the organisation.")
    )
    identity = _identity(label=_("Is their identity confirmed?"), required=False)
    details = Prose(label=_("What they wrote"), required=False)


class AssignForm(forms.Form):
    assignee = forms.ModelChoiceField(
        Member.objects.none(), label=_("Who handles it"), required=False, empty_label=_("Nobody")
    )

    def __init__(self, data: Any, tenant: Tenant) -> None:
        super().__init__(data)
        field: Any = self.fields["assignee"]
        field.queryset, field.label_from_instance = notices.officers(tenant), lambda m: m.label


class MessageForm(forms.Form):
    text = Prose(label=_("Your message"), help_text=THEY_SEE_IT)


class QuestionForm(MessageForm):
    pauses = forms.BooleanField(
        label=_("Stop the clock until they answer"),
        required=False,
        help_text=_(
            "EU guidance allows this if you ask without delay. The law itself does not say."
        ),
    )


class IdentityForm(forms.Form):
    how = _identity(label=_("How was it confirmed?"), widget=forms.RadioSelect)
    day = Day(
        label=_("When did the proof arrive?"), required=False, help_text=_("Empty for today.")
    )


class ClarifyForm(forms.Form):
    text = Prose(label=_("What they said"), help_text=THEY_SEE_IT)
    day = Day(label=_("When did it arrive?"), required=False, help_text=_("Empty for today."))


class FeeForm(forms.Form):
    day = Day(label=_("When was it paid?"), required=False, help_text=_("Empty for today."))


class ExtendForm(forms.Form):
    text = Prose(
        label=_("Why is more time needed?"),
        help_text=_(
            "Complexity or the number of requests; effort alone is not enough. They see this."
        ),
    )


class NoteForm(forms.Form):
    text = Prose(label=_("Note"), help_text=IN_EXPORT)


class RefuseForm(forms.Form):
    ground = forms.ChoiceField(
        label=_("Ground"), choices=Request.Refusal.choices, widget=forms.RadioSelect
    )
    text = Prose(label=_("Your reasons"), help_text=THEY_SEE_IT)


class RectifyForm(forms.Form):
    content = Prose(label=_("What the person says that it should be"))
    version = forms.IntegerField(widget=forms.HiddenInput)


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=limits.NAME_CHARS, strip=False)


class HoldForm(forms.Form):
    ground = forms.ChoiceField(
        label=_("Why must the records be kept?"),
        choices=Hold.Ground.choices,
        widget=forms.RadioSelect,
    )
    keeps_memories = forms.BooleanField(label=_("Keep memories"), required=False, initial=True)
    keeps_threads = forms.BooleanField(label=_("Keep conversations"), required=False, initial=True)
    review_on = Day(label=_("Review it on"))
    note = Prose(label=_("Reference"), required=False, help_text=IN_EXPORT)


class ReviewForm(forms.Form):
    review_on = Day(label=_("Review it again on"))


class ToldForm(forms.Form):
    told = forms.BooleanField(
        label=_("I have told them that it will be lifted"),
        help_text=_("The law has them told before a restriction is lifted."),
    )


class ObjectionForm(forms.Form):
    external_id = forms.CharField(label=_("Their id"), max_length=limits.NAME_CHARS, strip=False)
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
    source_type = forms.ChoiceField(
        label=_("Type of source"), required=False, choices=[("", _("Any")), *SourceType.choices]
    )
    agent = forms.ModelChoiceField(
        Agent.objects.order_by("name"),
        label=_("Agent or connector"),
        required=False,
        empty_label=_("Any"),
    )
    ref = forms.CharField(
        label=_("Reference"),
        required=False,
        max_length=limits.REFERENCE_CHARS,
        help_text=_("A host, or how the references begin."),
    )

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        field: Any = self.fields["agent"]
        field.label_from_instance = lambda agent: agent.name


class ConfirmForm(forms.Form):
    objected = forms.BooleanField(
        label=_("They also object: refuse to store anything about them in future"), required=False
    )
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


class Lines(forms.CharField):
    """A list, one to a line."""

    def __init__(self, each: forms.Field, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3}), **options)
        self.each = each

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        lines = [line.strip() for line in super().clean(value).splitlines() if line.strip()]
        if len(lines) > limits.PAGE_ITEMS:
            raise forms.ValidationError(_("The limit is %(n)d lines.") % {"n": limits.PAGE_ITEMS})
        found = []
        for line in lines:
            try:
                found.append(self.each.clean(line))
            except forms.ValidationError as error:
                raise forms.ValidationError(f"{line[:50]}: {error.messages[0]}") from None
        return found


PURPOSES = _("Purposes")
BASIS = _("Legal basis")
LOCATION = _("Where it is processed")


class LongSelect(forms.Select):
    template_name = "components/long_select.html"


@cache
def _time_zones() -> list[tuple[str, str]]:
    return [(zone, zone) for zone in sorted(zoneinfo.available_timezones())]


class SettingsForm(forms.ModelForm[PrivacySettings]):
    purposes = Prose(label=PURPOSES, required=False)
    safeguards = Prose(label=_("Safeguards for transfers abroad"), required=False)
    recipients = Lines(
        forms.CharField(max_length=limits.NAME_CHARS),
        label=_("Other recipients"),
        help_text=_("One to a line. Agents and their model providers are listed by themselves."),
    )
    holidays = Lines(
        Day(input_formats=["%Y-%m-%d"]),
        label=_("Public holidays"),
        help_text=_("One to a line, such as 2027-04-05."),
    )
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=_time_zones,
        widget=LongSelect,
    )

    class Meta:
        model = PrivacySettings
        fields = """controller contact purposes safeguards legal_basis location authority regime
            recipients holidays time_zone""".split()  # noqa: SIM905
        labels = {
            "controller": _("Controller’s legal name"),
            "contact": _("Privacy contact"),
            "legal_basis": BASIS,
            "location": LOCATION,
            "authority": _("Supervisory authority"),
            "regime": _("Which law usually applies"),
        }


class AgentForm(forms.ModelForm[Agent]):
    purposes = Prose(label=PURPOSES, required=False)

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


class CloseScopeForm(forms.Form):
    name = forms.CharField(
        label=_("Scope"), max_length=limits.NAME_CHARS, help_text=_("Such as project:kitchen.")
    )


class AskForm(forms.Form):
    right = forms.ChoiceField(
        label=_("What do you want?"),
        widget=forms.RadioSelect,
        choices=[
            (Request.Right.RECTIFICATION, _("Correct something that I cannot correct myself")),
            (Request.Right.RESTRICTION, _("Keep my data, but stop using it for now")),
            (Request.Right.OBJECTION, _("Object to my data being used")),
            (Request.Right.PORTABILITY, _("Help me move my data somewhere else")),
        ],
    )
    details = Prose(label=_("Tell us more"), required=False)
    email = forms.EmailField(label=_("Email for updates"), required=False, max_length=254)


class EraseMeForm(forms.Form):
    email = forms.EmailField(
        label=_("Email for the receipt"),
        required=False,
        max_length=254,
        help_text=_("It is erased too, as the receipt is sent."),
    )
    objected = forms.BooleanField(
        label=_("Never remember me again, even if I come back"), required=False
    )
    forgo_copy = forms.BooleanField(label=_("I no longer want the copy that I asked for"))
    sure = forms.BooleanField(label=_("I understand that this cannot be undone"))
