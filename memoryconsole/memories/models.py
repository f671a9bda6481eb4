import uuid
from copy import copy
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pgvector.django import HalfVectorField

from memoryconsole.gate.vocabulary import Kind, SourceType, Topic, Trust
from memoryconsole.lib import limits
from memoryconsole.search.codes import CodeField, signs_field
from memoryconsole.search.terms import LONGEST_TERM
from memoryconsole.tenants.actors import ActorType
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Agent, Key, Member, Scope, Subject
from memoryconsole.text.themes import Theme


class Status(models.TextChoices):
    ACTIVE = "active", _("In use")
    PAUSED = "paused", _("Paused")
    PROPOSED = "proposed", _("Waiting")
    QUARANTINED = "quarantined", _("Held")
    SUPERSEDED = "superseded", _("Replaced")
    EXPIRED = "expired", _("Expired")
    REJECTED = "rejected", _("Rejected")


HELD = (Status.PROPOSED, Status.QUARANTINED)
# What staff review even in a person's own memory.
WATCHED = models.Q(kind=Kind.PROCEDURE) | models.Q(consequential=True)
CORE = models.Q(pinned=True) | models.Q(core__gt=0)
RULED_ON = models.Q(paused_at__isnull=False) | models.Q(has_denials=True)
# Episodes like these fade when nothing recalls them.
SLIGHT = models.Q(importance__lte=0.3) | models.Q(confidence__lt=0.5)
# Raise it, and make a migration, when a memory's terms, slots or `index.describe` would come out
# differently, as with new weights. `reembedding/reindex.py` then rebuilds the older rows.
INDEX_VERSION = 2
OUTDATED = models.Q(index_version__lt=INDEX_VERSION)


class Review(models.TextChoices):
    ACCEPTED = "accepted"
    PROPOSED = "proposed"
    QUARANTINED = "quarantined"
    REJECTED = "rejected"


class Form(models.TextChoices):
    STATEMENT = "statement"
    DOCUMENT = "document"


class Sensitivity(models.TextChoices):
    NORMAL = "normal"
    SENSITIVE = "sensitive"


