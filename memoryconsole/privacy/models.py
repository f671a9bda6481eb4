import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate.vocabulary import SourceType
from memoryconsole.lib import limits
from memoryconsole.tenants.ids import lasting
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Agent, Key, LegalBasis, Member, Subject


class Regime(models.TextChoices):
    EU = "eu", _("EU (GDPR)")
    UK = "uk", _("United Kingdom")
    CALIFORNIA = "california", _("California")


class PrivacySettings(TenantModel):
    """A tenant's privacy settings. `current` gives the defaults if none are saved."""

    # What a person is told under Article 15. An agent's own settings add to these.
    controller = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    contact = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    purposes = models.TextField(blank=True)
    legal_basis = models.CharField(max_length=32, choices=LegalBasis, blank=True)
    location = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    safeguards = models.TextField(blank=True)
    authority = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    # Others who get copies, besides the agents and their model providers.
    recipients = ArrayField(
        models.CharField(max_length=limits.NAME_CHARS), default=list, blank=True
    )

    # Whether anyone can make a request on a page that needs no sign-in.
    public_form = models.BooleanField(default=False, db_default=False)

    # The legal clock.
    regime = models.CharField(max_length=16, choices=Regime, default=Regime.EU)
    time_zone = models.CharField(max_length=64, default="UTC")
    holidays = ArrayField(models.DateField(), default=list, blank=True)

    # Retention, in days. Null means no limit; for backups, that it is not known.
    backup_days = models.PositiveIntegerField(null=True, blank=True)
    grace_days = models.PositiveIntegerField(default=30)
    disuse_days = models.PositiveIntegerField(null=True, blank=True)
    thread_days = models.PositiveIntegerField(null=True, blank=True, default=365)
    revision_days = models.PositiveIntegerField(null=True, blank=True)
    recall_log_days = models.PositiveIntegerField(null=True, blank=True, default=365)
    audit_days = models.PositiveIntegerField(null=True, blank=True, default=1095)
    request_days = models.PositiveIntegerField(null=True, blank=True, default=1095)
    # When the retention sweep last found nothing more to do.
    swept_at = models.DateTimeField(null=True, blank=True)
    reminded_on = models.DateField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_privacy_settings")]

    @classmethod
    def current(cls) -> "PrivacySettings":
        return cls.objects.first() or cls()


class Request(TenantModel):
    """The case record. It outlives an erasure, so all that is personal is in other tables."""

    class Right(models.TextChoices):
        ACCESS = "access", _("Access")
        PORTABILITY = "portability", _("Portability")
        RECTIFICATION = "rectification", _("Rectification")
        ERASURE = "erasure", _("Erasure")
        RESTRICTION = "restriction", _("Restriction")
        OBJECTION = "objection", _("Objection")
        COMPLAINT = "complaint", _("Complaint")

    COPIES = (Right.ACCESS, Right.PORTABILITY)
    STOPS = (Right.RESTRICTION, Right.OBJECTION)

    class Channel(models.TextChoices):
        PAGE = "page", _("The person’s page")
        API = "api", _("The API")
        HAND = "hand", _("Entered by hand")
        FORM = "form", _("The public form")

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        ANSWERED = "answered", _("Answered")
        REFUSED = "refused", _("Refused")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    class Identity(models.TextChoices):
        SIGNED_IN = "signed_in", _("They were signed in")
        HOST = "host", _("The application vouched for them")
        KNOWN_CONTACT = "known_contact", _("They answered at an address or number on file")
        DOCUMENT = "document", _("A document was seen, and no copy kept")
        IN_PERSON = "in_person", _("They are known in person")

    class Refusal(models.TextChoices):
        IDENTITY = "identity", _("Their identity could not be confirmed")
        UNFOUNDED = "unfounded", _("The request is manifestly unfounded")
        EXCESSIVE = "excessive", _("The request is excessive")
        EXCEPTION = "exception", _("An exception in the law applies")

    right = models.CharField(max_length=16, choices=Right)
    channel = models.CharField(max_length=8, choices=Channel)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    # Not a foreign key. Null until the request is matched to a subject.
    subject_id = models.UUIDField(null=True, db_index=True)
    assignee = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    identity = models.CharField(max_length=16, choices=Identity, blank=True)
    refusal = models.CharField(max_length=16, choices=Refusal, blank=True)
    # For a complaint: the request on whose status page it was made.
    about = models.ForeignKey("self", models.SET_NULL, null=True, related_name="complaints")
    # Part of the status link. It rises when that link has gone to a wrong address.
    link_number = models.PositiveIntegerField(default=0, db_default=0)

    # What the legal clock counts from: days in the tenant's time zone.
    language = models.CharField(max_length=16, blank=True, default="", db_default="")
    regime = models.CharField(max_length=16, choices=Regime)
    received_on = models.DateField()
    identity_asked_on = models.DateField(null=True)
    identity_given_on = models.DateField(null=True)
    # In the EU, whether waiting for the person stops the clock is the officer's own decision.
    identity_pauses = models.BooleanField(default=False)
    clarification_pauses = models.BooleanField(default=False)
    fee_paid_on = models.DateField(null=True)
    clarification_asked_on = models.DateField(null=True)
    clarification_given_on = models.DateField(null=True)
    extended_on = models.DateField(null=True)
    acknowledged_on = models.DateField(null=True)
    # Fixed when it closes, so that a later change of holidays does not rewrite the register.
    was_due_on = models.DateField(null=True)

    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["tenant", "state", "received_on"], name="request_by_state")]

    @property
    def reference(self) -> str:
        return self.id.hex[:8].upper()

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def stand_in_id(self) -> str:
        """The id of the subject that is made for a requester who is only named by others."""
        return f"named:{lasting(self.id)}"

    @property
    def has_lapsed(self) -> bool:
        """Whether it ended without being granted."""
        return self.state in (self.State.REFUSED, self.State.WITHDRAWN)


