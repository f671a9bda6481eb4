from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.console.forms import Checked
from memoryconsole.gate.vocabulary import Kind, SourceType
from memoryconsole.lib import limits
from memoryconsole.memories.models import Status
from memoryconsole.memories.write.candidates import Candidate, Origin, Procedure
from memoryconsole.recall.models import AgentAction
from memoryconsole.reviews import procedures
from memoryconsole.reviews.models import Operation
from memoryconsole.tenants import grants, keys
from memoryconsole.tenants.grants import Access
from memoryconsole.tenants.models import Agent, Key, Scope, Subject, Tenant

INBOX_TABS = {
    "held": _("Held writes"),
    "procedures": _("Procedures"),
    "conflicts": _("Conflicts"),
    "due": _("Reviews due"),
    "alerts": _("Alerts"),
    "rules": _("Rules"),
}


class AgentsField(forms.ModelMultipleChoiceField[Agent]):
    def label_from_instance(self, obj: Agent) -> str:
        return obj.name


class KeyField(forms.ModelChoiceField[Key]):
    def label_from_instance(self, obj: Key) -> str:
        return f"{obj.agent.name} …{obj.hint}"


class InboxFilter(Checked):
    tab = fields.one_of(*INBOX_TABS, required=False)
    source = fields.one_of(*SourceType.values, required=False)
    agent = fields.optional()


class Decision(Checked):
    id = fields.Ids(required=False)
    action = fields.one_of("release", "reject", "keep", "retire")
    reason = forms.CharField(required=False, max_length=limits.REFERENCE_CHARS)
    rule = fields.one_of("text", "origin", required=False)


class Covering(Checked):
    group = forms.BooleanField(required=False)
    as_of = forms.DateTimeField(required=False)
    following = forms.UUIDField(required=False)


class ProcedureFilter(Checked):
    status = fields.one_of("waiting", *Status.values, required=False)


class ActionFilter(Checked):
    flagged = forms.BooleanField(required=False)
    outcome = fields.one_of(*AgentAction.Outcome.values, required=False)
    agent = fields.optional()


