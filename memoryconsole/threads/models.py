import uuid
from collections.abc import Mapping
from typing import Any

from django.db import models
from django.utils import timezone
from pgvector.django import HalfVectorField

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.lib import limits
from memoryconsole.search.codes import CodeField, signs_field
from memoryconsole.search.terms import LONGEST_TERM
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Agent, Key, Subject
from memoryconsole.text.blanks import ALL, UNUSED, among, blanked
from memoryconsole.threads import arguments, attachments

# Raise it, and make a migration, when a message's terms, length or traits would come out
# differently. `reembedding/reindex.py` then rebuilds the older rows.
INDEX_VERSION = 2
OUTDATED = models.Q(searchable=True, index_version__lt=INDEX_VERSION)
BLANKED = ~models.Q(blanks=[])


class Role(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"
    DEVELOPER = "developer"
    TOOL = "tool"
    # An item of a type that is kept but not understood.
    OTHER = "other"


class Progress(models.IntegerChoices):
    """How far extraction, or summarising, has got with a message."""

    WAITING = 0
    BY_RULES = 1  # a model is still owed it
    DONE = 2


class Thread(TenantModel):
    """One conversation. Its id is the caller's own, and is separate for each subject."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="threads", db_index=False)
    external_id = models.CharField(max_length=limits.NAME_CHARS)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    incognito = models.BooleanField(default=False)
    # For a fork or a handoff: where it came from, and the last position that it took.
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    parent_position = models.PositiveIntegerField(null=True)

    # The last position and turn, and the size of it all. Kept here so that nothing need count.
    length = models.PositiveIntegerField(default=0)
    turns = models.PositiveIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)
    # Whether untrusted content has entered it.
    untrusted = models.BooleanField(default=False)
    # Messages before this position have been cut from a context, and so need summarising.
    cut_before = models.PositiveIntegerField(default=0)

    state = models.JSONField(default=dict)
    state_version = models.PositiveIntegerField(default=0)

    last_message_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    # It was closed with nothing noted, and a job has yet to offer its summary to memory.
    owes_outcome = models.BooleanField(default=False)
    # Seconds from its last change to `expires_at`. With none, the tenant's retention applies.
    lifetime = models.PositiveIntegerField(null=True)
    expires_at = models.DateTimeField(null=True)
    # Deleted, but still here: until an erasure's purge reaches it, or a hold is released.
    hidden_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "external_id", "hidden_at"],
                nulls_distinct=False,
                name="one_thread_per_id",
            )
        ]
        indexes = [models.Index(fields=["tenant", "created_at"], name="thread_by_time")]


class Message(TenantModel):
    """One item of a thread: a message, a tool call, its result, or anything else."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="messages", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="messages")
    position = models.PositiveIntegerField()
    # A message of the person's, and all up to their next. Opening instructions are turn 0.
    turn = models.PositiveIntegerField(default=1)
    role = models.CharField(max_length=16, choices=Role)
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    content = models.TextField()
    # As a model's API has it, if it came that way. `content` is then the text in it.
    item = models.JSONField(null=True)
    metadata = models.JSONField(default=dict)
    tokens = models.PositiveIntegerField(default=0)
    trust = models.PositiveSmallIntegerField(choices=Trust)
    # Who appended it. What is extracted from it is that key's write.
    key = models.ForeignKey(Key, models.SET_NULL, null=True, related_name="+")
    # The same for a message and its copies in forks and handoffs, whichever of them are left.
    root = models.UUIDField(default=uuid.uuid4, db_index=True)
    # No copy, and said while learning was on. Nothing else is ever learned from.
    teaches = models.BooleanField(default=False)

    # In the search index, with this many terms.
    searchable = models.BooleanField(default=False)
    length = models.PositiveIntegerField(default=0)
    traits = models.PositiveSmallIntegerField(default=0)  # `search.traits`
    # The database's default is for rows from before this column, in an export too.
    index_version = models.PositiveSmallIntegerField(default=INDEX_VERSION, db_default=1)
    # All of it stays in its thread and nowhere else.
    withdrawn = models.BooleanField(default=False)
    # Single sentences that are withheld (`text/blanks.py`), and whether `sifting` has looked.
    blanks = models.JSONField(default=list, db_default=[])
    sifted = models.BooleanField(default=False, db_default=False)
    learned = models.PositiveSmallIntegerField(choices=Progress, default=Progress.DONE)
    summarised = models.PositiveSmallIntegerField(choices=Progress, default=Progress.WAITING)

    at = models.DateTimeField()
    # Of `at`, as it was sent. It decides which day "yesterday" was.
    offset_minutes = models.SmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    # Its attachments by mark, if it is new or `queries.load_files` has read them.
    files: Mapping[str, str] = {}

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "position"], name="one_position")]
        indexes = [
            models.Index(
                fields=["thread", "position"],
                condition=models.Q(learned__lt=Progress.DONE),
                name="message_to_learn",
            ),
            models.Index(
                fields=["subject", "tenant"],
                condition=models.Q(searchable=True),
                name="message_to_search",
            ),
            models.Index(fields=["subject", "thread"], condition=BLANKED, name="message_blanked"),
            models.Index(fields=["tenant", "subject"], condition=OUTDATED, name="message_outdated"),
        ]

    @property
    def with_arguments(self) -> str:
        """Its content, and then the texts that it gives to tools. Blanks count along this."""
        return "\n".join([self.content, *arguments.texts(self.item)])

    @property
    def indexed_text(self) -> str:
        return blanked(self.content, self.blanks, marked=False)

    @property
    def usable_text(self) -> str:
        """What may be learned from it and summarised."""
        return blanked(self.content, self.blanks, UNUSED, marked=False)

    @property
    def withheld_sentences(self) -> list[str]:
        found = (self.with_arguments[e["start"] : e["end"]] for e in among(self.blanks, ALL))
        return list(dict.fromkeys(found))

    @property
    def body(self) -> dict[str, Any]:
        """The message as it is sent to a model, but with marks in place of its attachments."""
        named = {"name": self.name} if self.name else {}
        return self.item or {"role": self.role, "content": self.content, **named}

    @property
    def body_with_files(self) -> Any:
        return attachments.filled(self.body, self.files)


