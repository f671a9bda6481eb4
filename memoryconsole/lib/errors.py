"""What a verb raises when it will not act. Each interface renders these in its own way."""

from typing import TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Model, QuerySet
from django_stubs_ext import StrOrPromise

Row = TypeVar("Row", bound=Model)


class Problem(Exception):
    status = 400
    code = "invalid"

    def __init__(self, detail: StrOrPromise, *, field: str = "") -> None:
        self.detail = str(detail)
        self.field = field
        super().__init__(f"{field}: {detail}" if field else self.detail)


class Invalid(Problem):
    pass


class Forbidden(Problem):
    """The credential rules the request out. Never depends on what is stored."""

    status = 403
    code = "forbidden"


class ReasonNeeded(Exception):
    """Not a Problem, so that nothing on its way to the console reports it and carries on."""


class NotFound(Problem):
    """Missing, or out of the actor's reach: the two look the same."""

    status = 404
    code = "not_found"

    def __init__(self, detail: StrOrPromise = "Not found.", *, field: str = "") -> None:
        super().__init__(detail, field=field)


class WrongState(Problem):
    status = 409
    code = "wrong_state"


class StaleVersion(Problem):
    status = 412
    code = "stale_version"


class TooLarge(Problem):
    status = 413
    code = "too_large"


class NotReady(Problem):
    status = 503
    code = "not_ready"


class RateLimited(Problem):
    status = 429
    code = "rate_limited"

    def __init__(self, detail: StrOrPromise, *, retry_after: int) -> None:
        super().__init__(detail)
        self.retry_after = retry_after


def one(rows: QuerySet[Row], **filters: object) -> Row:
    """Return the only row that matches, or raise `NotFound`."""
    try:
        return rows.get(**filters)
    except ObjectDoesNotExist:
        raise NotFound from None
