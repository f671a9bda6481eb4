"""The people that data is about, and what limits the use of their data."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib import limits
from memoryconsole.tenants.isolation import TenantModel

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
    # The one that they chose, or else the one that their page was last shown in.
    language = models.CharField(max_length=16, blank=True, default="", db_default="")
    chose_language = models.BooleanField(default=False, db_default=False)
    # Only an import's preview names them, so they are not counted or listed yet.
    in_preview = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "external_id"], name="one_subject_per_id")
        ]
        indexes = [
            models.Index(
                fields=["id"], condition=models.Q(fenced_at__isnull=False), name="subject_fenced"
            )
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
