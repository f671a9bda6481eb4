from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from memoryconsole.tenants.isolation import TenantModel


class Action(models.TextChoices):
    TENANT_CREATED = "tenant.created", _("Created the tenant")
    TENANT_CHANGED = "tenant.changed", _("Changed the tenant")
    TENANT_EXPORTED = "tenant.exported", _("Exported the whole tenant")
    TENANT_IMPORTED = "tenant.imported", _("Made the tenant from an export")
    MEMBER_INVITED = "member.invited", _("Invited someone")
    INVITATION_WITHDRAWN = "member.invitation_withdrawn", _("Withdrew an invitation")
    MEMBER_JOINED = "member.joined", _("Accepted an invitation")
    MEMBER_REMOVED = "member.removed", _("Removed a member")
    SIGN_IN_RESET = "member.sign_in_reset", _("Reset a member’s sign-in")
    REASON_STATED = "member.reason_stated", _("Stated a reason to open personal content")
    MEMBER_SAVED = "member.saved", _("Added or changed a member")
    MEMBER_SIGNED_IN = "member.signed_in", _("Signed in")
    PERSON_SIGNED_IN = "subject.signed_in", _("Signed in through the provider")
    SIGN_IN_REFUSED = "sign_in.refused", _("A sign-in was refused")
    SECOND_FACTOR_REQUIRED = "sign_in.factor_required", _("Switched the need for a second factor")
    PROVIDER_REQUIRED = "sign_in.provider_required", _("Switched the need for the provider")
    PROVIDER_CHANGED = "sign_in.provider_changed", _("Changed the sign-in provider")
    IDENTITY_BOUND = "sign_in.identity_bound", _("Tied a provider’s account to a member")
    LOGIN_RENAMED = "login.renamed", _("Changed their name")
    PASSWORD_CHANGED = "login.password_changed", _("Changed their password")
    PASSWORD_RESET_ASKED = "login.reset_asked", _("Emailed a link to reset a password")
    SECOND_FACTOR_CHANGED = "login.factor_changed", _("Changed their second factor")
    RECOVERY_CODE_USED = "login.recovery_code_used", _("Used a recovery code")
    KEY_CREATED = "key.created", _("Created a key")
    KEY_ROTATED = "key.rotated", _("Rotated a key")
    KEY_REVOKED = "key.revoked", _("Revoked a key")
    LINK_CREATED = "link.created", _("Issued a sign-in link")
    LINKS_ENDED = "link.ended", _("Signed a person out of their page")
    LINK_REDEEMED = "link.redeemed", _("Used a sign-in link")
    SUBJECT_SAVED = "subject.saved", _("Saved a person’s details")
    SUBJECT_READ = "subject.read", _("Read a person’s details")
    LEARNING_SWITCHED = "subject.learning_switched", _("Switched learning")
    USE_SWITCHED = "subject.use_switched", _("Switched use of memory")
    BLOCKS_LIFTED = "subject.blocks_lifted", _("Allowed deleted things to be learned again")
    MEMORY_WRITTEN = "memory.written", _("Wrote a memory")
    MEMORY_CORRECTED = "memory.corrected", _("Corrected a memory")
    MEMORY_SUPERSEDED = "memory.superseded", _("Replaced a memory")
    MEMORY_PAUSED = "memory.paused", _("Paused memories")
    MEMORY_RESUMED = "memory.resumed", _("Resumed memories")
    MEMORY_PINNED = "memory.pinned", _("Pinned memories")
    MEMORY_UNPINNED = "memory.unpinned", _("Unpinned memories")
    MEMORY_EXPIRY_CHANGED = "memory.expiry_changed", _("Changed an expiry date")
    MEMORY_DELETED = "memory.deleted", _("Deleted memories")
    DOCUMENT_MOVED = "memory.moved", _("Moved documents")
    SOURCE_DELETED = "memory.source_deleted", _("Removed a source from memories")
    MEMORY_READ = "memory.read", _("Read memories")
    MEMORY_RECALLED = "memory.recalled", _("Recalled memories")
    RECALL_READ = "recall.read", _("Read the recall log")
    THREAD_APPENDED = "thread.appended", _("Added to a conversation")
    THREAD_READ = "thread.read", _("Read conversations")
    THREAD_DELETED = "thread.deleted", _("Deleted conversations")
    CONSENT_CHANGED = "subject.consent_changed", _("Opted in to a topic, or out")
    MEMORY_RELEASED = "memory.released", _("Released or approved a version")
    MEMORY_DECLINED = "memory.declined", _("Turned a version down")
    MEMORY_RECONFIRMED = "memory.reconfirmed", _("Confirmed that a memory still holds")
    MEMORY_RETRACTED = "memory.retracted", _("Retracted a memory")
    MEMORY_REASSESSED = "memory.reassessed", _("Applied a policy to a memory")
    CONFLICT_SETTLED = "conflict.settled", _("Settled a conflict")
    COMMENTED = "procedure.commented", _("Commented on a version")
    EVIDENCE_POSTED = "procedure.evidence_posted", _("Posted test evidence")
    ROLLOUT_CHANGED = "procedure.rollout_changed", _("Changed a rollout")
    ROLLED_BACK = "procedure.rolled_back", _("Rolled a procedure back")
    SYSTEM_CHANGED = "procedure.system_changed", _("Reported a system’s version")
    POLICY_DRAFTED = "policy.drafted", _("Drafted a policy")
    POLICY_PUBLISHED = "policy.published", _("Published a policy")
    DRY_RUN = "policy.dry_run", _("Tried a text against the gate")
    RULE_CHANGED = "rule.changed", _("Added or removed a rule")
    DECISION_UNDONE = "memory.decision_undone", _("Undid a decision on a held write")
    SCOPE_CHANGED = "scope.changed", _("Changed a shared scope")
    ALERT_DISMISSED = "alert.dismissed", _("Dismissed an alert")
    ACTION_REPORTED = "action.reported", _("Reported an action")
    ACTION_READ = "action.read", _("Read reported actions")
    OPERATION_STARTED = "operation.started", _("Started a retraction, rollback or policy run")
    SEARCH_SWITCHED = "subject.search_switched", _("Switched search of conversations")
    THREAD_CHANGED = "thread.changed", _("Changed a conversation’s state")
    THREAD_CLOSED = "thread.closed", _("Closed a conversation")
    THREAD_BRANCHED = "thread.branched", _("Forked a conversation, or handed it off")
    MESSAGES_DELETED = "thread.messages_deleted", _("Deleted messages")
    MEMORY_REINSTATED = "memory.reinstated", _("Brought a replaced memory back")
    LEARNING_CHANGED = "learning.changed", _("Changed how memory is learned")
    PASS_READ = "learning.read", _("Read a pass of background work")
    CASE_SAVED = "evaluation.case_saved", _("Saved an evaluation case")
    CASE_READ = "evaluation.case_read", _("Read evaluation cases")
    CASE_RUN = "evaluation.case_run", _("Ran evaluation cases")
    CASE_DELETED = "evaluation.case_deleted", _("Deleted an evaluation case")
    EVALUATION_STARTED = "evaluation.started", _("Started an evaluation")
    IMPORT_UPLOADED = "import.uploaded", _("Uploaded memories to import")
    IMPORT_READ = "import.read", _("Read the rows of an import")
    IMPORT_CHANGED = "import.changed", _("Changed the rows of an import")
    IMPORT_STARTED = "import.started", _("Started an import")
    IMPORT_UNDONE = "import.undone", _("Undid an import")
    IMPORT_DISCARDED = "import.discarded", _("Discarded an upload")
    ENDPOINT_CHANGED = "endpoint.changed", _("Worked on a webhook’s endpoint")
    ERASURE_STARTED = "erasure.started", _("Started an erasure")
    ERASURE_FINISHED = "erasure.finished", _("Verified an erasure")
    MENTIONS_READ = "mention.read", _("Read possible mentions of a person")
    MENTION_DECIDED = "mention.decided", _("Decided on a possible mention")
    EXPORT_STARTED = "export.started", _("Started an export")
    EXPORT_DOWNLOADED = "export.downloaded", _("Downloaded an export")
    EXPORT_SHARED = "export.shared", _("Issued a code for an export")
    EXPORT_REVOKED = "export.revoked", _("Revoked an export’s link")
    REQUEST_CHANGED = "request.changed", _("Worked on a privacy request")
    REQUEST_READ = "request.read", _("Read privacy requests")
    HOLD_CHANGED = "subject.hold_changed", _("Placed, reviewed or released a legal hold")
    RESTRICTION_CHANGED = "subject.restriction_changed", _("Set or lifted a restriction")
    OBJECTION_CHANGED = "subject.objection_changed", _("Recorded or lifted an objection")
    SUBJECTS_MERGED = "subject.merged", _("Merged two subjects")
    PRIVACY_SETTINGS_CHANGED = "privacy.settings_changed", _("Changed the privacy settings")
    SCOPE_CLOSED = "scope.closed", _("Closed a scope")
    SCOPE_REOPENED = "scope.reopened", _("Reopened a scope")
    RETENTION_APPLIED = "retention.applied", _("Expired or deleted what was past its time")
    SIGNING_KEY_ROTATED = "audit.signing_key_rotated", _("Replaced the signing key")
    LEDGER_LOSS_ACCEPTED = "ledger.loss_accepted", _("Carried on without part of the ledger")
    AUDIT_READ = "audit.read", _("Read the audit trail")
    AUDIT_EXPORTED = "audit.exported", _("Exported the audit trail")