class Particulars(TenantModel):
    """Who asked, and what they wrote."""

    request = models.OneToOneField(Request, models.CASCADE, related_name="particulars")
    name = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    email = models.EmailField(blank=True)
    # It was copied from the person that the request is matched to, and not given by the requester.
    email_on_file = models.BooleanField(default=False, db_default=False)
    details = models.TextField(blank=True)


class Step(TenantModel):
    """One line of a request's timeline."""

    class Type(models.TextChoices):
        RECEIVED = "received", _("Received")
        ACKNOWLEDGED = "acknowledged", _("Acknowledged")
        EMAIL_CONFIRMED = "email_confirmed", _("Email address confirmed")
        AMENDED = "amended", _("The record was corrected")
        MATCHED = "matched", _("Matched to a person")
        ASSIGNED = "assigned", _("Assigned")
        IDENTITY_ASKED = "identity_asked", _("Proof of identity asked for")
        IDENTITY_CHECKED = "identity_checked", _("Identity confirmed")
        CLARIFICATION_ASKED = "clarification_asked", _("Clarification asked for")
        CLARIFIED = "clarified", _("Clarification received")
        REPLIED = "replied", _("Answer received")
        FEE_PAID = "fee_paid", _("Fee paid")
        EXTENDED = "extended", _("Deadline extended")
        NOTED = "noted", _("Note")
        EXPORT_STARTED = "export_started", _("Copy being prepared")
        EXPORT_READY = "export_ready", _("Copy ready")
        EXPORT_SHARED = "export_shared", _("A link to the copy was issued")
        EXPORT_REVOKED = "export_revoked", _("The link to the copy was revoked")
        MENTIONS_RELEASED = "mentions_released", _("Mentions were added to the copy")
        MENTIONS_DECIDED = "mentions_decided", _("Every mention was checked")
        DECISION_UNDONE = "decision_undone", _("A decision on a mention was undone")
        RECTIFIED = "rectified", _("A memory was corrected")
        DETAILS_RECTIFIED = "details_rectified", _("A name or an email address was corrected")
        EXPORT_DOWNLOADED = "export_downloaded", _("Copy downloaded")
        ERASURE_STARTED = "erasure_started", _("Erasure started")
        ERASURE_HELD = "erasure_held", _("Some data is kept under a legal hold")
        ERASED = "erased", _("Erased and verified")
        RESTRICTED = "restricted", _("Use of the data stopped")
        LIFTED = "lifted", _("The restriction was lifted")
        OBJECTION_LIFTED = "objection_lifted", _("The objection was lifted")
        COMPLAINED = "complained", _("A complaint was made")
        RECIPIENT_TOLD = "recipient_told", _("A recipient was told")
        EMAIL_SENT = "email_sent", _("Email sent")
        EMAIL_FAILED = "email_failed", _("An email could not be sent")
        ANSWERED = "answered", _("Answered")
        REFUSED = "refused", _("Refused")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    request = models.ForeignKey(Request, models.CASCADE, related_name="steps")
    type = models.CharField(max_length=24, choices=Type)
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # Codes, dates and counts, for `timeline.describe`. They outlive an erasure, so no words.
    facts = models.JSONField(default=dict, db_default={})
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]

    @property
    def text(self) -> str:
        return self.note.text if hasattr(self, "note") else ""


