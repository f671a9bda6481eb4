"""Values kept for a short time, under a name that is also their key.

A name includes a random part that only the browser has, so the server cannot open what it keeps.
"""

import json
from datetime import timedelta
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import QuerySet
from django.utils import timezone

from memoryconsole.console.models import Sealed
from memoryconsole.tenants import encryption
from memoryconsole.tenants.tokens import keyed_digest


def _id(name: str) -> str:
    return keyed_digest("sealed", name)


def _row(name: str) -> QuerySet[Sealed]:
    return Sealed.objects.filter(id=_id(name))


def reserve(name: str, lifetime: timedelta) -> bool:
    """Take a name, and return whether it was free."""
    expiry = {"expires_at": timezone.now() + lifetime}
    return Sealed.objects.get_or_create(expiry, id=_id(name))[1]


def release(name: str) -> None:
    _row(name).delete()


def fill(name: str, value: Any) -> None:
    """Give a reserved name its value."""
    _row(name).update(value=encryption.encrypt(name, json.dumps(value, cls=DjangoJSONEncoder)))


def read(name: str, *, lock: bool = False) -> Any:
    """Return the value, or None if there is none yet or it has expired."""
    rows = _row(name).select_for_update() if lock else _row(name)
    row = rows.filter(expires_at__gt=timezone.now()).exclude(value="").first()
    return row and json.loads(encryption.decrypt(name, row.value))


def delete_expired() -> None:
    Sealed.objects.filter(expires_at__lte=timezone.now()).delete()
