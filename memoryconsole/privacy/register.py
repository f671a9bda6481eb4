"""The register of requests, for an auditor or a regulator. It names nobody who asked."""

from typing import TextIO

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import spreadsheets
from memoryconsole.privacy import clock, requests
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.tenants.actors import Actor

FORMAT = 1
HEADER = """format reference right regime channel received_on acknowledged_on identity extended_on
    due_on state closed_on in_time refusal assignee"""


def write(actor: Actor, file: TextIO) -> None:
    settings = PrivacySettings.current()
    rows = []
    for request in requests.visible_to(actor).order_by("received_on", "created_at"):
        due_on = request.was_due_on or clock.read(request, settings).due_on
        closed_on = request.closed_at and clock.day_of(settings, request.closed_at)
        rows.append(
            [
                *(FORMAT, request.reference, request.right, request.regime, request.channel),
                *(request.received_on, request.acknowledged_on, request.identity),
                *(request.extended_on, due_on, request.state, closed_on),
                "yes" if (closed_on or clock.day_of(settings)) <= due_on else "no",
                request.refusal,
                request.assignee and request.assignee.label,
            ]
        )
    trail.record(actor, Action.REQUEST_READ, outcome="register")
    spreadsheets.write(file, HEADER.split(), rows)