class Note(TenantModel):
    """The words that went with a step."""

    step = models.OneToOneField(Step, models.CASCADE, related_name="note")
    text = models.TextField()


class Notice(TenantModel):
    """The email about a step."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting to be sent")
        SENT = "sent", _("Sent")
        FAILED = "failed", _("Not sent")
        DROPPED = "dropped", _("Not sent, and its address or link has gone")

    step = models.OneToOneField(Step, models.CASCADE, related_name="notice")
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    # Why the last try failed: see `mail.Failure`.
    cause = models.CharField(max_length=100, blank=True)
    text = models.TextField(blank=True)
    # For an erasure's last notice: the address, encrypted, until the notice has gone.
    sealed_address = models.TextField(blank=True)
    tried_at = models.DateTimeField(null=True)


class Recipient(TenantModel):
    """Someone who got the person's data, and must be told of the outcome (Article 19)."""

    request = models.ForeignKey(Request, models.CASCADE, related_name="recipients")
    name = models.CharField(max_length=limits.NAME_CHARS)
    told_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["name"]


class Erasure(TenantModel):
    class Type(models.TextChoices):
        SUBJECT = "subject", _("A person")
        MEMORY = "memory", _("One memory")
        THREAD = "thread", _("A conversation")
        SOURCE = "source", _("Everything from a source")
        TENANT = "tenant", _("The whole tenant")

    class State(models.TextChoices):
        RUNNING = "running", _("Erasing")
        WAITING = "waiting", _("Waiting")
        HELD = "held", _("Under a legal hold")
        FAILED = "failed", _("Not verified")
        DONE = "done", _("Erased")

    type = models.CharField(max_length=8, choices=Type)
    state = models.CharField(max_length=8, choices=State, default=State.RUNNING)
    request = models.ForeignKey(Request, models.SET_NULL, null=True, related_name="erasures")
    # Not foreign keys: this record outlives them.
    subject_id = models.UUIDField(null=True, db_index=True)
    object_id = models.UUIDField(null=True)
    # The person objected, so nothing is to be kept about them in future either.
    objected = models.BooleanField(default=False)

    # Which sources. Each that is set narrows it. `ref` is cleared at the end.
    source_type = models.CharField(max_length=16, choices=SourceType, blank=True)
    ref = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    agent = models.ForeignKey(Agent, models.SET_NULL, null=True, related_name="+")

    # Rows by store: counted before the purge, and again after it.
    found = models.JSONField(null=True)
    left = models.JSONField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    # What stays, as codes: see `receipts.KEPT`. And the grounds of any hold.
    kept = ArrayField(models.CharField(max_length=32), default=list)
    grounds = ArrayField(models.CharField(max_length=32), default=list)
    receipt = models.JSONField(null=True)
    # While mentions wait: the digests by which they are found again. See `names.Names`.
    names = models.JSONField(null=True)

    created_at = models.DateTimeField(default=timezone.now)
    # The last time that it deleted anything. A follow-up on mentions moves this on.
    erased_at = models.DateTimeField(null=True)
    scrubbed_at = models.DateTimeField(null=True)
    backups_until = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["tenant", "created_at"], name="erasure_by_time")]

    @property
    def target(self) -> uuid.UUID:
        """Return the id of the memory or thread. For the other types, an id that nothing has."""
        return self.object_id or uuid.UUID(int=0)

    @property
    def reference(self) -> str:
        return self.id.hex[:8].upper()