class Memory(TenantModel):
    scope = models.ForeignKey(Scope, models.CASCADE, related_name="memories", db_index=False)
    form = models.CharField(max_length=16, choices=Form, default=Form.STATEMENT)
    kind = models.CharField(max_length=16, choices=Kind)
    key = models.CharField(max_length=limits.NAME_CHARS, blank=True)

    # For documents.
    path = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    is_json = models.BooleanField(default=False, db_default=False)
    searchable = models.BooleanField(default=True, db_default=True)
    # A write or a renewal sets the expiry this many seconds ahead.
    lifetime = models.FloatField(null=True)

    # The live revision or, while none has been accepted, the one that waits.
    revision = models.OneToOneField("Revision", models.DO_NOTHING, related_name="+")
    # Never paused or expired: those are worked out as a query runs. See `visibility`.
    state = models.CharField(max_length=16, choices=Status)
    paused_at = models.DateTimeField(null=True)
    # The memory whose pause it follows, because it says the same.
    paused_with = models.UUIDField(null=True)
    # Why the person is asked whether to keep it: a reason, or empty.
    asks = models.CharField(max_length=32, blank=True, db_default="")
    # Whether any of its revisions has `denied_at`, so that an index finds those by scope.
    has_denials = models.BooleanField(default=False, db_default=False)
    # The context carries it whatever the turn is about.
    pinned = models.BooleanField(default=False, db_default=False)
    # Deleted, but still here: until an erasure's purge reaches it, or a hold is released.
    hidden_at = models.DateTimeField(null=True)
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="supersedes")

    # Superseded by one that says the same. It is deleted when that one is.
    merged = models.BooleanField(default=False)
    # Whether a consolidation pass has seen its live text.
    consolidated = models.BooleanField(default=False)

    # Who answers for shared memory. A person's own memory is theirs.
    owner = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    trust = models.PositiveSmallIntegerField(choices=Trust)
    sensitivity = models.CharField(max_length=16, choices=Sensitivity, default=Sensitivity.NORMAL)
    confidence = models.FloatField(default=1.0)
    importance = models.FloatField(default=0.5)
    consequential = models.BooleanField(default=False)
    system_of_record = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    allowed_uses = ArrayField(models.CharField(max_length=limits.NAME_CHARS), default=list)
    prohibited_uses = ArrayField(models.CharField(max_length=limits.NAME_CHARS), default=list)

    observed_at = models.DateTimeField()
    # The latest time that a source at least as trusted said it.
    confirmed_at = models.DateTimeField()
    valid_from = models.DateTimeField()
    valid_until = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    review_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    last_recalled_at = models.DateTimeField(null=True)
    last_acted_on_at = models.DateTimeField(null=True)

    # A procedure's rollout. Whoever is outside it may get `fallback`, or a version before that.
    rollout_agents = ArrayField(models.UUIDField(), default=list)  # empty: all
    rollout_percent = models.PositiveSmallIntegerField(default=100)
    fallback = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")

    # Of `revision`'s text, kept here so that comparing and ranking need no join.
    digest = models.CharField(max_length=64)
    length = models.PositiveIntegerField(default=0)
    theme = models.CharField(max_length=16, choices=Theme, default=Theme.OTHER)
    # Its place in the core of every context, the highest first, or 0 for none.
    core = models.PositiveSmallIntegerField(default=0, db_default=0)
    # It claims an entitlement, or a check that was passed.
    claims = models.BooleanField(default=False, db_default=False)
    # A statement's code from `text/matters.py`.
    matter = models.BinaryField(null=True)
    # The database's default is for rows from before this column, in an export too.
    index_version = models.PositiveSmallIntegerField(default=INDEX_VERSION, db_default=1)

    status: str  # from `visibility.with_status`
    # From `queries.in_full`.
    all_sources: list["Source"]
    embedded: bool
    conflict_ids: list[uuid.UUID]
    replaced_ids: list[uuid.UUID]
    held_versions: list[int]
    derived_from: list[uuid.UUID]

    class Meta:
        indexes = [
            # With the tenant, so that a count under row-level security reads the index alone.
            models.Index(
                fields=["scope", "created_at", "id"], include=["tenant"], name="memory_by_time"
            ),
            # For browsing a whole tenant. Led by the tenant, it would tempt every query's plan.
            models.Index(fields=["created_at", "id"], name="memory_by_age"),
            models.Index(fields=["digest", "scope"], name="memory_by_digest"),
            models.Index(
                fields=["tenant", "scope"],
                condition=models.Q(consolidated=False, state=Status.ACTIVE),
                name="memory_to_consolidate",
            ),
            models.Index(
                fields=["tenant", "expires_at"],
                condition=models.Q(expires_at__isnull=False),
                name="memory_by_expiry",
            ),
            models.Index(
                fields=["tenant"], condition=models.Q(hidden_at__isnull=False), name="memory_hidden"
            ),
            models.Index(
                fields=["scope", "key"], condition=~models.Q(key=""), name="memory_by_key"
            ),
            models.Index(fields=["review_at", "id"], name="memory_by_review"),
            models.Index(fields=["scope"], condition=models.Q(state__in=HELD), name="memory_held"),
            models.Index(fields=["scope"], condition=CORE, name="memory_in_core"),
            models.Index(fields=["scope"], condition=RULED_ON, name="memory_ruled_on"),
            models.Index(fields=["scope"], condition=~models.Q(asks=""), name="memory_asking"),
            models.Index(fields=["tenant"], condition=WATCHED, name="memory_watched"),
            models.Index(fields=["tenant", "scope"], condition=OUTDATED, name="memory_outdated"),
            models.Index(
                fields=["tenant"],
                condition=SLIGHT & models.Q(kind=Kind.EPISODE, state=Status.ACTIVE),
                name="memory_may_fade",
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=~models.Q(state__in=[Status.PAUSED, Status.EXPIRED]),
                name="pause_and_expiry_are_not_states",
            ),
            models.UniqueConstraint(
                fields=["scope", "path"],
                condition=models.Q(form=Form.DOCUMENT, hidden_at=None),
                name="one_document_per_path",
            ),
        ]

    # `visibility` annotates this, so that the instance shows the version that its reader is given.
    # Such an instance is for reading, and must not be saved.
    given = property(fset=lambda self, revision_id: setattr(self, "revision_id", revision_id))

    def change(self, **fields: Any) -> None:
        """Set and save these fields alone."""
        fields["updated_at"] = timezone.now()
        for name, value in fields.items():
            setattr(self, name, value)
        Memory.objects.filter(id=self.id).update(**fields)

    @property
    def shown_sources(self) -> list["Source"]:
        """Its sources, with no quote of words that the person has since corrected."""
        shown = [copy(each) for each in self.all_sources]
        for source in shown:
            if self.has_denials and source.version != self.version:
                source.quote = ""
        return shown

    @property
    def in_pilot(self) -> bool:
        limited = bool(self.rollout_agents) or self.rollout_percent < 100
        return limited and self.state == Status.ACTIVE

    @property
    def version(self) -> int:
        return self.revision.number

    @property
    def content(self) -> str:
        return self.revision.content

    @property
    def sort(self) -> str:
        """The label for a page: the kind, or "Document"."""
        return self.get_form_display() if self.path else self.get_kind_display()

    @property
    def source_type(self) -> str:
        return self.revision.source.type

    @property
    def has_expired(self) -> bool:
        return bool(self.expires_at and self.expires_at <= timezone.now())

    @property
    def stale(self) -> bool:
        return bool(self.review_at and self.review_at <= timezone.now())

    @property
    def input_ids(self) -> list[uuid.UUID]:
        """The memories and messages that the live revision was made from."""
        rows = (
            r for r in self.lineage.all() if r.direct and r.source_id == self.revision.source_id
        )
        return sorted({id for r in rows for id in (r.input_memory_id, r.input_message_id) if id})

    @property
    def tier(self) -> int:
        return tier(self.kind, self.scope.name, self.consequential)


