from collections import Counter

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import limits
from memoryconsole.llm.client import Cause
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Subject
from memoryconsole.threads.models import Thread


class Pass(TenantModel):
    """One run of background work that decided something or asked a model. Ids and codes."""

    class Type(models.TextChoices):
        EXTRACTION = "extraction", _("Extraction")
        SUMMARY = "summary", _("Summary")
        CLOSING = "closing", _("Closing a thread")
        CONSOLIDATION = "consolidation", _("Consolidation")
        PLAYGROUND = "playground", _("Playground")
        EVALUATION = "evaluation", _("Evaluation")

    type = models.CharField(max_length=16, choices=Type)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    thread = models.ForeignKey(Thread, models.SET_NULL, null=True, related_name="passes")
    # How many messages or memories it read.
    inputs = models.PositiveIntegerField(default=0)
    # Empty where no model was asked. `provider` has then had this subject's data.
    model = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    provider = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    failure = models.CharField(max_length=16, choices=Cause, blank=True)
    # The model's answers that the thread did not bear out.
    dropped = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["tenant", "created_at"], name="pass_by_time")]

    @property
    def outcomes(self) -> list[tuple[str, int]]:
        """What it decided, each with how often, the commonest first."""
        return Counter(each.get_action_display() for each in self.decisions.all()).most_common()


class Decision(TenantModel):
    class Action(models.TextChoices):
        APPENDED = "appended", _("Added")
        MERGED = "merged", _("Merged")
        SUPERSEDED = "superseded", _("Replaced an older memory")
        FLAGGED = "flagged", _("Flagged as a conflict")
        HELD = "held", _("Held")
        REJECTED = "rejected", _("Rejected")
        PROMOTED = "promoted", _("Promoted from threads")
        FADED = "faded", _("Faded")
        REFLECTED = "reflected", _("Reflected")

    run = models.ForeignKey(Pass, models.CASCADE, related_name="decisions")
    action = models.CharField(max_length=16, choices=Action)
    reasons = ArrayField(models.CharField(max_length=32), default=list)
    # Not foreign keys: the record outlives them. `other_id` is what gave way, or disagrees.
    memory_id = models.UUIDField(null=True)
    other_id = models.UUIDField(null=True)
    undone_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]