class Event(TenantModel):
    """Ids and fixed codes only, with no foreign keys, so that it can outlive an erasure.

    The serving role cannot change what a row says: see tenants/row_security.py.
    """

    # By the database's clock, or a web server whose own is slow would seem to backdate events.
    created_at = models.DateTimeField(db_default=Now())
    action = models.CharField(max_length=48)
    outcome = models.CharField(max_length=32, blank=True)
    reasons = ArrayField(models.CharField(max_length=32), default=list)
    actor_type = models.CharField(max_length=8)
    actor_id = models.UUIDField(null=True)
    subject_id = models.UUIDField(null=True)
    object_ids = ArrayField(models.UUIDField(), default=list)
    # The number of the batch that signed it. Marking each event, where a range of times or ids
    # would do for most, is what finds one whose transaction commits late.
    batch = models.PositiveIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "created_at", "id"], name="event_by_time"),
            models.Index(fields=["tenant", "action", "created_at"], name="event_by_action"),
            models.Index(fields=["actor_id", "created_at"], name="event_by_actor"),
            models.Index(fields=["subject_id", "created_at"], name="event_by_subject"),
            models.Index(fields=["tenant", "batch", "created_at", "id"], name="event_by_batch"),
            # For the person's page, whose other events can be millions.
            models.Index(
                fields=["subject_id", "created_at"],
                condition=models.Q(action=Action.MEMORY_DELETED.value, actor_type="agent"),
                name="deletion_by_agent",
            ),
        ]

    @property
    def label(self) -> str:
        return str(Action(self.action).label)


