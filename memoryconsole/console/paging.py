from contextlib import suppress
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

from memoryconsole.lib import counting
from memoryconsole.lib.counting import Tally
from memoryconsole.memories.models import Memory
from memoryconsole.tenants.models import Subject

PAGE_SIZE = 25
LAST_PAGE = 10**9


def _counted_to(request: HttpRequest, size: int, step: int = counting.LIMIT) -> int:
    """Return how far to count: to the next round number past this page, so there is a next page."""
    number = 1
    with suppress(ValueError):
        number = min(max(int(request.GET.get("page", "")), 1), LAST_PAGE)
    return (number * size // step + 1) * step


def _page(request: HttpRequest, rows: QuerySet[Any], size: int, count: Tally) -> Page[Any]:
    paginator = Paginator(rows, size)
    paginator.count = count
    return paginator.get_page(request.GET.get("page"))


def page_of(request: HttpRequest, rows: QuerySet[Any], size: int = PAGE_SIZE) -> Page[Any]:
    return _page(request, rows, size, counting.tally(rows, _counted_to(request, size)))


def page_of_search(request: HttpRequest, rows: QuerySet[Any]) -> Page[Any]:
    """Return a page of rows that no index finds, and so are counted only as far as the next."""
    limit = _counted_to(request, PAGE_SIZE, PAGE_SIZE)
    return _page(request, rows, PAGE_SIZE, counting.tally(rows, limit))


def page_of_list(request: HttpRequest, rows: Any) -> Page[Any]:
    """Return a page of rows that are counted in full."""
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def has_many(person: Subject) -> bool:
    """Return whether a person has too many memories to count or sort for each page."""
    return counting.tally(Memory.objects.filter(scope__subject=person)).more


def latest(memories: QuerySet[Memory], person: Subject, count: int) -> list[Any]:
    """Return the ids of the newest of a person's memories.

    The index keeps them in order within one scope only. Their main scope is the one that grows, so
    it is read by itself, and never sorted.
    """
    main = person.scopes.filter(name="").values_list("id", flat=True).first()
    rows = memories.order_by("-created_at", "-id").values_list("created_at", "id")
    others = list(person.scopes.exclude(name="").values_list("id", flat=True))
    found = [*rows.filter(scope=main)[:count], *rows.filter(scope__in=others)[:count]]
    return [id for _at, id in sorted(found, reverse=True)[:count]]


def page_of_memories(request: HttpRequest, rows: QuerySet[Memory], person: Subject) -> Page[Any]:
    """Return a page of one person's memories, newest first."""
    if not has_many(person):
        return page_of(request, rows)
    limit = _counted_to(request, PAGE_SIZE)
    ids = latest(rows, person, limit + 1)
    page = _page(request, rows, PAGE_SIZE, Tally(len(ids), limit))
    shown = ids[(page.number - 1) * PAGE_SIZE : page.number * PAGE_SIZE]
    page.object_list = rows.filter(id__in=shown).order_by("-created_at", "-id")
    return page
