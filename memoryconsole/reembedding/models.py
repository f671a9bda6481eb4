from django.db import models
from django.utils import timezone

from memoryconsole.lib import limits
from memoryconsole.tenants.isolation import TenantModel


class Progress(TenantModel):
    """How far a tenant's vectors have got in their latest change of embedder."""

    embedder = models.CharField(max_length=limits.NAME_CHARS)
    label = models.CharField(max_length=limits.NAME_CHARS)
    # How many had another embedder's vector at the start, and how many have this one's since.
    memories = models.PositiveBigIntegerField(default=0)
    memories_done = models.PositiveBigIntegerField(default=0)
    messages = models.PositiveBigIntegerField(default=0)
    messages_done = models.PositiveBigIntegerField(default=0)
    # Memories come first, scope by scope, and then messages, subject by subject.
    at_messages = models.BooleanField(default=False)
    reached = models.UUIDField(null=True)
    # Why the last step failed.
    failure = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    checked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_progress_per_tenant")]

    @property
    def total(self) -> int:
        return self.memories + self.messages

    @property
    def done(self) -> int:
        return self.memories_done + self.messages_done


class Host(models.Model):
    """An embedding endpoint that this installation has used, and so a recipient of its data."""

    name = models.CharField(primary_key=True, max_length=limits.NAME_CHARS)
    left_at = models.DateTimeField(null=True)