def tier(kind: str, scope_name: str, consequential: bool) -> int:
    if consequential:
        return 4
    if scope_name.startswith("thread:"):
        return 0
    return {Kind.PREFERENCE: 1, Kind.PROCEDURE: 3}.get(Kind(kind), 2)


class Source(TenantModel):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="sources")
    # The revision that it vouches for. Null if the gate would not have stored it by itself.
    version = models.PositiveIntegerField(null=True)
    type = models.CharField(max_length=16, choices=SourceType)
    ref = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    # The host in `ref`, or else all of it: what the inbox groups by and what rules match.
    origin = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    quote = models.TextField(blank=True)
    topics = ArrayField(models.CharField(max_length=16), default=list)
    model = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # that generated it
    retracted_at = models.DateTimeField(null=True)
    # It repeated a memory that had no key, and gave it one.
    added_key = models.BooleanField(default=False)
    trust = models.PositiveSmallIntegerField(choices=Trust)
    thread = models.ForeignKey("threads.Thread", models.SET_NULL, null=True, related_name="sources")
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    key = models.ForeignKey(Key, models.SET_NULL, null=True, related_name="+")
    observed_at = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]
        indexes = [
            models.Index(fields=["memory"], condition=~models.Q(topics=[]), name="source_sensitive")
        ]

    @property
    def topic_names(self) -> list[str]:
        return [str(each.label) for each in Topic if each in self.topics]


class Revision(TenantModel):
    """One version of a memory. Its text never changes."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    content = models.TextField()
    metadata = models.JSONField(default=dict)
    source = models.ForeignKey(Source, models.DO_NOTHING, related_name="+")
    kind = models.CharField(max_length=16, choices=Kind)
    digest = models.CharField(max_length=64)
    # The limits on use that came with it. They join the memory's own when it goes live.
    use_limits = models.JSONField(default=dict)
    # The system, and its version, that a procedure was written for.
    system = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    system_version = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    # Shows that an accepted revision in a shared scope is as the application left it.
    seal = models.CharField(max_length=64, blank=True)

    review = models.CharField(max_length=16, choices=Review)
    # Equal for held revisions that a reviewer could not tell apart, and may decide together.
    group = models.CharField(max_length=64, blank=True)
    # The rollout that a procedure's version had when the next was approved.
    rollout_agents = ArrayField(models.UUIDField(), default=list)
    rollout_percent = models.PositiveSmallIntegerField(default=100)
    # Whether an undo or a rollout may use it again: not one for an older system, say.
    reusable = models.BooleanField(default=True)
    asks_person = models.BooleanField(default=False)
    held_until = models.DateTimeField(null=True)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    decision_note = models.TextField(blank=True)
    # When the person called this text wrong: by correcting it, or in answer to a question.
    denied_at = models.DateTimeField(null=True)
    reasons = ArrayField(models.CharField(max_length=32), default=list)
    writer_type = models.CharField(max_length=8, choices=ActorType)
    writer_id = models.UUIDField(null=True)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    restored_from = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["memory", "number"], name="one_revision")]
        indexes = [
            models.Index(
                fields=["tenant", "writer_id"],
                condition=models.Q(review__in=HELD),
                name="held_by_writer",
            ),
            models.Index(
                fields=["digest"],
                condition=models.Q(review=Review.REJECTED),
                name="declined_by_digest",
            ),
            models.Index(
                fields=["tenant", "created_at"],
                condition=models.Q(held_until__isnull=False),
                name="held_by_time",
            ),
        ]

    @property
    def asked_because(self) -> str:
        """The reason for asking the person about it."""
        return self.reasons[-1] if self.review in HELD else self.memory.asks

    @property
    def waiting(self) -> bool:
        return self.review in HELD and bool(self.held_until and self.held_until > timezone.now())


class Lineage(TenantModel):
    """One input of a derived source.

    The inputs of its inputs are copied in too, so that recall sees a paused or expired ancestor
    without a recursive query.
    """

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="lineage")
    source = models.ForeignKey(Source, models.CASCADE, related_name="lineage")
    # Whether the memory's live text rests on this input, with no independent source beside it.
    binding = models.BooleanField(default=False)
    input_memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    input_version = models.PositiveIntegerField(null=True)
    input_message = models.ForeignKey(
        "threads.Message", models.CASCADE, null=True, related_name="+"
    )
    direct = models.BooleanField(default=True)
    rule = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    model = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    prompt_version = models.CharField(max_length=limits.NAME_CHARS, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(input_memory__isnull=True)
                ^ models.Q(input_message__isnull=True),
                name="lineage_has_one_input",
            )
        ]


class Mention(TenantModel):
    """Another subject that a memory is about."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="mentions", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="mentions")
    # The writer named the subject's id. Otherwise a name in the text matched, perhaps by chance.
    declared = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "subject"], name="one_mention")]


