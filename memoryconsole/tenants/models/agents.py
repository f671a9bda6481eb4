"""Agents, their keys, and the sign-in links that keys make."""

import hashlib

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import limits
from memoryconsole.tenants import ids
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models.logins import Member
from memoryconsole.tenants.models.people import Subject


class Permission(models.TextChoices):
    READ = "read"
    WRITE = "write"
    LINK = "link"
    PRIVACY = "privacy"


class LegalBasis(models.TextChoices):
    CONSENT = "consent", _("Consent")
    CONTRACT = "contract", _("A contract with the person")
    LEGAL_OBLIGATION = "legal_obligation", _("A legal obligation")
    VITAL_INTERESTS = "vital_interests", _("Someone’s vital interests")
    PUBLIC_TASK = "public_task", _("A task in the public interest")
    LEGITIMATE_INTERESTS = "legitimate_interests", _("Legitimate interests")


class Agent(TenantModel):
    class Mode(models.TextChoices):
        ON = "on", _("On")
        LEARN_ONLY = "learn_only", _("Learn only")
        OFF = "off", _("Off")

    name = models.CharField(max_length=100)
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.ON)
    # The share of subjects that `mode` applies to. For the others, memory is off.
    percent = models.PositiveSmallIntegerField(default=100)
    # What a person is told about it. Where one is empty, the tenant's own setting holds.
    purposes = models.TextField(blank=True)
    legal_basis = models.CharField(max_length=32, choices=LegalBasis, blank=True)
    location = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    # Whose model it sends recalled memory to.
    provider = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_agent_name")]

    @property
    def scope_name(self) -> str:
        return f"agent:{self.name}"

    def learns(self, subject: str) -> bool:
        """Whether it learns about this subject. Raising `percent` only ever adds people."""
        lot = f"{ids.lasting(self.id)}:{subject}"
        draw = int(hashlib.sha256(lot.encode()).hexdigest()[:8], 16) % 100
        return self.mode != self.Mode.OFF and (not subject or draw < self.percent)

    def recalls(self, subject: str) -> bool:
        return self.mode == self.Mode.ON and self.learns(subject)


class AgentSwitch(TenantModel):
    """A person's switches for one agent. They can only narrow the person's overall switches."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="switches", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    may_learn = models.BooleanField(default=True)
    may_use = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subject", "agent"], name="one_switch_per_agent")
        ]


class Key(TenantModel):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")
    digest = models.CharField(max_length=64)
    hint = models.CharField(max_length=4)
    permissions = ArrayField(models.CharField(max_length=16, choices=Permission))
    # CASCADE and never SET_NULL: a key that lost its subject would reach everyone.
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="keys")
    # It reaches no person at all, but only the shared scopes that it names.
    shared_only = models.BooleanField(default=False, db_default=False)
    scopes = ArrayField(models.CharField(max_length=limits.NAME_CHARS), default=list)
    source_types = ArrayField(models.CharField(max_length=16), default=list)  # empty: any
    # Whether a model's write waits for the person's yes, when the host names no thread for it.
    asks_person = models.BooleanField(default=False)
    # Made by its subject, under this label, for their own assistant. It reaches only the tools.
    personal = models.BooleanField(default=False)
    label = models.CharField(max_length=100, blank=True)
    # The person's switches for a personal key, since those keys all share one agent.
    may_learn = models.BooleanField(default=True, db_default=True)
    may_use = models.BooleanField(default=True, db_default=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    rotated_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "digest"], name="one_key_digest"),
            models.CheckConstraint(
                condition=models.Q(shared_only=False)
                | models.Q(subject=None, permissions__contained_by=["read", "write"]),
                name="shared_only_key_has_no_person",
            ),
        ]

    @property
    def is_live(self) -> bool:
        return not self.revoked_at and not (self.expires_at and self.expires_at <= timezone.now())

    def is_switched_off(self, permission: Permission) -> bool:
        switches = {Permission.READ: self.may_use, Permission.WRITE: self.may_learn}
        return not switches.get(permission, True)


class Link(TenantModel):
    """A one-time sign-in: to a subject's page (a console link), or as a member."""

    digest = models.CharField(max_length=64)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="links")
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    key = models.ForeignKey(Key, models.CASCADE, null=True, related_name="+")
    return_url = models.URLField(max_length=limits.REFERENCE_CHARS, blank=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "digest"], name="one_link_digest"),
            models.CheckConstraint(
                condition=models.Q(subject__isnull=True) ^ models.Q(member__isnull=True),
                name="link_is_for_subject_or_member",
            ),
        ]
