"""Logins, their roles in a tenant, and their sessions."""

import uuid
from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import limits
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models.people import Subject
from memoryconsole.tenants.models.tenant import Tenant


class Role(models.TextChoices):
    REVIEWER = "reviewer", _("Reviewer")
    ADMIN = "admin", _("Admin")
    PRIVACY_OFFICER = "privacy_officer", _("Privacy officer")


REVIEWERS = (Role.REVIEWER, Role.ADMIN)


class User(AbstractBaseUser):
    """A login. What it may do in a tenant is on its Member."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(_("email address"), unique=True)
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    is_active = models.BooleanField(default=True)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"


# Staff who are removed keep their row, so that what they decided keeps its name.
REMOVED = models.Q(roles=[], subject=None)


class Member(models.Model):
    """A login's roles in a tenant. Outside row-level security, so that it can find its tenants."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    roles = ArrayField(models.CharField(max_length=32, choices=Role), default=list, blank=True)
    subject = models.OneToOneField(Subject, models.SET_NULL, null=True, blank=True)
    digest_sent_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_membership")]

    @property
    def label(self) -> str:
        return self.user.name or self.user.email

    @property
    def role_labels(self) -> list[str]:
        return [str(Role(role).label) for role in self.roles]


class Invitation(TenantModel):
    digest = models.CharField(max_length=64)
    email = models.EmailField()
    roles = ArrayField(models.CharField(max_length=32, choices=Role), default=list, blank=True)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    invited_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "email"], name="one_invitation")]

    @property
    def is_reset(self) -> bool:
        """Whether it only lets a member whose sign-in was reset back in."""
        return not self.roles and not self.subject_id

    @property
    def role_labels(self) -> list[str]:
        return [str(Role(role).label) for role in self.roles]


class StatedReason(TenantModel):
    """Why a member opened what they did, between these two times."""

    class Purpose(models.TextChoices):
        SUPPORT = "support", _("The person asked for help")
        REVIEW = "review", _("Reviewing held or conflicting memory")
        PRIVACY_REQUEST = "privacy_request", _("Answering a privacy request")
        INCIDENT = "incident", _("Looking into an incident")
        QUALITY = "quality", _("Checking learning or recall")
        OTHER = "other", _("Something else")

    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    purpose = models.CharField(max_length=24, choices=Purpose)
    note = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    ends_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["tenant", "ends_at"], name="reason_by_end")]


class Session(AbstractBaseSession):
    """A session and its owner. With no constraints, so that saving never fails after an erasure."""

    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+", db_constraint=False)
    subject_id = models.UUIDField(null=True, db_index=True)
