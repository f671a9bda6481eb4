"""Checks a tenant's audit trail against its signatures."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum

from django.db import transaction
from django.db.models import Q

from memoryconsole.audit import chain, earlier_keys, signing
from memoryconsole.audit.models import Batch, Cut, Event


class Fault(Enum):
    EVENT_CHANGED = "an event in it was changed or replaced"
    EVENT_REMOVED = "it has fewer events than were signed"
    EVENT_INSERTED = "it has more events than were signed"
    BACKDATED = "it holds an event dated in a time that earlier batches had closed"
    BACKDATED_UNSIGNED = "an unsigned event is dated in a time that this batch had closed"
    BATCH_CHANGED = "it was changed, or signed with another key"
    BATCH_REMOVED = "removed, and retention did not sign for it"
    BROKEN_LINK = "it was not signed as the successor of the batch before it"
    CUT_CHANGED = "retention’s record of dropping it was changed, or signed with another key"
    STRAY_EVENT = "an event claims to be in it, but the chain has no such batch"
    OTHER_HEAD = "it is not the batch that the given head names"


@dataclass(frozen=True)
class Finding:
    fault: Fault
    batch: int
    # Set for a run of batches.
    through: int | None = None

    def __str__(self) -> str:
        which = f"Batches {self.batch} to {self.through}" if self.through else f"Batch {self.batch}"
        return f"{which}: {self.fault.value}."


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    batches: int = 0
    events: int = 0
    unsigned: int = 0
    head: chain.Head | None = None
    # The last batch that retention dropped, and the moment that it had been given.
    dropped_through: int = 0
    dropped_before: datetime | None = None
    # False if no earlier head was given, or if retention has left nothing to compare it with.
    holds_earlier_head: bool = False

    @property
    def ok(self) -> bool:
        return not self.findings


def is_signed(signed: Batch | Cut, keys: Sequence[str]) -> bool:
    return any(signing.is_signed(chain.document(signed), signed.signature, key) for key in keys)


def _removed(first: int, last: int) -> Finding:
    return Finding(Fault.BATCH_REMOVED, first, last if last > first else None)


def _faults(batch: Batch, previous: Batch | Cut | None, keys: Sequence[str]) -> Iterator[Fault]:
    if not is_signed(batch, keys):
        yield Fault.BATCH_CHANGED
        return
    if previous and batch.number <= previous.number + 1:
        linked = batch.previous == chain.Head.of(previous).hash
        # A change to the batch before is reported there, and is not this one's fault.
        if not linked and is_signed(previous, keys):
            yield Fault.BROKEN_LINK
    digest, count = hashlib.sha256(), 0
    for _event, line in chain.entries(chain.events_in(batch), batch.shift):
        digest.update(line)
        count += 1
    if count != batch.count:
        yield Fault.EVENT_REMOVED if count < batch.count else Fault.EVENT_INSERTED
    elif digest.hexdigest() != batch.digest:
        yield Fault.EVENT_CHANGED
    if batch.backdated:
        yield Fault.BACKDATED


def check(batch: Batch, previous: Batch | Cut | None, keys: Sequence[str]) -> list[Finding]:
    """Return the faults in a batch, in its events, and in its link to the one before it."""
    expected = previous.number + 1 if previous else 1
    gap = [_removed(expected, batch.number - 1)] if batch.number > expected else []
    return [*gap, *(Finding(fault, batch.number) for fault in _faults(batch, previous, keys))]


def _outside(cut: Cut | None, newest: Batch | Cut | None) -> Iterator[Finding]:
    """Yield the faults of events that are in no batch of the chain."""
    start, end = cut.number if cut else 0, newest.number if newest else 0
    strays = Event.objects.filter(Q(batch__lte=start) | Q(batch__gt=end))
    for number in strays.order_by("batch").values_list("batch", flat=True).distinct():
        yield Finding(Fault.STRAY_EVENT, number or 0)
    oldest = chain.unsigned().first()
    if oldest and newest and newest.complete_until and oldest.created_at < newest.complete_until:
        yield Finding(Fault.BACKDATED_UNSIGNED, end)


def _compare(report: Report, earlier: chain.Head, cut: Cut | None) -> None:
    end = report.head.number if report.head else 0
    found: Batch | Cut | None = Batch.objects.filter(number=earlier.number).first()
    if cut and cut.number == earlier.number:
        found = cut
    if earlier.number > end:
        report.findings.append(_removed(end + 1, earlier.number))
    elif found and chain.Head.of(found) != earlier:
        report.findings.append(Finding(Fault.OTHER_HEAD, earlier.number))
    else:
        report.holds_earlier_head = found is not None


@transaction.atomic
def verify(*, earlier_head: chain.Head | None = None, keys: Sequence[str] = ()) -> Report:
    """Check the whole trail of the tenant that was entered. Events can be written meanwhile.

    `keys` are the public keys to trust, in place of the installation's.
    """
    chain.lock_shared()
    keys = earlier_keys.trusted(keys)
    report = Report()
    cut = Cut.objects.first()
    if cut:
        report.dropped_through, report.dropped_before = cut.number, cut.before
        if not is_signed(cut, keys):
            report.findings.append(Finding(Fault.CUT_CHANGED, cut.number))

    newest: Batch | Cut | None = cut
    for batch in Batch.objects.order_by("number").iterator():
        report.findings += check(batch, newest, keys)
        report.batches += 1
        report.events += batch.count
        newest = batch
    report.findings += _outside(cut, newest)
    report.head = chain.Head.of(newest) if newest else None
    report.unsigned = chain.unsigned().count()
    if earlier_head:
        _compare(report, earlier_head, cut)
    return report
