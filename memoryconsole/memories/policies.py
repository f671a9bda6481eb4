"""The policy in force, and the lifetimes that it gives. These count from the write."""

from datetime import datetime, timedelta

from django.utils import timezone

from memoryconsole.gate.policy import Policy
from memoryconsole.tenants.models import PolicyVersion

THREAD_SCOPED_DAYS = 30


def current() -> Policy:
    newest = "m.published_at IS NOT NULL ORDER BY m.published_at DESC LIMIT 1"
    found = PolicyVersion.objects.load(newest, {})
    return Policy.load(found[0].number, found[0].rules) if found else Policy()


def default_expiry(policy: Policy, kind: str, scope_name: str) -> datetime | None:
    days = [policy.expire_days.get(kind), scope_name.startswith("thread:") and THREAD_SCOPED_DAYS]
    return _from_now(min(filter(None, days), default=None))


def default_review(policy: Policy, kind: str) -> datetime | None:
    return _from_now(policy.review_days.get(kind))


def held_until(policy: Policy) -> datetime | None:
    return _from_now(policy.held_days)


def _from_now(days: int | None) -> datetime | None:
    return timezone.now() + timedelta(days=days) if days else None
