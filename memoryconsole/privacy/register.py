"""The register of requests, for an auditor or a regulator. It names nobody who asked."""

from typing import TextIO

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib import spreadsheets
from memoryconsole.privacy import clock, requests
from memoryconsole.privacy.models import PrivacySettings, Request
from memoryconsole.tenants.actors import Actor

FORMAT = 1
COLUMNS = """format reference right regime channel received_on acknowledged_on identity extended_on
    due_on state closed_on in_time refusal assignee due_without_pauses identity_asked_on
    identity_given_on clarification_asked_on clarification_given_on fee_paid_on"""


def row(request: Request, settings: PrivacySettings) -> dict[str, object]:
    time = clock.read(request, settings)
    worked_out = {
        "format": FORMAT,
        "due_on": time.due_on,
        "due_without_pauses": time.unpaused,
        "closed_on": request.closed_at and time.today,
        "in_time": "yes" if time.in_time else "no",
        "assignee": request.assignee and request.assignee.label,
    }
    return {
        name: worked_out[name] if name in worked_out else getattr(request, name)
        for name in COLUMNS.split()
    }


def write(actor: Actor, file: TextIO) -> None:
    settings = PrivacySettings.current()
    found = requests.visible_to(actor).order_by("received_on", "created_at")
    rows = [row(each, settings).values() for each in found]
    trail.record(actor, Action.REQUEST_READ, outcome="register")
    spreadsheets.write(file, COLUMNS.split(), rows)
