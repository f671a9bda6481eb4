"""A list's order, which its address keeps."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

# By its name in the address: a label, and fields separated by spaces. The first is the default.
Orders = Mapping[str, tuple[StrOrPromise, str]]
Choices = list[tuple[str, StrOrPromise, bool]]

BY_AGE = {"newest": (_("Newest"), "-created_at -id"), "oldest": (_("Oldest"), "created_at id")}


def ordered(
    request: HttpRequest, rows: QuerySet[Any], orders: Orders
) -> tuple[QuerySet[Any], Choices]:
    """Return the rows in the chosen order, and the choices for components/sort.html."""
    chosen = request.GET["sort"] if request.GET.get("sort") in orders else next(iter(orders))
    choices = [(name, label, name == chosen) for name, (label, _fields) in orders.items()]
    return rows.order_by(*orders[chosen][1].split()), choices
