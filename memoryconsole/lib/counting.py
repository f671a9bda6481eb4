"""Counts for pages. They stop at a limit, so that a page costs the same however much is stored."""

from typing import Any, Self

from django.db.models import IntegerField, QuerySet, Subquery

LIMIT = 1000


class Tally(int):
    """Shown as "1,000+" where counting stopped. Templates print it as it is, with no filter."""

    more: bool

    def __new__(cls, counted: int, limit: int = LIMIT) -> Self:
        tally = super().__new__(cls, min(counted, limit))
        tally.more = counted > limit
        return tally

    def __str__(self) -> str:
        return f"{int(self):,}{'+' if self.more else ''}"


class CountOf(Subquery):
    """The size of a subquery, which may be sliced. It is worked out only for the rows returned."""

    template = "(SELECT count(*) FROM (%(subquery)s) counted)"
    output_field = IntegerField()


def tally(rows: QuerySet[Any], limit: int = LIMIT) -> Tally:
    return Tally(rows.order_by().values_list("pk")[: limit + 1].count(), limit)