class Target(TenantModel):
    """A memory, source or thread that an erasure takes, or a subject whose data it touches."""

    id = models.BigAutoField(primary_key=True)  # type: ignore[assignment]
    erasure = models.ForeignKey(Erasure, models.CASCADE, related_name="targets", db_index=False)
    object_id = models.UUIDField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["erasure", "object_id"], name="one_target")]


class Export(TenantModel):
    class State(models.TextChoices):
        RUNNING = "running", _("Being prepared")
        DONE = "done", _("Ready")
        EXPIRED = "expired", _("No longer available")

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="exports")
    request = models.ForeignKey(Request, models.SET_NULL, null=True, related_name="exports")
    state = models.CharField(max_length=8, choices=State, default=State.RUNNING)
    size = models.PositiveBigIntegerField(default=0)
    # A digest of the names that mentions were last searched for.
    searched_for = models.CharField(max_length=64, blank=True, db_default="")
    # For a download without a sign-in. Keyed; empty until a code is issued.
    code_digest = models.CharField(max_length=64, blank=True)
    wrong_codes = models.PositiveSmallIntegerField(default=0)
    # Part of the link. Revoking raises it, so that no later code opens the old address.
    link_number = models.PositiveIntegerField(default=0, db_default=0)
    # The key that issued the code, if a key did.
    shared_by = models.ForeignKey(Key, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    built_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    downloaded_at = models.DateTimeField(null=True)

    @property
    def mentions_waiting(self) -> int:
        return self.findings.filter(decision="").count()

    @property
    def is_void(self) -> bool:
        """Whether its request has lapsed, or an erasure has begun that does not wait for it."""
        request = self.request
        erased = self.subject.fenced_at and not (request and request.is_open)
        return bool((request and request.has_lapsed) or erased or self.tenant.fenced_at)

    @property
    def is_ready(self) -> bool:
        unexpired = self.expires_at and self.expires_at > timezone.now()
        # A backup leaves the parts out.
        return self.state == self.State.DONE and bool(unexpired) and self.parts.exists()


class Part(TenantModel):
    """A piece of an export's ZIP. In the database, so that it commits, and is erased, with it."""

    export = models.ForeignKey(Export, models.CASCADE, related_name="parts", db_index=False)
    number = models.PositiveIntegerField()
    data = models.BinaryField()
    # On the first part: the marks of the rows that the ZIP holds. See `released.Mark`.
    marks = ArrayField(models.BigIntegerField(), null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["export", "number"], name="one_part")]


class Finding(TenantModel):
    """A place that may be about a person, and that is not their own. An officer decides.

    It never holds the name, so that it can wait after the person is erased.
    """

    class Decision(models.TextChoices):
        REMOVED = "removed", _("Removed")
        RELEASED = "released", _("Released")
        WITHHELD = "withheld", _("Withheld")
        NOT_THEM = "not_them", _("Not this person")
        GONE = "gone", _("No longer there")

    erasure = models.ForeignKey(Erasure, models.CASCADE, null=True, related_name="findings")
    export = models.ForeignKey(Export, models.CASCADE, null=True, related_name="findings")
    store = models.CharField(max_length=63)
    object_id = models.UUIDField()
    # By column, the [start, end] of each match at first. Empty for a link with no name in the text.
    spans = models.JSONField(default=dict)
    decision = models.CharField(max_length=8, choices=Decision, blank=True)
    decided_at = models.DateTimeField(null=True)
    decided_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # The person has downloaded a copy that shows this decision, so it is final.
    delivered = models.BooleanField(default=False, db_default=False)
    # For an export: the text as the officer redacted it. Until it is released, it is a draft.
    released = models.TextField(blank=True)
    # The mark of the row, when it was redacted.
    mark = models.BigIntegerField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(erasure__isnull=True) ^ models.Q(export__isnull=True),
                name="finding_is_for_erasure_or_export",
            )
        ]


class Scrub(models.Model):
    """One attempt to clear deleted rows out of the database's files."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)
    # Why it did not scrub, in fixed words. Empty if it did.
    obstacle = models.TextField(blank=True)
