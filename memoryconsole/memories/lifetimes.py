"""Every memory gets an expiry or a review date. Both count from the write, not the observation."""

from datetime import datetime, timedelta

from django.utils import timezone

from memoryconsole.gate.vocabulary import Kind

EXPIRE_AFTER = {Kind.EPISODE: timedelta(days=90)}
REVIEW_AFTER = {
    Kind.PREFERENCE: timedelta(days=365),
    Kind.FACT: timedelta(days=180),
    Kind.PROCEDURE: timedelta(days=90),
}
THREAD_SCOPED = timedelta(days=30)


def default_expiry(kind: str, scope_name: str) -> datetime | None:
    thread_scoped = scope_name.startswith("thread:")
    return _from_now(THREAD_SCOPED if thread_scoped else EXPIRE_AFTER.get(Kind(kind)))


def default_review(kind: str) -> datetime | None:
    return _from_now(REVIEW_AFTER.get(Kind(kind)))


def _from_now(lifetime: timedelta | None) -> datetime | None:
    return timezone.now() + lifetime if lifetime else None
