import uuid

from django.db import models
from django.utils import timezone

from memoryconsole.jobs import kinds
from memoryconsole.jobs.kinds import Queue

# A job that has hung this often is stopped, until the operator runs `retry_jobs`.
MOST_HANGS = 3
STOPPED = models.Q(hangs__gte=MOST_HANGS)


class Job(models.Model):
    """Unfinished work. Outside row-level security, so that one query finds all that is due."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    tenant_id = models.UUIDField(db_index=True)
    kind = models.CharField(max_length=48)
    queue = models.CharField(max_length=16, default=Queue.DEFAULT.value)
    object_id = models.UUIDField(null=True)
    due_at = models.DateTimeField(default=timezone.now)
    # Not before this. A job that waits for a lull is due, but does not run yet.
    run_at = models.DateTimeField(default=timezone.now)
    # When a worker may next take it, and so its place in its tenant's line.
    retry_at = models.DateTimeField()
    failures = models.PositiveIntegerField(default=0)
    hangs = models.PositiveIntegerField(default=0, db_default=0)  # failures that ended a worker
    last_error = models.CharField(max_length=100, blank=True)  # an exception's class, or a code
    request_id = models.CharField(max_length=36, blank=True)  # of the request that started it

    class Meta:
        indexes = [models.Index(name="job_turn", fields=["queue", "tenant_id", "retry_at"])]
        constraints = [
            models.UniqueConstraint(
                name="one_of_each_chore",
                fields=["tenant_id", "object_id"],
                condition=models.Q(kind=kinds.CHORE),
            )
        ]

    @property
    def logged_as(self) -> str:
        """Return the request id for its log lines, and for the jobs that it starts."""
        return self.request_id or str(self.id)

    @property
    def target(self) -> uuid.UUID:
        """Return the id of what it works on, or else an id that nothing has."""
        return self.object_id or uuid.UUID(int=0)
