from datetime import date
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate.vocabulary import Reason
from memoryconsole.imports.entries import Format
from memoryconsole.memories.models import Memory, Source, Tombstone
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Member, Subject


class Result(models.TextChoices):
    """The gate's outcomes, and two for rows that do not get that far."""

    STORED = "stored", _("New")
    SUPERSEDED = "superseded", _("Replaces another")
    CONFLICT = "conflict", _("Disagrees")
    DUPLICATE = "duplicate", _("Already known")
    PROPOSED = "proposed", _("Needs approval")
    QUARANTINED = "quarantined", _("Held for review")
    REJECTED = "rejected", _("Refused")
    SKIPPED = "skipped", _("Left out")
    INVALID = "invalid", _("Has a fault")


class Import(TenantModel):
    class State(models.TextChoices):
        CHECKING = "checking", _("Being checked")
        READY = "ready", _("Not imported yet")
        RUNNING = "running", _("Being imported")
        DONE = "done", _("Imported")
        UNDOING = "undoing", _("Being undone")
        UNDONE = "undone", _("Undone")

    # Who brought it. Neither is set for a command.
    person = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    member = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # Of its file or folder. Empty for pasted text.
    name = models.TextField(blank=True)
    format = models.CharField(max_length=16, choices=Format)
    state = models.CharField(max_length=16, choices=State)
    notes = ArrayField(models.TextField(), default=list)
    needs_review = models.BooleanField(default=False)
    # Of a table in preview: its columns' `names`, and the `options` that it was read with.
    columns = models.JSONField(default=dict, db_default={})
    size = models.PositiveIntegerField()  # in rows
    # By result, once it is done. They outlast the rows.
    counts = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    @property
    def is_busy(self) -> bool:
        return self.state in BUSY

    @property
    def is_preview(self) -> bool:
        return self.state in PREVIEW

    @property
    def version(self) -> str:
        """Tell one state of the preview from the next, for a form to say which it showed."""
        return f"{self.updated_at.timestamp():.6f}"

    def enter(self, state: str) -> None:
        self.state, self.updated_at = state, timezone.now()
        self.save()


BUSY = (Import.State.CHECKING, Import.State.RUNNING, Import.State.UNDOING)
PREVIEW = (Import.State.CHECKING, Import.State.READY)


class Row(TenantModel):
    """One row of an upload, with its secrets removed. The file itself is never stored."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField()
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")
    # The upload made this subject, and so takes it away again if nothing comes of it.
    made_subject = models.BooleanField(default=False)
    place = models.TextField()

    # Emptied once the row has been through the gate.
    content = models.TextField(blank=True)
    # The rest of its candidate. Empty for a row that is not for the gate.
    details = models.JSONField(default=dict)
    # In a preview: a table's record, and the `text` or `date` that the importer typed.
    cells = models.JSONField(default=dict, db_default={})
    edits = models.JSONField(default=dict, db_default={})
    observed_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    # For its turn in the preview, and then again in the import.
    waiting = models.BooleanField(default=False)
    left_out = models.BooleanField(default=False)
    result = models.CharField(max_length=16, choices=Result, blank=True)
    # What was taken out of it, and why it got its result.
    removed = ArrayField(models.CharField(max_length=32), default=list)
    reasons = ArrayField(models.CharField(max_length=32), default=list)
    note = models.TextField(blank=True)
    # What it became, and the memory that it replaces or disagrees with.
    memory_id = models.UUIDField(null=True)
    rival_id = models.UUIDField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "number"], name="one_row")]

    @property
    def day(self) -> date | None:
        return self.observed_at.date() if self.observed_at else None

    @property
    def shown_result(self) -> Result:
        return Result.SKIPPED if self.left_out else Result(self.result)

    @property
    def explanation(self) -> str:
        reasons = map(Reason, [*self.removed, *self.reasons])
        labels = (str(each.to_person if self.upload.person_id else each.label) for each in reasons)
        return " ".join(filter(None, [self.note, *labels]))


# A row that has had its turn, or will not get one.
CLEARED: dict[str, Any] = {"waiting": False, "content": "", "details": {}, "cells": {}, "edits": {}}


class Trace(TenantModel):
    """Ties a row that went in to its memory, so that it goes in once and can be undone."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="traces")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="+")
    # Null if the memory already had this very source.
    source = models.ForeignKey(Source, models.CASCADE, null=True, related_name="+")
    # Of the text that it overwrote, in a document.
    tombstone = models.ForeignKey(Tombstone, models.SET_NULL, null=True, related_name="+")
    # Empty where the memory is not the row's own, but one that the row replaced.
    digest = models.CharField(max_length=64, db_index=True)
