"""The signed account of an erasure. It holds no personal data. docs/formats.md has the format.

Its words are signed with it, and so are not translated.
"""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count
from django.utils import timezone, translation
from django.utils.translation import gettext_noop

from memoryconsole.audit import signing
from memoryconsole.lib.errors import Invalid
from memoryconsole.privacy.models import Erasure, Finding, PrivacySettings, Scrub
from memoryconsole.tenants.models import Hold

TYPE = "memoryconsole.receipt"
FORMAT = 1

# A receipt is signed in English. Its page translates these.
ACCOUNTABILITY = gettext_noop("To show that requests were met (GDPR Articles 5(2) and 17(3)(e)).")
STAYING_ERASED = gettext_noop("To keep the erasure in force.")
# Code, to what is kept and on which ground.
KEPT = {
    "case_record": (
        gettext_noop(
            "The record of the request and of this erasure: dates, codes and internal ids."
        ),
        ACCOUNTABILITY,
    ),
    "audit_trail": (gettext_noop("Audit events: times, codes and internal ids."), ACCOUNTABILITY),
    "ledger": (gettext_noop("Ledger entries: internal ids and keyed digests."), STAYING_ERASED),
    "fence": (
        gettext_noop("A keyed digest of the person's id, which blocks a re-import."),
        STAYING_ERASED,
    ),
    "objection": (
        gettext_noop("A mark on that digest, which blocks anything new."),
        gettext_noop("To honour the person's objection (GDPR Article 21)."),
    ),
    "names": (
        gettext_noop(
            "Keyed digests of the person's names, until a privacy officer has checked each mention."
        ),
        gettext_noop("To find each mention again when it is removed."),
    ),
    "last_notice": (
        gettext_noop(
            "The requester's email address, encrypted, until they are told "
            "or seven days have passed."
        ),
        gettext_noop("To tell them of the erasure (GDPR Article 12(3))."),
    ),
    "tombstones": (gettext_noop("Keyed digests of the erased text."), STAYING_ERASED),
    "idempotency": (
        gettext_noop("For up to 24 hours, keyed digests of API requests."),
        gettext_noop("So that a repeated request does not store anything again."),
    ),
    "conversations": (
        gettext_noop("The conversations that the memories came from."),
        gettext_noop("They were not part of this erasure."),
    ),
    "staff_login": (
        gettext_noop("A login with a staff role."),
        gettext_noop("It is needed for that role."),
    ),
    "shared_login": (
        gettext_noop("A login that another tenant uses."),
        gettext_noop("That tenant answers for it."),
    ),
    "webhooks": (
        gettext_noop(
            "Internal ids in the webhooks' log, for 30 days, or longer if a copy has not confirmed."
        ),
        gettext_noop("To tell those who keep copies (GDPR Article 19)."),
    ),
}
ALWAYS_KEPT = {
    Erasure.Type.SUBJECT: ["fence", "idempotency"],
    Erasure.Type.MEMORY: ["tombstones", "conversations", "idempotency"],
    Erasure.Type.THREAD: ["tombstones", "idempotency"],
    Erasure.Type.SOURCE: ["tombstones", "conversations", "idempotency"],
    Erasure.Type.TENANT: [],
}
HELD = gettext_noop(
    "The rows counted after the erasure. They are hidden, and go when the hold is released."
)
OUTSIDE = [
    gettext_noop("Copies held by agents, by their model providers and by other recipients."),
    gettext_noop("Exports that were already downloaded, and emails that were already sent."),
    gettext_noop("Backups, until they expire. The ledger is applied to one before it serves."),
    gettext_noop(
        "Database replicas, archived write-ahead logs, disk snapshots and freed disk blocks."
    ),
    gettext_noop(
        "Text elsewhere that is about the person without a link to them or a name known for them; "
        "and their name within someone else's details, or in an id, a scope's name or a path."
    ),
]


def note_deletion(erasure: Erasure, settings: PrivacySettings) -> None:
    """Reset the later stages after a deletion, and issue a new receipt. The caller saves."""
    erasure.erased_at, erasure.scrubbed_at = timezone.now(), None
    days = settings.backup_days
    erasure.backups_until = None if days is None else erasure.erased_at + timedelta(days=days)
    issue(erasure)


