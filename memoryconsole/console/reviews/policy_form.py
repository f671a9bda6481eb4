from typing import Any

from django import forms
from django.forms import BoundField
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.forms import Prose
from memoryconsole.console.reviews.forms import Lines
from memoryconsole.gate.policy import Policy, SourceRule, TopicRule
from memoryconsole.gate.vocabulary import DECLARABLE, Kind, Topic
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import scopes

LONGEST_DAYS = 36_500
# The policy's tables. Each cell is a field named "table.key".
TABLES = ("sources", "topics", "expire_days", "review_days")


def _days(label: Any, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=LONGEST_DAYS, **options)


class PolicyForm(forms.Form):
    guidance = Prose(
        label=_("What is worth keeping"),
        required=False,
        help_text=_("Agents can fetch this for their prompts. The gate does not enforce it."),
    )
    review_scopes = Lines(
        label=_("Scopes whose writes need review"),
        required=False,
        help_text=_("One on each line, such as team:billing, or team:* for all teams."),
    )
    first_party_tools = Lines(
        label=_("First-party tools"),
        required=False,
        help_text=_("One name on each line. Their results count as a system of record’s."),
    )
    keep_third_parties = forms.BooleanField(
        label=_("Keep facts about other known people"), required=False
    )
    third_party_uses = Lines(
        label=_("Purposes for which facts about other people may be used"),
        required=False,
        help_text=_("Leave it empty for any purpose."),
    )
    held_days = _days(_("Days before an undecided item expires"))
    held_per_key = _days(_("Most items that one key may have waiting"))
    self_approval = forms.BooleanField(
        label=_("Let me approve my own procedures while I am the only reviewer"), required=False
    )

    field_order = [
        "guidance",
        "review_scopes",
        "first_party_tools",
        "third_party_uses",
        "held_days",
        "held_per_key",
    ]

    def __init__(self, data: Any, *, policy: Policy) -> None:
        initial = policy.dump()
        initial |= {f"{t}.{key}": value for t in TABLES for key, value in initial[t].items()}
        super().__init__(data, initial=initial)
        for source in DECLARABLE:
            for kind in Kind:
                self.fields[f"sources.{source}.{kind}"] = forms.ChoiceField(
                    label=f"{source}, {kind}", choices=SourceRule.choices, required=False
                )
        for topic in Topic:
            self.fields[f"topics.{topic}"] = forms.ChoiceField(
                label=topic.label, choices=TopicRule.choices
            )
        for kind in Kind:
            self.fields[f"expire_days.{kind}"] = _days(
                _("Expire a %s after") % kind, required=False
            )
            self.fields[f"review_days.{kind}"] = _days(
                _("Review a %s after") % kind, required=False
            )
        for name, field in self.fields.items():
            if "." in name:  # in a table, where the headings stand in for a label
                field.widget.attrs["aria-label"] = field.label

    def clean_review_scopes(self) -> list[str]:
        names: list[str] = self.cleaned_data["review_scopes"]
        try:
            for name in names:
                scopes.check_wildcard(name)
        except Invalid as problem:
            raise forms.ValidationError(problem.detail) from None
        return names

    def general(self) -> list[BoundField]:
        return [self[name] for name in self.fields if "." not in name]

    def source_rows(self) -> list[tuple[str, list[BoundField]]]:
        return [(s.value, [self[f"sources.{s}.{kind}"] for kind in Kind]) for s in DECLARABLE]

    def topic_rows(self) -> list[tuple[Any, list[BoundField]]]:
        return [(topic.label, [self[f"topics.{topic}"]]) for topic in Topic]

    def lifetime_rows(self) -> list[tuple[str, list[BoundField]]]:
        return [(k.value, [self[f"expire_days.{k}"], self[f"review_days.{k}"]]) for k in Kind]

    def policy(self) -> Policy:
        values: dict[str, Any] = {table: {} for table in TABLES}
        for name, value in self.cleaned_data.items():
            table, _dot, key = name.partition(".")
            if not key:
                values[name] = value
            elif value:
                values[table][key] = value
        return Policy(**values)
