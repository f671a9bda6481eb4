import json
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import limits
from memoryconsole.privacy.models import Erasure
from memoryconsole.tenants.isolation import TenantModel

FORMAT = 1


class Topic(models.TextChoices):
    HELD = "held", _("Held writes")
    DECISIONS = "decisions", _("Decisions")
    CORRECTIONS = "corrections", _("Corrections")
    DELETIONS = "deletions", _("Deletions")
    ERASURES = "erasures", _("Erasures")
    REQUESTS = "requests", _("Privacy requests")


class Endpoint(TenantModel):
    name = models.CharField(max_length=limits.NAME_CHARS)
    url = models.CharField(max_length=limits.REFERENCE_CHARS)
    topics = ArrayField(models.CharField(max_length=16, choices=Topic))
    # While it is off, its deliveries wait.
    enabled = models.BooleanField(default=True)
    # Both are encrypted. The old one signs too, for a while after a rotation.
    secret = models.TextField()
    old_secret = models.TextField(blank=True)
    old_secret_until = models.DateTimeField(null=True)
    # Nothing is sent before either: a worker is sending to it, or it asked for a pause.
    busy_until = models.DateTimeField(default=timezone.now)
    paused_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def topic_labels(self) -> list[str]:
        return [str(topic.label) for topic in Topic if topic in self.topics]

    @property
    def free_at(self) -> datetime:
        return max(self.busy_until, self.paused_until or self.busy_until)

    @property
    def is_paused(self) -> bool:
        return bool(self.enabled and self.paused_until and self.paused_until > timezone.now())

    @property
    def is_rotating(self) -> bool:
        return bool(self.old_secret_until and self.old_secret_until > timezone.now())


class Delivery(TenantModel):
    """One event for one endpoint."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        DELIVERED = "delivered", _("Delivered")
        FAILED = "failed", _("Failed")

    # No constraint, or removing an endpoint could fail a change that is announcing itself.
    endpoint = models.ForeignKey(
        Endpoint, models.CASCADE, related_name="deliveries", db_constraint=False, db_index=False
    )
    type = models.CharField(max_length=32)
    data = models.JSONField(encoder=DjangoJSONEncoder)
    # The erasure that its endpoint confirms by accepting it.
    confirms = models.UUIDField(null=True)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    # Since it was made, or last sent again by an admin.
    failures = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    # The latest, oldest first: see `sending.Attempt`.
    attempts = models.JSONField(default=list, encoder=DjangoJSONEncoder)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["endpoint", "created_at"], name="delivery_by_time"),
            models.Index(fields=["endpoint", "state", "due_at"], name="delivery_by_turn"),
            models.Index(
                fields=["confirms"],
                condition=models.Q(confirms__isnull=False),
                name="delivery_by_erasure",
            ),
        ]

    @property
    def is_failing(self) -> bool:
        """Whether it has failed, and will be tried again."""
        return self.state == self.State.WAITING and self.failures > 0

    @property
    def payload(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "type": self.type,
            "timestamp": f"{self.created_at.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
            "tenant": str(self.tenant_id),
            "data": self.data,
        }

    @property
    def body(self) -> str:
        return json.dumps(self.payload, separators=(",", ":"))

    @property
    def history(self) -> list[dict[str, Any]]:
        """Its attempts, newest first."""
        return [each | {"at": datetime.fromisoformat(each["at"])} for each in self.attempts[::-1]]


class Confirmation(TenantModel):
    """An endpoint's answer to an erasure. It outlasts the log, and the endpoint too."""

    class State(models.TextChoices):
        CONFIRMED = "confirmed", _("Confirmed")
        WAITING = "waiting", _("It has not accepted this yet, and is still being tried.")
        FAILED = "failed", _("Every attempt failed. An admin can send it again.")
        DISABLED = "disabled", _("The endpoint is disabled. It is told once an admin enables it.")
        REMOVED = "removed", _("The endpoint was removed first. Tell whoever keeps that copy.")

    erasure = models.ForeignKey(
        Erasure, models.CASCADE, related_name="confirmations", db_index=False
    )
    endpoint_id = models.UUIDField()
    name = models.CharField(max_length=limits.NAME_CHARS)
    confirmed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["erasure", "endpoint_id"], name="one_confirmation")
        ]

    @cached_property
    def state(self) -> State:
        if self.confirmed_at:
            return self.State.CONFIRMED
        endpoint = Endpoint.objects.filter(id=self.endpoint_id).first()
        if endpoint is None:
            return self.State.REMOVED
        if not endpoint.enabled:
            return self.State.DISABLED
        failed = endpoint.deliveries.filter(confirms=self.erasure_id, state=Delivery.State.FAILED)
        return self.State.FAILED if failed.exists() else self.State.WAITING
