from django.db import models
from django.utils import timezone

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
        indexes = [models.Index(fields=["subject", "created_at"], name="recall_by_time")]


class Result(TenantModel):
    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    recall = models.ForeignKey(Recall, models.CASCADE, related_name="results")
    # Not a foreign key: the log outlives the memory, and a recall may race its deletion.
    memory_id = models.UUIDField(db_index=True)
    version = models.PositiveIntegerField()
    rank = models.PositiveSmallIntegerField()
    score = models.FloatField()

    class Meta:
        ordering = ["rank"]
