"""The privacy officer's desk, and a person with something in every store."""

import io
import json
import re
import zipfile
from datetime import date

from allauth.mfa.models import Authenticator

from memoryconsole.oauth.models import Connection
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.signin.models import Identity
from memoryconsole.tenants.isolation import tenant_scope
from tests.desk import PASSING, revision_id
from tests.imports.steps import bring, preview
from tests.support import Agent, Person, Staff, as_owner, run_jobs
from tests.threads.shapes import assistant, user

DESK = "/staff/privacy"


def subject_id(external_id):
    [(id,)] = as_owner("SELECT id::text FROM tenants_subject WHERE external_id = %s", external_id)
    return id


def latest(table):
    return as_owner(f"SELECT id::text FROM {table} ORDER BY created_at DESC LIMIT 1")[0][0]


def configure(tenant, **settings):
    with tenant_scope(tenant.id):
        PrivacySettings.objects.update_or_create(settings)


def erase(host, **what):
    started = host.send("POST", "erasures", what or {"subject": "mira"})
    assert started.status_code == 202, started.content
    run_jobs()
    return host.ok("GET", f"erasures/{started.json()['id']}")


def unzip(response):
    assert response.status_code == 200, response.content
    data = response.getvalue()
    assert len(data) == int(response["Content-Length"])
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def export(host, subject="mira"):
    id = host.ok("POST", "exports", {"subject": subject})["id"]
    run_jobs()
    return unzip(host.send("GET", f"exports/{id}/download"))


def summary(files):
    return json.loads(files["export.json"])


def link(page, route):
    return re.search(rf"/{route}/[0-9a-f]{{96,}}", page)[0]


class Officer(Staff):
    def __init__(self, tenant, *roles, **options):
        super().__init__(tenant, "privacy_officer", *roles, **options)

    def take_in(self, right, subject="", **fields):
        path = f"{DESK}/requests/new" + (f"?id={subject_id(subject)}" if subject else "")
        given = {"regime": "eu", "received_on": date.today(), "identity": "in_person"}  # noqa: DTZ011
        self.submit(path, right=right, **given | fields)
        return f"{DESK}/requests/{latest('privacy_request')}"

    def hold(self, subject="mira", keeps=("memories", "threads")):
        path = f"{DESK}/people/{subject_id(subject)}/hold"
        covered = {f"keeps_{each}": "on" for each in keeps}
        self.submit(path, ground="legal_claims", review_on="2030-01-01", note=subject, **covered)
        return latest("tenants_hold")

    def release(self, hold):
        self.submit(f"{DESK}/holds/{hold}/release")
        run_jobs()

    def merge(self, keep, other):
        path = f"{DESK}/people/{subject_id(keep)}/merge"
        return self.submit(path, id=subject_id(other), merge="")

    def decide(self, decision, **fields):
        waiting = as_owner("SELECT id FROM privacy_finding WHERE decision = ''")
        assert waiting
        ids = [id for (id,) in waiting]
        fields = {f"{name}-{id}": value for name, value in fields.items() for id in ids}
        return self.submit(f"{DESK}/mentions/decide", id=ids, decision=decision, **fields)


