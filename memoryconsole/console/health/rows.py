"""The rows behind a figure: ids, states and times, and the way to the page that has the rest."""

import uuid
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.audit.models import Event
from memoryconsole.console.access import AUDITORS
from memoryconsole.console.health.chart import written
from memoryconsole.evaluation.models import Result
from memoryconsole.health.figure import Figure, Part, Rows, Unit
from memoryconsole.health.models import WallCheck
from memoryconsole.jobs.models import Job
from memoryconsole.memories.models import Conflict, Memory, Revision
from memoryconsole.privacy.models import Erasure, Request
from memoryconsole.recall.models import AgentAction
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import REVIEWERS, Role

OFFICERS = (Role.PRIVACY_OFFICER,)


class About(NamedTuple):
    id: uuid.UUID | None
    note: str
    url: str = ""
    # Who may open it.
    roles: tuple[Role, ...] = tuple(REVIEWERS)


class Row(NamedTuple):
    about: About
    url: str
    parts: list[Part]
    at: date | None


def _about(row: Any) -> About:
    match row:
        case Memory():
            return About(row.id, row.get_kind_display(), reverse("trace", args=[row.id]))
        case Revision() if row.waiting:
            return About(row.id, row.get_kind_display(), reverse("item", args=[row.id]))
        case Revision():
            lag = written(vars(row)["lag"].total_seconds(), Unit.SECONDS)
            note = _("Version %(number)d, after %(lag)s") % {"number": row.number, "lag": lag}
            return About(row.memory_id, note, reverse("trace", args=[row.memory_id]))
        case Conflict():
            note = _("Against %(id)s") % {"id": row.other_id.hex[:8]}
            return About(row.memory_id, note, reverse("trace", args=[row.memory_id]))
        case Event() if row.object_ids:
            url = reverse("audit", query={"object": row.object_ids[0]})
            return About(row.object_ids[0], ", ".join(row.reasons), url, AUDITORS)
        case Event():
            who = row.actor_id or row.actor_type
            url = reverse("audit", query={"outcome": row.outcome, "actor": who})
            return About(row.id, ", ".join(row.reasons), url, AUDITORS)
        case AgentAction():
            return About(row.id, row.get_outcome_display(), reverse("action", args=[row.id]))
        case Result():
            return About(row.case_id, "", reverse("evaluation:case", args=[row.case_id]))
        case Erasure():
            url = reverse("privacy_erasure", args=[row.id])
            return About(row.id, row.get_type_display(), url, OFFICERS)
        case Request():
            url = reverse("privacy_request", args=[row.id])
            return About(row.id, row.get_right_display(), url, OFFICERS)
        case Job():
            return About(row.id, ", ".join(filter(None, [row.kind, row.last_error])))
        case WallCheck():
            return About(None, _wall(row))
    raise TypeError(type(row))


def _wall(check: WallCheck) -> str:
    if not check.failed_at:
        return check.get_wall_display()
    return _("%(wall)s. Last failed at %(when)s UTC: %(findings)s") % {
        "wall": check.get_wall_display(),
        "when": f"{check.failed_at:%Y-%m-%d %H:%M}",
        "findings": ", ".join(check.findings),
    }


def describe(actor: Actor, figure: Figure, rows: Rows, ids: Iterable[Any]) -> list[Row]:
    """Describe one page of rows. Working out which parts a row is in is too costly for more."""
    order = list(ids)
    parts = {f"in_{code}": part for code, part in figure.parts.items() if part.condition}
    shown = rows.filter(pk__in=order).annotate(**{n: Q(p.condition) for n, p in parts.items()})
    described = []
    for row in sorted(shown, key=lambda row: order.index(row.pk)):
        about = _about(row)
        url = about.url if actor.has_role(*about.roles) else ""
        among = [part for name, part in parts.items() if getattr(row, name)]
        described.append(Row(about, url, among, getattr(row, figure.time[0])))
    return described
