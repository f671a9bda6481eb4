from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.tenants.isolation import TenantModel


class Action(models.TextChoices):
    TENANT_CREATED = "tenant.created", _("Created the tenant")
    TENANT_CHANGED = "tenant.changed", _("Changed the tenant")
    MEMBER_SAVED = "member.saved", _("Added or changed a member")
    MEMBER_SIGNED_IN = "member.signed_in", _("Signed in")
    KEY_CREATED = "key.created", _("Created a key")
    KEY_REVOKED = "key.revoked", _("Revoked a key")
    LINK_CREATED = "link.created", _("Issued a sign-in link")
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
    MEMORY_EXPIRY_CHANGED = "memory.expiry_changed", _("Changed an expiry date")
    MEMORY_DELETED = "memory.deleted", _("Deleted memories")
    SOURCE_DELETED = "memory.source_deleted", _("Removed a source from memories")
    MEMORY_READ = "memory.read", _("Read memories")
    MEMORY_RECALLED = "memory.recalled", _("Recalled memories")
    RECALL_READ = "recall.read", _("Read the recall log")
    THREAD_APPENDED = "thread.appended", _("Added to a conversation")
    THREAD_READ = "thread.read", _("Read conversations")
    THREAD_DELETED = "thread.deleted", _("Deleted conversations")
    AUDIT_READ = "audit.read", _("Read the audit trail")


class Event(TenantModel):
    """Ids and fixed codes only, with no foreign keys, so that it can outlive an erasure.

    The serving role may add and read these rows, and neither change nor delete them.
    """

    created_at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=48)
    outcome = models.CharField(max_length=32, blank=True)
    actor_type = models.CharField(max_length=8)
    actor_id = models.UUIDField(null=True)
    subject_id = models.UUIDField(null=True)
    object_ids = ArrayField(models.UUIDField(), default=list)

    class Meta:
        indexes = [models.Index(fields=["tenant", "created_at", "id"], name="event_by_time")]

    @property
    def label(self) -> str:
        return str(Action(self.action).label)
