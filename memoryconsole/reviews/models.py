from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.lib import limits
from memoryconsole.memories.models import Revision
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Agent, Key, Member, PolicyVersion, Subject


class Comment(TenantModel):
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="comments")
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]


class Evidence(TenantModel):
    """One run of the team's own tests against one version of a procedure."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="evidence")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+")
    # With no agent, a member entered it by hand.
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    ref = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    cases = models.JSONField()  # [{name, type, passed}]
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]

    @property
    def sufficient(self) -> bool:
        types = {case["type"] for case in self.cases}
        return types == {"representative", "adversarial"} and all(c["passed"] for c in self.cases)


class SystemVersion(TenantModel):
    """The version that a system is now at, as last reported."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    version = models.CharField(max_length=limits.NAME_CHARS)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_system")]


class Operation(TenantModel):
    """Work over many memories that a job does in steps, with its progress."""

    class Type(models.TextChoices):
        RETRACT = "retract", _("Retraction")
        ROLL_BACK = "roll_back", _("Rollback of a scope")
        PREVIEW_POLICY = "preview_policy", _("Policy preview")
        APPLY_POLICY = "apply_policy", _("Policy applied to stored memory")

    type = models.CharField(max_length=16, choices=Type)
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    policy = models.ForeignKey(PolicyVersion, models.CASCADE, null=True, related_name="operations")

    # Which writes an incident covers. Each that is set narrows it.
    source_type = models.CharField(max_length=16, choices=SourceType, blank=True)
    ref = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    key = models.ForeignKey(Key, models.CASCADE, null=True, blank=True, related_name="+")
    model = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    scope = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    since = models.DateTimeField(null=True, blank=True)
    until = models.DateTimeField(null=True, blank=True)

    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    # With `since`, the last memory that a policy was tried on.
    cursor = models.UUIDField(null=True)
    # Effect, to its count and the ids of a few examples.
    effects = models.JSONField(default=dict)
    # What the preview showed, until a second trial has found that applying would do the same.
    expected = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
