from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import limits
from memoryconsole.llm.client import Cause
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Agent, Subject
from memoryconsole.threads.models import Thread

OPTIONS = {
    "search": _("Search"),
    "kind": _("Kind"),
    "limit": _("Limit"),
    "token_budget": _("Token budget"),
    "threshold": _("Threshold"),
}


def recall_options(options: dict[str, Any]) -> dict[str, Any]:
    """Turn a case's options into arguments for `recall`."""
    given = dict(options)
    given["search"] = given.pop("search", "memories").split()
    given["kinds"] = given.pop("kind", "").split()
    return given


class Case(TenantModel):
    """A question to memory, and what should come of it."""

    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    scopes = ArrayField(models.CharField(max_length=limits.NAME_CHARS), default=list)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    purpose = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    query = models.TextField(blank=True)
    # Those of `OPTIONS` in which it differs from an ordinary recall.
    options = models.JSONField(default=dict)
    # Memories that should come back, and that should not. Not foreign keys: a legal hold may keep
    # a memory after its subject's cases have been erased.
    wanted = ArrayField(models.UUIDField(), default=list)
    unwanted = ArrayField(models.UUIDField(), default=list)
    answer = models.TextField(blank=True)
    # What this thread's summary must keep.
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="+")
    facts = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["tenant", "created_at"], name="case_by_time")]

    @property
    def option_labels(self) -> list[tuple[str, Any]]:
        return [(str(OPTIONS[name]), value) for name, value in self.options.items()]

    @property
    def needs_model(self) -> bool:
        return bool(self.answer or self.facts)


def _rate(part: int, whole: int) -> float | None:
    return part / whole if whole else None


class Scored(TenantModel):
    """The counts of a run or a result. Each follows the one that it is a share of."""

    wanted = models.PositiveIntegerField(default=0)
    hits = models.PositiveIntegerField(default=0)
    unwanted = models.PositiveIntegerField(default=0)
    wrong = models.PositiveIntegerField(default=0)
    answers = models.PositiveIntegerField(default=0)
    right_with = models.PositiveIntegerField(default=0)
    right_without = models.PositiveIntegerField(default=0)
    facts = models.PositiveIntegerField(default=0)
    facts_kept = models.PositiveIntegerField(default=0)
    # The embedder was down or being changed, so the ranking was not the usual one.
    keywords_only = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def hit_rate(self) -> float | None:
        return _rate(self.hits, self.wanted)

    @property
    def wrong_rate(self) -> float | None:
        return _rate(self.wrong, self.unwanted)

    @property
    def answer_rate(self) -> float | None:
        return _rate(self.right_with, self.answers)

    @property
    def fact_rate(self) -> float | None:
        return _rate(self.facts_kept, self.facts)


COUNTS = [
    each.name for each in Scored._meta.fields if isinstance(each, models.PositiveIntegerField)
]


class Run(Scored):
    """One run of all the cases. Its counts are fixed when it finishes, and outlast its cases."""

    embedder = models.CharField(max_length=limits.NAME_CHARS)
    model = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # empty: none is asked
    cases = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    model_failures = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["tenant", "created_at"], name="run_by_time")]


class Result(Scored):
    """How one case did. Only ids and numbers: a model's reply would copy what it recalled."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        PASSED = "passed", _("Passed")
        FAILED = "failed", _("Failed")
        SWITCHED_OFF = "switched_off", _("Their memory is not in use")
        UNCHECKED = "unchecked", _("Nothing could be checked")

    run = models.ForeignKey(Run, models.CASCADE, related_name="results")
    case = models.ForeignKey(Case, models.CASCADE, related_name="results")
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    # Its agent is not granted one of its scopes.
    refused = models.BooleanField(default=False)
    missed_ids = ArrayField(models.UUIDField(), default=list)
    wrong_ids = ArrayField(models.UUIDField(), default=list)
    # Positions in the case's facts, from 1.
    lost_facts = ArrayField(models.PositiveSmallIntegerField(), default=list)
    failure = models.CharField(max_length=16, choices=Cause, blank=True)