class CaseForm(forms.Form):
    name = fields.text(_("What you tried"))
    type = fields.select(
        _("Type"),
        [("representative", _("An ordinary case")), ("adversarial", _("A hostile case"))],
        blank=_("Choose"),
    )
    passed = fields.select(
        _("Result"), [("yes", _("Passed")), ("no", _("Failed"))], blank=_("Choose")
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.fields["type"].required = self.fields["passed"].required = True


Cases = forms.formset_factory(
    CaseForm, extra=5, min_num=1, validate_min=True, max_num=100, validate_max=True
)


class Version(Checked):
    version = forms.IntegerField()


class EditForm(forms.Form):
    content = fields.Prose(_("Text to release"))
    keep_metadata = fields.checkbox(_("Keep its metadata, which recall gives with the text"))


class CommentForm(Checked):
    text = fields.Prose()


class RolloutForm(forms.Form):
    owner = fields.MemberField(label=_("Owner"), empty_label=None)
    percent = forms.IntegerField(
        label=_("Share of people, in percent"),
        min_value=0,
        max_value=100,
        initial=100,
        help_text=_("Everyone else keeps the version before, if there is one."),
    )
    agents = AgentsField(
        keys.agents(),
        label=_("Only these agents (none ticked means all)"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, *args: Any, tenant: Tenant, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["owner"].queryset = procedures.staff(tenant)  # type: ignore[attr-defined]


class SystemFields(forms.Form):
    system = fields.optional(_("System that it is written for"), _("Optional."))
    system_version = fields.optional(
        _("That system’s version"), _("The procedure expires when this changes.")
    )

    def clean_system_version(self) -> str:
        version: str = self.cleaned_data["system_version"]
        if version and self.cleaned_data.get("system") == "":
            raise forms.ValidationError(_("Name the system that has this version."))
        return version


class SuccessorForm(SystemFields):
    content = fields.Prose(_("The procedure"), widget=forms.Textarea({"rows": 12, "dir": "auto"}))
    version = forms.IntegerField(widget=forms.HiddenInput)
    field_order = ["content"]


class ProcedureForm(SystemFields):
    scope = fields.text(_("Shared scope"), _("Such as team:support."))
    title = fields.text(_("Title"))
    when = fields.text(_("When to use it"))
    steps = fields.Lines(_("Steps, one on each line"))
    checks = fields.Lines(_("Checks, one on each line"), required=False)
    field_order = ["scope", "title", "when", "steps", "checks"]

    def candidate(self) -> Candidate:
        data = dict(self.cleaned_data)
        scope, title = data.pop("scope"), data.pop("title")
        source = Origin(SourceType.SYSTEM)
        return Candidate(scope=scope, content=title, source=source, procedure=Procedure(**data))


class DryRunForm(forms.Form):
    content = fields.Prose(_("Text"))
    source = forms.ChoiceField(label=_("Source"), choices=fields.SOURCES)
    kind = forms.ChoiceField(label=_("Declared kind"), choices=[(k, k) for k in Kind.values])
    ref = fields.optional(_("Reference"))
    subject = fields.optional(
        _("About this person"), _("Their id. Their switches and opt-ins then count.")
    )
    scope = fields.optional(_("Scope"))
    key = KeyField(
        keys.live_keys(), label=_("Written with"), required=False, empty_label=_("Any key")
    )

    def candidate(self) -> Candidate:
        data = self.cleaned_data
        return Candidate(
            content=data["content"],
            kind=Kind(data["kind"]),
            source=Origin(SourceType(data["source"]), data["ref"]),
            # With neither, it is tried on someone new, who has opted in to nothing.
            subject=data["subject"] or ("" if data["scope"] else "dry run"),
            scope=data["scope"],
        )


class RetractForm(forms.Form):
    source_type = fields.select(_("Source"), fields.SOURCES, blank=_("Any"))
    ref = fields.optional(_("Reference starts with, or host"))
    key = KeyField(keys.agents_keys(), label=_("Key"), required=False, empty_label=_("Any"))
    model = fields.optional(_("Generating model"))
    since = fields.moment(_("Written from"), required=False)
    until = fields.moment(_("Written until"), required=False)

    def operation(self) -> Operation:
        return Operation(type=Operation.Type.RETRACT, **self.cleaned_data)


class RollBackForm(forms.Form):
    scope = fields.optional(_("Scope"), _("Such as team:support."))
    subject = fields.optional(_("Or this person’s memory"), _("Their id."), strip=False)
    since = fields.moment(_("Last known to be good at"))

    def clean_subject(self) -> Subject | None:
        external_id = self.cleaned_data["subject"]
        subject = Subject.objects.filter(external_id=external_id).first()
        if external_id and subject is None:
            raise forms.ValidationError(_("There is no person with this id."))
        return subject

    def operation(self) -> Operation:
        return Operation(type=Operation.Type.ROLL_BACK, **self.cleaned_data)


class AccessField(forms.TypedChoiceField):
    def __init__(self, *, initial: Access | None, empty_label: Any = "", **options: Any) -> None:
        choices = [(each.name.lower(), each.label) for each in reversed(Access)]
        super().__init__(
            choices=[("", empty_label), *choices] if empty_label else choices,
            coerce=lambda name: Access[name.upper()],
            empty_value=None,
            required=not empty_label,
            initial=None if initial is None else initial.name.lower(),
            **options,
        )


class ScopeForm(forms.Form):
    """A scope's access: one choice for each agent, and a default for the others."""

    name = fields.text(_("Name"), _("Such as team:support, or team:* for every team."))
    owner = fields.MemberField(label=_("Owner"), required=False, empty_label=_("Nobody"))
    takes_facts = fields.checkbox(
        _("Let models’ facts straight in"),
        _("From agents that may write here, once screened. All else still waits for a reviewer."),
    )

    def __init__(self, data: Any, *, tenant: Tenant, scope: Scope | None) -> None:
        super().__init__(data, initial=vars(scope) | {"owner": scope.owner} if scope else {})
        self.scope = scope
        self.fields["name"].disabled = scope is not None
        self.fields["owner"].queryset = procedures.staff(tenant)  # type: ignore[attr-defined]
        self.agents = list(keys.agents())
        for agent in self.agents:
            grant = scope.grants_by_agent.get(agent.id) if scope else None
            self.fields[str(agent.id)] = AccessField(
                label=agent.name,
                empty_label=_("Same as other agents"),
                initial=grants.granted_access(scope, grant) if scope and grant else None,
            )
        self.fields["others"] = AccessField(
            label=_("Other agents, and those added later"),
            initial=grants.default_access(scope) if scope else Access.WRITE,
        )

    def agent_fields(self) -> list[forms.BoundField]:
        return [self[str(agent.id)] for agent in self.agents]

    def choices(self) -> dict[str, Any]:
        data = self.cleaned_data
        chosen = {agent: data[str(agent.id)] for agent in self.agents}
        return {
            "name": data["name"],
            "new": self.scope is None,
            "owner": data["owner"],
            "agents": {agent: access for agent, access in chosen.items() if access is not None},
            "others": data["others"],
            "takes_facts": data["takes_facts"],
        }