class Attachment(TenantModel):
    """An image or a file that came in a message. Nothing searches it or learns from it."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="attachments")
    # What stands in its place in the message's item.
    mark = models.CharField(max_length=limits.NAME_CHARS)
    # As it was sent: base64, or a data URL.
    data = models.TextField()


class MessageTerm(TenantModel):
    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    message = models.ForeignKey(Message, models.CASCADE, related_name="terms")
    subject = models.ForeignKey(
        Subject, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    term = models.CharField(max_length=LONGEST_TERM)
    frequency = models.PositiveIntegerField()
    length = models.PositiveIntegerField()

    class Meta:
        indexes = [
            models.Index(
                fields=["subject", "term"],
                include=["tenant", "message", "frequency", "length"],
                name="term_of_subject",
            )
        ]


class MessageEmbedding(TenantModel):
    message = models.ForeignKey(Message, models.CASCADE, related_name="embedding", db_index=False)
    # A long message has a row for each of its passages.
    passage = models.PositiveSmallIntegerField(default=0, db_default=0)
    subject = models.ForeignKey(
        Subject, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    model = models.CharField(max_length=limits.NAME_CHARS)
    vector = HalfVectorField()
    code = CodeField()
    signs = signs_field()

    class Meta:
        indexes = [
            models.Index(
                fields=["subject"],
                include=["tenant", "model", "message", "signs"],
                name="subject_signs",
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["message", "passage"], name="message_passage")
        ]


class SummaryLine(TenantModel):
    """One line of a summary. It rests on one message, so it can go without a rewrite."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="lines", db_index=False)
    message = models.ForeignKey(Message, models.CASCADE, related_name="lines")
    # The message's, or 0 for a line that a handoff brought from another thread.
    position = models.PositiveIntegerField()
    section = models.CharField(max_length=32)
    text = models.TextField()
    weight = models.FloatField()
    trust = models.PositiveSmallIntegerField(choices=Trust)
    model = models.CharField(max_length=limits.NAME_CHARS, blank=True)  # empty: extractive

    class Meta:
        indexes = [models.Index(fields=["thread", "-weight", "-position"], name="line_by_weight")]


class Build(TenantModel):
    """The size of one context that was built, for the thread's chart."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="builds", db_index=False)
    turn = models.PositiveIntegerField()
    budget = models.PositiveIntegerField()
    tokens = models.JSONField()  # by component
    saved = models.PositiveBigIntegerField()
    trimmed_turns = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["thread", "turn"], name="build_by_turn")]
