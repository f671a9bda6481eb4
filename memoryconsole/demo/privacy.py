"""Open requests, a hold and settings for the privacy officer's desk."""

from datetime import timedelta

from memoryconsole.demo.writers import Writer, ago
from memoryconsole.privacy import configure, reminders, requests
from memoryconsole.privacy.models import Regime, Request
from memoryconsole.tenants import holds, scopes, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Hold, LegalBasis


def fill(system: Actor, planner: Actor, support: Actor) -> None:
    member = reminders.officers(system.tenant).get()
    officer = Actor(system.tenant, member=member)
    configure.save_settings(
        officer,
        controller="Larkspur Travel Ltd",
        contact="privacy@larkspur.example",
        purposes="To plan and support your trips without asking the same things twice.",
        legal_basis=LegalBasis.CONTRACT,
        location="Ireland",
        authority="the Data Protection Commission",
        time_zone="Europe/Dublin",
        backup_days=30,
    )
    assert planner.agent
    configure.describe_agent(officer, planner.agent, provider="Example Models", location="Germany")

    subjects.save_subject(support, "jonas", name="Jonas Weber", emails=["jonas@example.com"])
    jonas = Writer(planner, subject="jonas")
    jonas("Prefers night trains", days=90, kind="preference")
    jonas("Lives in Leipzig", days=120, key="home.city")
    Writer(support, subject="tomas")("Shared a cabin with Jonas Weber to Vienna", days=50)
    requests.take_in(
        officer,
        Request.Right.ERASURE,
        name="Jonas Weber",
        email="jonas@example.com",
        details="I closed my account last month. Please delete what your assistant knows about me.",
        received_on=ago(24).date(),
    )

    access = requests.take_in(
        officer,
        Request.Right.ACCESS,
        subject=scopes.lock_subject("tomas"),
        details="Why was I offered flights from Manila? I would like to see all that you hold.",
        received_on=ago(9).date(),
        identity=Request.Identity.KNOWN_CONTACT,
    )
    requests.assign(officer, access.id, assignee=member)
    stranger = requests.take_in(
        officer,
        Request.Right.ACCESS,
        name="R. Alvarez",
        email="alvarez@example.net",
        received_on=ago(3).date(),
        regime=Regime.CALIFORNIA,
    )
    requests.ask_identity(officer, stranger.id, text="Which address did you book with?")

    disputing = subjects.save_subject(support, "ines", name="Inês Faria")
    Writer(support, subject="ines")("Disputes the charge for booking 4410", "system", days=20)
    review_on = ago(0).date() + timedelta(days=60)
    holds.place(
        officer, Hold(subject=disputing, ground=Hold.Ground.LEGAL_CLAIMS, review_on=review_on)
    )
