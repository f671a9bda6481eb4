from django.db import models
from django.utils import timezone

from memoryconsole.lib import limits
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Agent, Subject


class Recall(TenantModel):
    """One retrieval. The query itself is not kept."""

    subject = models.ForeignKey(
        Subject, models.CASCADE, null=True, related_name="+", db_index=False
    )
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    key_id = models.UUIDField(null=True)
    is_profile = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["subject", "created_at"], name="recall_by_time"),
            models.Index(fields=["tenant", "created_at"], name="recall_by_age"),
        ]


class Result(TenantModel):
    # The `source_type` of a result that is a message, and not a memory.
    MESSAGE = "message"

    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    recall = models.ForeignKey(Recall, models.CASCADE, related_name="results")
    # Not a foreign key: the log outlives the memory, and a recall may race its deletion.
    memory_id = models.UUIDField(db_index=True)
    version = models.PositiveIntegerField()
    # As they were at the time, for an action that is reported later.
    source_type = models.CharField(max_length=16)
    tier = models.PositiveSmallIntegerField()
    rank = models.PositiveSmallIntegerField()
    score = models.FloatField()

    class Meta:
        ordering = ["rank"]


class AgentAction(TenantModel):
    """Something that an agent did, as it reported it, and the recall that it had at the time."""

    class Outcome(models.TextChoices):
        SUCCESS = "success"
        FAILURE = "failure"
        UNKNOWN = "unknown"

    recall = models.ForeignKey(Recall, models.CASCADE, related_name="actions")
    name = models.CharField(max_length=limits.NAME_CHARS)
    outcome = models.CharField(max_length=8, choices=Outcome)
    policy_version = models.PositiveIntegerField()
    # It rested on a consequential memory that the agent did not verify.
    flagged = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["tenant", "created_at"], name="action_by_time")]


class Use(TenantModel):
    """One memory version that an action rested on."""

    action = models.ForeignKey(AgentAction, models.CASCADE, related_name="uses")
    memory_id = models.UUIDField(db_index=True)
    version = models.PositiveIntegerField()
    verified = models.BooleanField()
