"""An imported trail keeps its first signatures, so this installation vouches for their keys."""

from collections.abc import Iterable, Sequence

from memoryconsole.audit import signing
from memoryconsole.audit.models import EarlierKey
from memoryconsole.tenants.isolation import current_tenant_id


def document(key: str) -> dict[str, str]:
    return {"type": "memoryconsole.audit.key", "tenant_id": str(current_tenant_id()), "key": key}


def vouch_for(keys: Iterable[str]) -> None:
    EarlierKey.objects.bulk_create(
        EarlierKey(key=key, signature=signing.sign(document(key)))
        for key in set(keys) - {signing.public_key()}
    )


def trusted(keys: Sequence[str] = ()) -> list[str]:
    """Return these keys, or else the installation's, with those that they vouch for."""
    keys = keys or [signing.public_key()]
    vouched = (
        earlier.key
        for earlier in EarlierKey.objects.exclude(key__in=keys).order_by("key")
        if any(signing.is_signed(document(earlier.key), earlier.signature, key) for key in keys)
    )
    return [*keys, *vouched]
