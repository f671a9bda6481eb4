import hashlib
import uuid
from functools import cached_property
from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.contrib.sessions.base_session import AbstractBaseSession
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import ids
from memoryconsole.tenants.isolation import TenantModel


class Role(models.TextChoices):
    REVIEWER = "reviewer", _("Reviewer")
    ADMIN = "admin", _("Admin")
    PRIVACY_OFFICER = "privacy_officer", _("Privacy officer")


REVIEWERS = (Role.REVIEWER, Role.ADMIN)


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


def validate(instance: models.Model) -> None:
    """Raise `Invalid` for the first fault that the model's own validation finds."""
    try:
        instance.full_clean()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Invalid(messages[0], field=field) from None


class Tenant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    slug = models.SlugField(unique=True, max_length=63)
    name = models.CharField(max_length=limits.NAME_CHARS)
    return_url = models.URLField(max_length=limits.REFERENCE_CHARS, blank=True)
    logo_type = models.CharField(max_length=32, blank=True)
    # Whether any subject has a FormerId. It spares every other tenant's requests the lookup.
    has_merged = models.BooleanField(default=False)
    # Whether people may make keys for assistants of their own.
    personal_keys = models.BooleanField(default=False)
    # Whether it has an endpoint. It spares every other tenant's changes the lookup.
    has_webhooks = models.BooleanField(default=False)
    # Whether staff must say why, before they open anything about a person.
    requires_reason = models.BooleanField(default=False)
    # Set by an import, so that its keyed digests go on matching. See tokens.tenant_key.
    key_offset = models.CharField(max_length=64, blank=True)
    # Set when its erasure starts. From then on no key, link or login gets in.
    fenced_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def locked(self) -> "Tenant":
        """Lock the row until the transaction ends, and return a fresh copy."""
        return Tenant.objects.select_for_update(no_key=True).get(id=self.id)


class Logo(TenantModel):
    """A tenant's logo, kept apart from Tenant, which every request loads."""

    image = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_logo_per_tenant")]


class User(AbstractBaseUser):
    """A login. What it may do in a tenant is on its Member."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(_("email address"), unique=True)
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    is_active = models.BooleanField(default=True)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"


# Each stops all learning and use of a subject's data, whatever their switches say.
STOPS = ("restricted_at", "objected_at", "fenced_at")


class Subject(TenantModel):
    external_id = models.CharField(max_length=limits.NAME_CHARS)
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    emails = ArrayField(models.EmailField(), default=list, blank=True)
    aliases = ArrayField(models.CharField(max_length=limits.NAME_CHARS), default=list, blank=True)
    third_party = models.BooleanField(default=False)
    may_learn = models.BooleanField(default=True)
    may_use = models.BooleanField(default=True)
    may_search = models.BooleanField(default=True)  # their past conversations
    # The sensitive topics that they have opted in to. Consent holds the record of each choice.
    topics = ArrayField(models.CharField(max_length=16), default=list, blank=True)
    restricted_at = models.DateTimeField(null=True, blank=True)
    objected_at = models.DateTimeField(null=True, blank=True)
    # Set when their erasure starts. From then on nothing of theirs is shown or changed.
    fenced_at = models.DateTimeField(null=True, blank=True)
    # For someone who came back after an erasure: material from before it is refused.
    erased_at = models.DateTimeField(null=True, blank=True)
    # The internal ids of subjects merged into this one. Audit rows and tombstones still use them.
    merged_ids = ArrayField(models.UUIDField(), default=list, blank=True)
    # When they last looked at their own page, so that it can mark what is new.
    visited_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_subject_per_id")
        ]

    @property
    def label(self) -> str:
        return self.name or self.external_id

    @property
    def hold(self) -> "Hold | None":
        return self.holds.filter(released_at=None).first()

    @property
    def all_ids(self) -> list[uuid.UUID]:
        return [self.id, *self.merged_ids]

    @property
    def is_stopped(self) -> bool:
        return any(getattr(self, each) for each in STOPS)


class FormerId(TenantModel):
    """The id of a subject that was merged into this one. Requests may go on using it."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="former_ids")
    external_id = models.CharField(max_length=limits.NAME_CHARS)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_former_id")
        ]


