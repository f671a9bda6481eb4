"""Idempotency-Key: a repeated request is answered from the first one's record, and not redone."""

import json
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar, cast

from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from memoryconsole.api.models import IdempotencyRecord
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, Problem
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Subject
from memoryconsole.tenants.tokens import keyed_digest

LIFETIME = timedelta(hours=24)
HEADER = "Idempotency-Key"
PARAMETER = OpenApiParameter(
    HEADER,
    location=OpenApiParameter.HEADER,
    description="Repeating a request with the same value within 24 hours does not redo it.",
)

Json = TypeVar("Json")


class KeyReused(Problem):
    status = 422
    code = "idempotency_key_reused"


def once(
    request: Request, actor: Actor, act: Callable[[], Json], person: Subject | None = None
) -> Json:
    """Run `act`, or return what it returned before. That must hold ids and codes only."""
    name = request.headers.get(HEADER)
    if name is None:
        return act()
    if not 0 < len(name) <= limits.NAME_CHARS:
        raise Invalid(f"Use 1 to {limits.NAME_CHARS} characters.", field=HEADER)
    asked = [request.method, request.get_full_path(), request.headers.get("If-Match"), request.data]
    asked += [str(person.id)] if person else []
    request_digest = keyed_digest(HEADER, json.dumps(asked, sort_keys=True))
    # A concurrent twin waits here, on the unique index, until the first has committed.
    record, is_new = IdempotencyRecord.objects.get_or_create(
        {"request_digest": request_digest}, key=actor.key, name_digest=keyed_digest(HEADER, name)
    )
    if is_new:
        record.result = act()
        record.save(update_fields=["result"])
    elif record.request_digest != request_digest:
        raise KeyReused("This value was already used for a different request.", field=HEADER)
    return cast(Json, record.result)


def delete_expired() -> None:
    IdempotencyRecord.objects.filter(created_at__lte=timezone.now() - LIFETIME).delete()
