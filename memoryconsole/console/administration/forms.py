from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.auth import password_validation
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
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


class Newcomer(forms.Form):
    name = fields.text(_("Your name"), widget=forms.TextInput({"autocomplete": "name"}))
    password = fields.text(
        _("Choose a password"),
        _("At least 12 characters."),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        email = self.cleaned_data.get("email") or self.initial.get("email", "")
        password_validation.validate_password(password, User(email=email))
        return password


class FirstRun(Newcomer):
    organisation = fields.text(_("Your organisation’s name"), _("People see it on their page."))
    email = fields.email(
        _("Your email address"), widget=forms.EmailInput({"autocomplete": "username"})
    )

    field_order = ["organisation", "name", "email", "password"]


class Membership(forms.Form):
    roles = fields.checkboxes(_("Roles"), ROLES, required=False)
    subject = fields.optional(
        _("Their subject id (optional)"),
        _("The id by which your agents know them. They get that person’s own page."),
        strip=False,
    )


class Invite(Membership):
    email = fields.email(_("Email address"))

    field_order = ["email", "roles", "subject"]


class NewKey(forms.Form):
    agent_name = fields.text(
        _("Agent"),
        _("A new name makes a new agent. People see it beside what it remembers."),
        max_length=100,
    )
    permissions = fields.checkboxes(
        _("It can"), PERMISSIONS, initial=[Permission.READ, Permission.WRITE]
    )
    reach = fields.radios(
        _("Whose memory can it reach?"),
        {
            "shared": _("Nobody’s: only the shared scopes below"),
            "person": _("One person’s, and any shared scopes below"),
            "everyone": _("Everyone’s, and any shared scopes below"),
        },
        error_messages={"required": _("Choose whose memory it can reach.")},
    )
    subject = fields.optional(_("Subject id, if it is for one person"), strip=False)
    scope_names = fields.Lines(
        _("Shared scopes"),
        _("One on each line: team:support, or team:* for every team."),
        required=False,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
    )
    days = forms.IntegerField(
        label=_("Ends after this many days (optional)"), min_value=1, max_value=3650, required=False
    )
    source_types = fields.checkboxes(
        _("Sources that it may declare. With none ticked, any"), fields.SOURCES, required=False
    )
    asks_person = fields.checkbox(
        _("Ask the person before using what a model writes outside a thread")
    )

    def clean_subject(self) -> str:
        subject: str = self.cleaned_data["subject"]
        reach = self.cleaned_data.get("reach")
        if reach == "person" and not subject:
            raise forms.ValidationError(_("Give the id of the one person."))
        if reach not in (None, "person") and subject:
            raise forms.ValidationError(_("Choose “One person’s” above, or leave this empty."))
        return subject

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
    name = fields.text(_("Name"), _("People see it at the top of their page."))
    return_url = fields.optional(
        _("The way back (optional)"),
        _("The address of your own application, for a link on every page."),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.URLInput,
    )
    logo = forms.FileField(
        label=_("Logo (optional)"),
        required=False,
        widget=forms.FileInput({"accept": ",".join(setup.LOGO_TYPES)}),
        help_text=_("PNG, JPEG, WebP or SVG, up to %(size)d KB.")
        % {"size": limits.LOGO_BYTES // 1024},
    )
    remove_logo = fields.checkbox(_("Remove the logo"))
    accent = fields.optional(
        _("Accent colour (optional)"),
        _("Such as #14635a. It is darkened or lightened where text would be hard to read."),
    )
    frame_origins = fields.Lines(
        _("Sites that may embed people’s pages (optional)"),
        _("One to a line, such as https://app.example.com. With none, nothing may frame them."),
        required=False,
        max_length=limits.REFERENCE_CHARS,
    )
    requires_reason = fields.checkbox(
        _("Staff must state a reason before they open personal content"),
        _("A reason lasts half an hour, and is in the audit trail with what was opened."),
    )


class Search(Checked):
    """A search of memory. It is posted, to keep words and subject ids out of the address."""

    words = fields.optional(_("Words"))
    subject = fields.optional(_("Subject id"), strip=False)
    scope = fields.optional(_("Scope"))
    source = fields.select(
        _("Source"), [(each, each) for each in SourceType.values], blank=_("Any")
    )
    status = fields.select(_("Status"), Status.choices, blank=_("Any"))


class Typed(forms.Form):
    typed = forms.CharField(label=_("Type their id to confirm"), strip=False)
