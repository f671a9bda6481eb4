"""Today's figures are measured. The month before them is as fictional as the company."""

import random

from memoryconsole.demo.writers import Writer
from memoryconsole.health import readings
from memoryconsole.health.figure import HOUR, Figure, Unit
from memoryconsole.health.figures import FIGURES
from memoryconsole.health.models import Reading, State
from memoryconsole.privacy import erasure, purge
from memoryconsole.tenants.actors import Actor

HOURS = 30 * 24
# By figure: from how many hours ago, until how many, and its value meanwhile.
INCIDENTS = {
    "indexing": (86, 80, 14),
    "queues": (86, 80, 3100),
    "writes": (54, 40, 0.34),
    "deadlines": (400, 360, 1),
}
USUAL = {"queues": 20, "indexing": 0, "inbox": 90_000, "expiry": 900_000}
STEADY = ("provenance", "erasures", "actions", "evaluation")


def fill(system: Actor, planner: Actor) -> None:
    if mistake := Writer(planner, subject="tomas")("Has a cottage in Wales", days=3):
        erasing = erasure.start(system, erasure.of_memory(system, mistake))
        while purge.step(erasing.id):
            pass
    readings.take()
    dice = random.Random(0)
    Reading.objects.bulk_create(
        _earlier(FIGURES[now.figure], now, hours, dice)
        for now in Reading.objects.order_by("figure")
        for hours in range(1, HOURS)
    )


def _earlier(figure: Figure, now: Reading, hours: int, dice: random.Random) -> Reading:
    value, red = USUAL.get(figure.name, now.value or 0), now.is_red
    if figure.name == "evaluation" and hours > 7 * 24:
        value, red = 1, False
    elif figure.name not in STEADY and figure.unit != Unit.COUNT:
        value *= dice.uniform(0.8, 1.1) * (1 - hours / HOURS / 2)
    first, last, peak = INCIDENTS.get(figure.name, (0, 0, 0))
    if last < hours <= first:
        value, red = peak, True
    hour, state = now.hour - hours * HOUR, State.RED if red else State.GOOD
    return Reading(
        figure=figure.name,
        hour=hour,
        taken_at=hour,
        state=state,
        value=value,
        worst=value,
        was_red=red,
    )
