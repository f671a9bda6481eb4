from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.forms import Checked
from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.lib import limits
from memoryconsole.memories.models import Status
from memoryconsole.tenants import setup
from memoryconsole.tenants.models import Permission, Role, User

ROLES = {
    Role.REVIEWER: _("Reviewer: decides on held writes and procedures, and traces incidents"),
    Role.PRIVACY_OFFICER: _("Privacy officer: answers requests, exports and erases"),
    Role.ADMIN: _("Admin: reviews, and manages members, keys, policy and memory"),
}
PERMISSIONS = {
    Permission.READ: _("Read: recall and list memories"),
    Permission.WRITE: _("Write: add, correct and delete memories and conversations"),
    Permission.LINK: _(
        "Link: sign people in to their page. Never for a key that a model can reach"
    ),
    Permission.PRIVACY: _("Privacy: export, erase and read the audit trail"),
}


def _name(label: Any, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=limits.NAME_CHARS, **options)


class Newcomer(forms.Form):
    name = _name(_("Your name"), widget=forms.TextInput({"autocomplete": "name"}))
    password = forms.CharField(
        label=_("Choose a password"),
        strip=False,
        max_length=limits.NAME_CHARS,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("At least 12 characters."),
    )

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        email = self.cleaned_data.get("email") or self.initial.get("email", "")
        password_validation.validate_password(password, User(email=email))
        return password


class FirstRun(Newcomer):
    organisation = _name(_("Your organisation’s name"), help_text=_("People see it on their page."))
    email = forms.EmailField(
        label=_("Your email address"),
        max_length=254,
        widget=forms.EmailInput({"autocomplete": "username"}),
    )

    field_order = ["organisation", "name", "email", "password"]


class Membership(forms.Form):
    roles = forms.MultipleChoiceField(
        label=_("Roles"), choices=ROLES, required=False, widget=forms.CheckboxSelectMultiple
    )
    subject = _name(
        _("Their subject id (optional)"),
        required=False,
        strip=False,
        help_text=_("The id by which your agents know them. They get that person’s own page."),
    )


class Invite(Membership):
    email = forms.EmailField(label=_("Email address"), max_length=254)

    field_order = ["email", "roles", "subject"]


class NewKey(forms.Form):
    agent_name = forms.CharField(
        label=_("Agent"),
        max_length=100,
        help_text=_("A new name makes a new agent. People see it beside what it remembers."),
    )
    permissions = forms.MultipleChoiceField(
        label=_("It can"),
        choices=PERMISSIONS,
        initial=[Permission.READ, Permission.WRITE],
        widget=forms.CheckboxSelectMultiple,
    )
    reach = forms.ChoiceField(
        label=_("Whose memory can it reach?"),
        widget=forms.RadioSelect,
        choices={
            "shared": _("Nobody’s: only the shared scopes below"),
            "person": _("One person’s, and any shared scopes below"),
            "everyone": _("Everyone’s, and any shared scopes below"),
        },
        error_messages={"required": _("Choose whose memory it can reach.")},
    )
    subject = _name(_("Subject id, if it is for one person"), required=False, strip=False)
    scope_names = forms.CharField(
        label=_("Shared scopes"),
        required=False,
        max_length=limits.CONTENT_CHARS,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
        help_text=_("One on each line: team:support, or team:* for every team."),
    )
    days = forms.IntegerField(
        label=_("Ends after this many days (optional)"), required=False, min_value=1, max_value=3650
    )
    source_types = forms.MultipleChoiceField(
        label=_("Sources that it may declare. With none ticked, any"),
        choices=[
            (each, each)
            for each in SourceType.values
            if each not in (SourceType.CONSOLE, SourceType.IMPORT)
        ],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    asks_person = forms.BooleanField(
        label=_("Ask the person before using what a model writes outside a thread"), required=False
    )

    def clean_subject(self) -> str:
        subject: str = self.cleaned_data["subject"]
        reach = self.cleaned_data.get("reach")
        if reach == "person" and not subject:
            raise forms.ValidationError(_("Give the id of the one person."))
        if reach not in (None, "person") and subject:
            raise forms.ValidationError(_("Choose “One person’s” above, or leave this empty."))
        return subject

    def clean_scope_names(self) -> list[str]:
        return [
            name for line in self.cleaned_data["scope_names"].splitlines() if (name := line.strip())
        ]

    def terms(self) -> dict[str, Any]:
        terms = dict(self.cleaned_data)
        days, terms["shared_only"] = terms.pop("days"), terms.pop("reach") == "shared"
        return terms | {"expires_at": timezone.now() + timedelta(days=days) if days else None}


class Rotation(forms.Form):
    overlap = forms.TypedChoiceField(
        label=_("The old key goes on working"),
        coerce=lambda hours: timedelta(hours=int(hours)),
        initial=24,
        widget=forms.RadioSelect,
        choices={
            0: _("Not at all. It may have leaked"),
            1: _("For an hour"),
            24: _("For a day"),
            168: _("For a week"),
        },
    )


class Organisation(forms.Form):
    name = _name(_("Name"), help_text=_("People see it at the top of their page."))
    return_url = forms.CharField(
        label=_("The way back (optional)"),
        required=False,
        max_length=limits.REFERENCE_CHARS,
        widget=forms.URLInput,
        help_text=_("The address of your own application, for a link on every page."),
    )
    logo = forms.FileField(
        label=_("Logo (optional)"),
        required=False,
        widget=forms.FileInput({"accept": ",".join(setup.LOGO_TYPES)}),
        help_text=_("PNG, JPEG, WebP or SVG, up to %(size)d KB.")
        % {"size": limits.LOGO_BYTES // 1024},
    )
    remove_logo = forms.BooleanField(label=_("Remove the logo"), required=False)
    requires_reason = forms.BooleanField(
        label=_("Staff must state a reason before they open personal content"),
        required=False,
        help_text=_("A reason lasts half an hour, and is in the audit trail with what was opened."),
    )


class Search(Checked):
    """Posted, so that neither words nor a subject's id end up in an address."""

    words = _name(_("Words"), required=False)
    subject = _name(_("Subject id"), required=False, strip=False)
    scope = _name(_("Scope"), required=False)
    source = forms.ChoiceField(
        label=_("Source"),
        required=False,
        choices=[("", _("Any")), *((each, each) for each in SourceType.values)],
    )
    status = forms.ChoiceField(
        label=_("Status"), required=False, choices=[("", _("Any")), *Status.choices]
    )


class Typed(forms.Form):
    typed = forms.CharField(label=_("Type their id to confirm"), strip=False)
