"""Keyset paging: each row comes exactly once, whatever is added or deleted between pages."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from memoryconsole.api.base import View, absolute
from memoryconsole.api.fields import Input, Text
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants.actors import Actor

M = TypeVar("M", bound=Model)


class PageQuery(Input):
    limit = serializers.IntegerField(min_value=1, max_value=limits.PAGE_ITEMS, default=100)
    cursor = Text(
        limits.QUERY_CHARS,
        required=False,
        help_text="Follow `next` instead of building this yourself.",
    )


@cache  # or two lists of the same item would clash by name in the OpenAPI document
def page_of(item: type[serializers.Serializer[Any]]) -> serializers.Serializer[Any]:
    name = item.__name__.replace("Serializer", "Page")
    next_page = serializers.URLField(allow_null=True, help_text="The next page, if there is one.")
    return inline_serializer(name, {"results": item(many=True), "next": next_page})


def paginate(
    view: View,
    rows: QuerySet[M],
    query: dict[str, Any],
    item: type[serializers.Serializer[Any]],
    record: Callable[[Actor, list[M]], list[Any] | None] | None = None,
    order: str = "-created_at",
    fit: Callable[[list[M]], Sequence[M]] = list,
) -> Response:
    """Answer with one page of `rows`.

    `record` audits the reading of that page, and may return what to show in place of its rows.
    `fit` may end the page early.
    """
    request = view.request
    field = order.removeprefix("-")
    beyond, tiebreak = ("lt", "-id") if order.startswith("-") else ("gt", "id")
    if "cursor" in query:
        try:
            value, last_id = signing.loads(query["cursor"], salt=order)
        except signing.BadSignature:
            raise Invalid("Use the address in `next` unchanged.", field="cursor") from None
        later = Q(**{f"{field}__{beyond}": value}) | Q(**{f"id__{beyond}": last_id})
        rows = rows.filter(later, **{f"{field}__{beyond}e": value})
    found = list(rows.order_by(order, tiebreak)[: query["limit"] + 1])
    page, next_url = list(fit(found[: query["limit"]])), None
    if len(found) > len(page):
        cursor = signing.dumps([str(getattr(page[-1], field)), str(page[-1].pk)], salt=order)
        next_url = replace_query_param(absolute(request, request.get_full_path()), "cursor", cursor)
    shown = record(view.actor, page) if record else None
    results = item(page if shown is None else shown, many=True, context={"request": request}).data
    return Response({"results": results, "next": next_url})