class Signed(TenantModel):
    """A place in the tenant's chain. chain.py makes the documents that are signed."""

    number = models.PositiveIntegerField()
    format = models.PositiveSmallIntegerField()
    # Every event dated before this is in this batch or an earlier one.
    complete_until = models.DateTimeField(null=True)
    signed_at = models.DateTimeField()
    signature = models.CharField(max_length=128)
    # How far imports have shifted the tenant's ids since it was signed. See tenants/ids.py.
    shift = models.PositiveBigIntegerField(default=0)

    class Meta:
        abstract = True


class Batch(Signed):
    """Events that were signed together. Batches are numbered from 1."""

    previous = models.CharField(max_length=64, blank=True)  # the hash of the batch before
    digest = models.CharField(max_length=64)  # of its events
    count = models.PositiveIntegerField()
    # How many of them are dated before the previous batch's `complete_until`.
    backdated = models.PositiveIntegerField()
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "number"], name="one_batch")]


class Cut(Signed):
    """A signed record that retention dropped every batch up to `number`. It replaces that one."""

    batch_hash = models.CharField(max_length=64)
    before = models.DateTimeField()  # all that it last dropped was older than this

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_cut")]


class EarlierKey(TenantModel):
    """The public key of an installation that the tenant was imported from, signed by this one."""

    key = models.CharField(max_length=64)
    signature = models.CharField(max_length=128)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "key"], name="one_earlier_key")]