class Fence(TenantModel):
    """All that is left of an erased subject: a keyed digest of their id."""

    digest = models.CharField(max_length=64)
    objected = models.BooleanField(default=False)
    # Null for an objection from someone who was never stored.
    erasure_id = models.UUIDField(null=True, db_index=True)
    erased_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "digest"], name="one_fence")]


class Hold(TenantModel):
    """A legal reason to keep a person's records. What is deleted meanwhile is hidden instead."""

    class Ground(models.TextChoices):
        LEGAL_CLAIMS = "legal_claims", _("To establish, exercise or defend legal claims")
        LEGAL_OBLIGATION = "legal_obligation", _("To meet a legal obligation or a public task")
        PUBLIC_HEALTH = "public_health", _("For public health")
        ARCHIVING = "archiving", _("For archiving, research or statistics in the public interest")
        EXPRESSION = "expression", _("For freedom of expression and information")

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="holds")
    ground = models.CharField(max_length=24, choices=Ground)
    keeps_memories = models.BooleanField(default=True)
    keeps_threads = models.BooleanField(default=True)
    note = models.TextField(blank=True)
    review_on = models.DateField()
    created_at = models.DateTimeField(default=timezone.now)
    released_at = models.DateTimeField(null=True)


class Consent(TenantModel):
    """One opt-in or withdrawal, with the words that the person was shown."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="consents")
    topic = models.CharField(max_length=16)
    given = models.BooleanField()
    wording = models.TextField()
    actor_type = models.CharField(max_length=8)
    created_at = models.DateTimeField(default=timezone.now)


class Name(TenantModel):
    """A subject's name, alias or email, folded. A table, so that a b-tree can find it."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="names")
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["tenant", "text"], name="name_by_text")]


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


class Learning(TenantModel):
    """A tenant's settings for background work. One that has saved none has these defaults."""

    extracts = models.BooleanField(default=True)
    consolidates = models.BooleanField(default=True)
    # Whether conversations may be sent to the operator's language model.
    uses_model = models.BooleanField(default=False)
    # Sections, each with a key, a heading and guidance. Empty for the usual ones.
    summary_template = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_learning")]

    @classmethod
    def current(cls) -> "Learning":
        return cls.objects.first() or cls()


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


class Scope(TenantModel):
    """Where a memory lives: a subject, a subject narrowed by a name, or a name alone (shared)."""

    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="scopes")
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    # For shared scopes.
    owner = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # Whether an agent with no Grant may only read, or is kept out. See grants.py.
    read_only = models.BooleanField(default=False)
    restricted = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "name", "subject"], nulls_distinct=False, name="one_scope"
            ),
            models.CheckConstraint(
                condition=models.Q(subject__isnull=False) | ~models.Q(name=""),
                name="scope_has_subject_or_name",
            ),
        ]

    @property
    def wildcard_name(self) -> str:
        return f"{self.name.partition(':')[0]}:*"

    @property
    def is_wildcard(self) -> bool:
        return self.name == self.wildcard_name

    @cached_property
    def wildcard(self) -> "Scope | None":
        """The shared scope, such as `team:*`, whose settings also hold for this one."""
        if self.subject_id or self.is_wildcard:
            return None
        return Scope.objects.filter(subject=None, name=self.wildcard_name).first()

    @cached_property
    def grants_by_agent(self) -> "dict[uuid.UUID, Grant]":
        return {grant.agent_id: grant for grant in self.grants.all()}


class Grant(TenantModel):
    """One agent's access to a shared scope, in place of what the scope allows the others."""

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="grants", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    may_read = models.BooleanField(default=True, db_default=True)
    may_write = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope", "agent"], name="one_grant")]


class PolicyVersion(TenantModel):
    """An immutable version of the tenant's policy. The latest published one is in force."""

    number = models.PositiveIntegerField()
    rules = models.JSONField()
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "number"], name="one_policy")]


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