class Conflict(TenantModel):
    """Two memories that disagree, held once from each side. The rows go when it is settled."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="conflicts", db_index=False)
    other = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "other"], name="one_conflict")]

    @property
    def sides(self) -> list[Memory]:
        return sorted([self.memory, self.other], key=lambda side: side.confirmed_at)


class Tombstone(TenantModel):
    """A keyed digest of text that was deleted or corrected, so that it does not come back."""

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+")
    memory_id = models.UUIDField()
    digest = models.CharField(max_length=64, db_index=True)
    # "Don't learn this again": refuse new statements too, and not only old material.
    blocks = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["scope"], condition=models.Q(blocks=True), name="blocks")]


class Rule(TenantModel):
    """A reviewer's decision, made standing: on one text from an origin, or on a whole origin."""

    source_type = models.CharField(max_length=16, choices=SourceType)
    origin = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    digest = models.CharField(max_length=64, blank=True)  # keyed; empty for any text
    releases = models.BooleanField()
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "source_type", "origin", "digest"], name="one_rule"
            ),
            models.CheckConstraint(
                condition=models.Q(releases=False) | ~models.Q(digest=""), name="release_one_text"
            ),
        ]


class Alert(TenantModel):
    """Something about a shared scope that staff should look at."""

    class Type(models.TextChoices):
        NEW_WRITER = "new_writer", _("An agent wrote here for the first time")
        REFUSED_WRITER = "refused_writer", _("An agent that may not write here tried to")
        TAMPERED = "tampered", _("A memory was changed outside the application")

    scope = models.ForeignKey(Scope, models.CASCADE, related_name="+", db_index=False)
    type = models.CharField(max_length=16, choices=Type)
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    memory = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["scope", "type", "agent", "memory"], nulls_distinct=False, name="one_alert"
            )
        ]


class Term(TenantModel):
    """The keyword index. A b-tree, because PostgreSQL skips GIN under row-level security."""

    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="terms")
    scope = models.ForeignKey(
        Scope, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    term = models.CharField(max_length=LONGEST_TERM)
    frequency = models.PositiveIntegerField()
    length = models.PositiveIntegerField()  # the memory's, so that scoring needs no join

    class Meta:
        indexes = [
            models.Index(
                fields=["scope", "term"],
                include=["tenant", "memory", "frequency", "length"],
                name="term_in_scope",
            )
        ]


class Embedding(TenantModel):
    """A memory's vector. No HNSW index: once filtered, it is slower than a scan of one scope."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="embedding", db_index=False)
    # A long document has a row for each of its passages. Any other memory has one row.
    passage = models.SmallIntegerField(default=0, db_default=0)
    scope = models.ForeignKey(
        Scope, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    model = models.CharField(max_length=limits.NAME_CHARS)
    vector = HalfVectorField()
    code = CodeField()
    signs = signs_field()

    class Meta:
        indexes = [
            models.Index(
                fields=["scope"], include=["tenant", "model", "memory", "signs"], name="scope_signs"
            )
        ]
        constraints = [models.UniqueConstraint(fields=["memory", "passage"], name="memory_passage")]
