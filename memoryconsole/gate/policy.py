"""A tenant's policy, as plain values. It can tighten the source table, and never loosen it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate.vocabulary import Kind, Topic

FORMAT = 1


class SourceRule(models.TextChoices):
    DEFAULT = "", _("As usual")
    REVIEW = "review", _("Review")
    REFUSE = "refuse", _("Refuse")


class TopicRule(models.TextChoices):
    REFUSE = "refuse", _("Never keep")
    OPT_IN = "opt_in", _("With an opt-in")


def _default_topics() -> dict[str, str]:
    refused = (Topic.CRIMINAL, Topic.IMMIGRATION)
    return {each.value: "refuse" if each in refused else "opt_in" for each in Topic}


@dataclass(frozen=True, kw_only=True)
class Policy:
    version: int = 0
    # By "source.kind", such as "web.fact".
    sources: dict[str, str] = field(default_factory=dict)
    topics: dict[str, str] = field(default_factory=_default_topics)
    # Topics of the tenant's own that are never kept: a few example sentences for each name.
    own_topics: dict[str, list[str]] = field(default_factory=dict)
    expire_days: dict[str, int] = field(default_factory=lambda: {Kind.EPISODE.value: 90})
    review_days: dict[str, int] = field(
        default_factory=lambda: {"fact": 180, "preference": 365, "procedure": 90}
    )
    # Names such as "team:billing", or all of a type: "team:*".
    review_scopes: list[str] = field(default_factory=list)
    first_party_tools: list[str] = field(default_factory=list)
    keep_third_parties: bool = True
    third_party_uses: list[str] = field(default_factory=list)
    held_days: int = 30
    held_per_key: int = 200
    self_approval: bool = False
    # A person may approve a procedure in their own memory.
    personal_approval: bool = False
    guidance: str = ""

    @classmethod
    def load(cls, version: int, stored: dict[str, Any]) -> "Policy":
        return cls(version=version, **{k: v for k, v in stored.items() if k != "format"})

    def dump(self) -> dict[str, Any]:
        return {"format": FORMAT} | {k: v for k, v in asdict(self).items() if k != "version"}

    def reviews_scope(self, name: str) -> bool:
        return bool(name) and bool({name, f"{name.partition(':')[0]}:*"} & set(self.review_scopes))
