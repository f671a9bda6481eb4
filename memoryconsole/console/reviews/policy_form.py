from typing import Any

from django import forms
from django.forms import BoundField
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.gate.policy import Policy, SourceRule, TopicRule
from memoryconsole.gate.vocabulary import DECLARABLE, Kind, Topic
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import scopes

LONGEST_DAYS = 36_500
LIFETIMES = {"expire_days": _("Expire a %s after"), "review_days": _("Review a %s after")}
# The policy's tables. Each cell is a field named "table.key".
FEWEST_EXAMPLES, MOST_EXAMPLES = 3, 100
TABLES = ("sources", "topics", *LIFETIMES)


def _days(label: Any, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=1, max_value=LONGEST_DAYS, **options)


class PolicyForm(forms.Form):
    guidance = fields.Prose(
        _("What is worth keeping"),
        _("Agents can fetch this for their prompts. The gate does not enforce it."),
        required=False,
    )
    review_scopes = fields.Lines(
        _("Scopes whose writes need review"),
        _("One on each line, such as team:billing, or team:* for all teams."),
        required=False,
    )
    first_party_tools = fields.Lines(
        _("First-party tools"),
        _("One name on each line. Their results count as a system of record’s."),
        required=False,
    )
    third_party_uses = fields.Lines(
        _("Purposes for which facts about other people may be used"),
        _("Leave it empty for any purpose."),
        required=False,
    )
    own_topics = fields.Lines(
        _("Topics of your own that are never kept"),
        _("Three or more examples of each, one on a line, such as “Pay: I earn 50,000 a year”."),
        required=False,
    )
    held_days = _days(_("Days before an undecided item expires"))
    held_per_key = _days(_("Most items that one key may have waiting"))
    keep_third_parties = fields.checkbox(_("Keep facts about other known people"))
    self_approval = fields.checkbox(
        _("Let me approve my own procedures while I am the only reviewer")
    )
    personal_approval = fields.checkbox(
        _("Let people approve procedures in their own memory"),
        _("For people who direct their own agents. A customer could approve skipping a check."),
    )

    def __init__(self, data: Any, *, policy: Policy) -> None:
        initial = policy.dump()
        initial |= {f"{t}.{key}": value for t in TABLES for key, value in initial[t].items()}
        initial["own_topics"] = [
            f"{name}: {each}" for name, examples in policy.own_topics.items() for each in examples
        ]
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
            for table, label in LIFETIMES.items():
                self.fields[f"{table}.{kind}"] = _days(label % kind, required=False)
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

    def clean_own_topics(self) -> dict[str, list[str]]:
        topics: dict[str, list[str]] = {}
        if len(lines := self.cleaned_data["own_topics"]) > MOST_EXAMPLES:
            raise forms.ValidationError(_("The limit is %d examples in all.") % MOST_EXAMPLES)
        for line in lines:
            name, _colon, example = (part.strip() for part in line.partition(":"))
            if not (name and example):
                raise forms.ValidationError(_("Start “%s” with its topic and a colon.") % line)
            known = next((each for each in topics if each.casefold() == name.casefold()), name)
            topics.setdefault(known, []).append(example)
        if few := [name for name in topics if len(set(topics[name])) < FEWEST_EXAMPLES]:
            raise forms.ValidationError(_("Give at least three examples of “%s”.") % few[0])
        return topics

    def general(self) -> list[BoundField]:
        return [self[name] for name in self.fields if "." not in name]

    def source_rows(self) -> list[tuple[str, list[BoundField]]]:
        return [(s.value, [self[f"sources.{s}.{kind}"] for kind in Kind]) for s in DECLARABLE]

    def topic_rows(self) -> list[tuple[Any, list[BoundField]]]:
        return [(topic.label, [self[f"topics.{topic}"]]) for topic in Topic]

    def lifetime_rows(self) -> list[tuple[str, list[BoundField]]]:
        return [(k.value, [self[f"{table}.{k}"] for table in LIFETIMES]) for k in Kind]

    def policy(self) -> Policy:
        values: dict[str, Any] = {table: {} for table in TABLES}
        for name, value in self.cleaned_data.items():
            table, _dot, key = name.partition(".")
            if not key:
                values[name] = value
            elif value:
                values[table][key] = value
        return Policy(**values)