def note_scrub(scrub: Scrub) -> None:
    """Mark the erasures that a successful scrub covered. Call inside each tenant."""
    covered = Erasure.objects.filter(
        state=Erasure.State.DONE, scrubbed_at=None, erased_at__lt=scrub.started_at
    )
    for erasure in covered.select_for_update(no_key=True):
        erasure.scrubbed_at = scrub.finished_at or timezone.now()
        issue(erasure)
        erasure.save(update_fields=["scrubbed_at", "receipt"])


def issue(erasure: Erasure) -> None:
    found, left = erasure.found or {}, erasure.left or {}
    held, backups_until = erasure.state == Erasure.State.HELD, erasure.backups_until
    document = {
        "type": TYPE,
        "format": FORMAT,
        "id": str(erasure.id),
        "tenant": str(erasure.tenant_id),
        "request": erasure.request_id and str(erasure.request_id),
        "of": erasure.type,
        "stage": "held" if held else "scrubbed" if erasure.scrubbed_at else "erased",
        "requested_at": _time(erasure.created_at),
        "erased_at": _time(erasure.erased_at),
        "scrubbed_at": _time(erasure.scrubbed_at),
        "backups_expire_on": str(backups_until.date()) if backups_until else "unknown",
        "issued_at": _time(timezone.now()),
        "stores": {name: {"before": found.get(name, 0), "after": left[name]} for name in left},
        "mentions": _mentions(erasure),
        "kept": _kept(erasure),
        "outside": OUTSIDE if erasure.type == Erasure.Type.SUBJECT else OUTSIDE[:-1],
    }
    erasure.receipt = signed(document)


def signed(receipt: dict[str, Any]) -> dict[str, Any]:
    document = {name: value for name, value in receipt.items() if name != "signature"}
    signature = {
        "algorithm": "Ed25519",
        "key": signing.public_key(),
        "value": signing.sign(document),
    }
    return document | {"signature": signature}


def _time(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else None


def _mentions(erasure: Erasure) -> dict[str, int] | None:
    if erasure.type != Erasure.Type.SUBJECT:
        return None
    decided = Counter(dict(erasure.findings.values_list("decision").annotate(Count("id"))))
    return {
        "found": decided.total(),
        "removed": decided[Finding.Decision.REMOVED],
        "not_them": decided[Finding.Decision.NOT_THEM],
        "waiting": decided[""],
        **({"gone": gone} if (gone := decided[Finding.Decision.GONE]) else {}),
    }


def _kept(erasure: Erasure) -> list[dict[str, str]]:
    codes = ["case_record", "audit_trail", "ledger", *ALWAYS_KEPT[Erasure.Type(erasure.type)]]
    codes += [*erasure.kept, *(["objection"] if erasure.objected else [])]
    codes += ["names"] if erasure.names else []
    with translation.override("en"):
        held = [
            {
                "code": "legal_hold",
                "what": HELD,
                "ground": f"{Hold.Ground(ground).label} (GDPR Article 17(3)).",
            }
            for ground in erasure.grounds
        ]
    return held + [{"code": c, "what": KEPT[c][0], "ground": KEPT[c][1]} for c in codes]


def verify(receipt: Any, key: str) -> None:
    """Raise unless the receipt is whole, and was signed with this public key."""
    if not isinstance(receipt, dict) or receipt.get("type") != TYPE:
        raise Invalid("This is not an erasure receipt.")
    if receipt.get("format") != FORMAT:
        raise Invalid("This receipt has a format that this version does not know.")
    document = dict(receipt)
    match document.pop("signature", None):
        case {"algorithm": "Ed25519", "key": str(signer), "value": str(value)}:
            if not signing.is_signed(document, value, signer):
                raise Invalid("The signature does not match: this receipt has been changed.")
            if signer != key.strip().lower():
                raise Invalid(
                    f"This receipt was signed with another key, {signer}. Get the issuer's public "
                    "key from the issuer, and pass it with --key."
                )
        case _:
            raise Invalid("This receipt has no signature.")
