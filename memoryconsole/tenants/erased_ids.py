"""Digests of erased people's ids, which keep those people from being stored again."""

from datetime import datetime

from django.contrib.postgres.functions import TransactionNow
from django.utils.translation import gettext_lazy as _

from memoryconsole.lib.errors import WrongState
from memoryconsole.tenants.models import Fence
from memoryconsole.tenants.tokens import tenant_digest


class Fenced(WrongState):
    code = "erased"


BEING_ERASED = _("This person is being erased, so nothing about them can be stored or changed.")
OBJECTED = _("This person has objected, so nothing about them may be stored.")
TOO_OLD = _("This dates from before the person was erased.")

# Stands for an id that a restored copy knows only from the ledger, and so only by its digest.
UNKNOWN_ID = "\x1fdigest:"


def digest(external_id: str) -> str:
    if external_id.startswith(UNKNOWN_ID):
        return external_id.removeprefix(UNKNOWN_ID)[:64]
    return tenant_digest("fence", external_id)


def find(external_id: str) -> Fence | None:
    return Fence.objects.filter(digest=digest(external_id)).first()


def admit(external_id: str) -> datetime | None:
    """Raise if a subject may not be made with this id. Return when it was last erased, if ever."""
    fence = find(external_id)
    if fence is None:
        return None
    if fence.objected:
        raise Fenced(OBJECTED)
    # Work that was already under way when the erasure ended is a straggler, and not a return.
    if Fence.objects.filter(id=fence.id, erased_at__gte=TransactionNow()).exists():
        raise Fenced(BEING_ERASED)
    return fence.erased_at
