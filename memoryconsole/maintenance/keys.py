"""Checks that the digest and signing keys are those that the database was made with."""

from django.conf import settings
from django.core.management import CommandError
from django.utils.crypto import salted_hmac

from memoryconsole.maintenance.models import Fingerprint

CONSEQUENCE = (
    "Under other keys, erased people and deleted text are no longer recognised and kept out, and "
    "earlier seals and signatures no longer verify. Under another digest key, webhooks' and "
    "identity providers' secrets must be set again, and second factors removed with "
    "`memoryconsole remove_second_factor`."
)
REMEDY = "run `memoryconsole accept_new_keys`"


def _fingerprint(secret: str) -> str:
    return salted_hmac("fingerprint", "", secret, algorithm="sha256").hexdigest()


def fingerprints() -> dict[str, str]:
    return {name: _fingerprint(getattr(settings, name)) for name in ("DIGEST_KEY", "SIGNING_KEY")}


def require(
    recorded: dict[str, str], *, holder: str = "This database", remedy: str = REMEDY
) -> None:
    """Raise unless the recorded fingerprints are those of the current keys."""
    ours = fingerprints()
    if names := [f"MEMORYCONSOLE_{name}" for name in ours if recorded.get(name) != ours[name]]:
        raise CommandError(
            f"{holder} was made with other keys. {CONSEQUENCE} Copy the original secret.key to "
            f"{settings.HOME.path}, or give the old value in {' and '.join(names)}. If it is lost "
            f"for good, {remedy}. To change a key, see docs/production.md."
        )


def check() -> None:
    """Record the keys on the first start, and refuse any others after it."""
    Fingerprint.objects.bulk_create(_current(), ignore_conflicts=True)
    require(dict(Fingerprint.objects.values_list("setting", "value")))


def require_rotation_from(old_signing_key: str) -> None:
    """Refuse other keys as `check` does, but let the database expect the old signing key."""
    recorded = dict(Fingerprint.objects.values_list("setting", "value"))
    ours = fingerprints()["SIGNING_KEY"]
    if recorded.get("SIGNING_KEY") not in (_fingerprint(old_signing_key), ours):
        raise CommandError("MEMORYCONSOLE_OLD_SIGNING_KEY is not this database's signing key.")
    require(recorded | {"SIGNING_KEY": ours})


def accept() -> None:
    Fingerprint.objects.bulk_create(
        _current(), update_conflicts=True, unique_fields=["setting"], update_fields=["value"]
    )


def _current() -> list[Fingerprint]:
    return [Fingerprint(name, value) for name, value in fingerprints().items()]