def plant(tenant, host, admin, officer, who):
    """Leaves `who`, as id and as marker, in every table that can be about a person."""
    names = {"name": f"{who} Name", "emails": [f"{who}@example.com"], "aliases": [f"{who}alias"]}
    host.ok("PATCH", f"subjects/{who}", names)
    host.remember(f"Once {who}", subject=f"{who}-old")
    officer.merge(who, f"{who}-old")
    person, login = Person(host, who), Staff(tenant, subject=who)
    [(address,)] = as_owner(
        """INSERT INTO account_emailaddress (email, verified, "primary", user_id)
           VALUES (%s, false, false, %s) RETURNING id""",
        f"{who}@login.example",
        login.member.user_id,
    )
    as_owner(
        "INSERT INTO account_emailconfirmation VALUES (DEFAULT, now(), null, %s, %s)", who, address
    )
    as_owner(
        """INSERT INTO tenants_invitation
           (id, tenant_id, digest, email, roles, subject_id, invited_by_id, created_at, expires_at)
           VALUES (gen_random_uuid(), %s, '', %s, '{}', %s, %s, now(), '2999-01-01')""",
        *(tenant.id, f"{who}@invited.example", login.member.subject_id, admin.member.id),
    )
    admin.submit("/staff/reason", **{"stated-purpose": "support", "stated-note": "Ticket 4711"})
    with tenant_scope(tenant.id):
        Identity.objects.create(member=login.member, issuer="https://id.example", digest=who)
    Authenticator.objects.create(user=login.member.user, type="totp", data={"secret": who})
    own = Agent(tenant, "Own", subject=who, scopes=[f"project:{who}"])
    with tenant_scope(tenant.id):
        Connection.objects.create(key=own.key, redirect_uri=f"https://{who}.example/callback")
    host.ok("POST", "console-links", {"subject": who, "return_url": f"https://{who}.example"})
    host.ok("POST", "consents", {"subject": who, "topic": "health", "given": True, "wording": who})
    person.switch("may_learn", "", agent="Idle")

    def remember(text, source="user", **fields):
        return host.remember(f"{text} {who}", source, subject=who, **fields)

    def everything():
        """The marker that they share makes them all look alike."""
        return [each["id"] for each in host.list(subject=who) + host.thread(who, subject=who)]

    [message] = host.say(who, ("user", f"I keep {who} bees"), subject=who)
    said = {"type": "message", "role": "user", "content": f"I work at {who.title()}"}
    host.add(who, assistant("OK"), said, assistant("OK"), user("Hi"), subject=who)
    file = {"type": "file", "url": f"data:application/{who};base64,AAAA"}
    host.add(who, {"role": "user", "parts": [file]}, subject=who)
    host.context(who, subject=who, keep_turns=1, memory_tokens=0)
    state = {"subject": who, "state": {"goal": who}}
    host.ok("PUT", f"threads/{who}/state", state, headers={"If-Match": "0"})
    origin = {"type": "user", "ref": who, "quote": who}
    first = remember("Keeps wasps", origin, key=who, thread=who, metadata={who: 1})
    host.edit(first, f"Keeps bees {who}", spare=everything())
    remember("Keeps hens", {"type": "web", "ref": who}, key=who)
    remember("Sums up", "summary", derived_from=[first["id"], message], derived_by={"rule": who})
    remember("Likes pop-ups", {"type": "web", "ref": who}, kind="preference")
    friend = f"friend-{len(who)}"
    host.ok("PATCH", f"subjects/{friend}", {})
    remember("Knows someone", mentions=[friend])
    host.remember(f"Lent a ladder to {who}", subject=friend, mentions=[who])
    shared = {"subject": None, "scope": "team:support", "derived_from": [first["id"]]}
    host.remember(f"Many keep bees {who}", "summary", **shared)
    person.forget(remember("Deleted"), spare=everything())
    bring(person, f"Imported {who}")
    preview(person, f"Uploaded {who}")
    own.write(
        f"Own note {who}", subject=who, scope=f"project:{who}", headers={"Idempotency-Key": who}
    )
    procedure = own.remember(f"Greet {who}", subject=who, kind="procedure")
    host.ok(
        "POST", f"memories/{procedure['id']}/revisions/1/evidence", {"cases": PASSING, "ref": who}
    )
    admin.submit(f"/staff/versions/{revision_id(procedure)}/comment", text=who)
    admin.submit("/staff/incidents?roll_back", subject=who, since="2999-01-01T00:00", start="")
    checked = {"should_return": first["id"], "answer": who, "thread": who, "facts": who}
    admin.submit("/staff/evaluation/cases/new", subject=who, query=who, purpose=who, **checked)
    admin.post("/staff/evaluation")
    recall = host.ask("bees", subject=who)["id"]
    host.ok("POST", "actions", {"recall": recall, "name": who})
    officer.submit(f"{DESK}/holds/{officer.hold(who)}/release")
    case = officer.take_in("access", who, name=who, details=who)
    officer.submit(f"{case}/note", text=who)
    officer.submit(f"{case}/copy")
    run_jobs()
    officer.decide("released", text=who)
    officer.submit(f"{case}/answer", text=who)
    as_owner(
        """INSERT INTO privacy_notice (id, tenant_id, step_id, state, cause, text, sealed_address)
           VALUES (gen_random_uuid(), %s, %s, 'failed', '550', '', '')""",
        *(tenant.id, latest("privacy_step")),
    )
    run_jobs()
    return person, login, own
