"""Clients that keep working through every fault, and write down what they were told."""

import random
import threading
import time
import uuid
from itertools import count

import httpx

from memoryconsole.learning.configure import save_learning
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.setup import create_tenant
from tests.faults.book import Place, Promise, State
from tests.support import Agent, member_link

TENANTS = ["acme", "globex", "initech"]
CLIENTS_EACH = 3
SHARED, NARROW = "team:support", "project:kitchen"
NOTE, MESSAGE = "Note {}", "Remember that the boat {} floats."
USER = {"type": "user"}


def create_tenants():
    """Returns each one's key."""
    tokens = {}
    for slug in TENANTS:
        tenant = create_tenant(slug)
        tokens[slug] = Agent(tenant, "App", can="read,write,privacy", scopes=[SHARED]).token
        admin, _ = member_link(tenant, f"admin@{slug}.example", "admin")
        with tenant_scope(tenant.id):
            save_learning(Actor(tenant, member=admin), uses_model=True)
    return tokens


class Api:
    def __init__(self, url, token, book):
        self.book, headers = book, {"Authorization": f"Bearer {token}"}
        self.http = httpx.Client(
            base_url=f"{url}/api/v1", headers=headers, timeout=60, trust_env=False
        )

    def send(self, method, path, body=None, *, insist=True, headers=None, **query):
        """Repeats it under one idempotency key until there is an answer, or else returns None."""
        headers = {"Idempotency-Key": uuid.uuid4().hex, **(headers or {})}
        self.repeated, deadline = False, time.monotonic() + 300
        while time.monotonic() < deadline:
            try:
                response = self.http.request(method, path, json=body, headers=headers, params=query)
            except httpx.ConnectError:
                self.book.count("connections refused")
                time.sleep(0.25)
                continue
            except httpx.TransportError:
                self.book.count("requests cut")
            else:
                if response.status_code < 500:
                    return response
                self.book.count("answered 503")
                self.book.expect(response.status_code == 503, Promise.ANSWERED, describe(response))
            if not insist:
                self.book.count("left unanswered")
                return None
            self.repeated = True
            time.sleep(0.25)
        raise TimeoutError(f"{method} {path} was never answered.")

    def accepted(self, response):
        return response is not None and self.book.expect(
            response.is_success, Promise.ANSWERED, describe(response)
        )

    def write(self, text, place, **options):
        body = {"subject": place.subject, "scope": place.scope, "content": text, "source": USER}
        return self.send("POST", "memories", body, **options)

    def say(self, text, place, thread, **options):
        body = {"subject": place.subject, "messages": [{"role": "user", "content": text}]}
        return self.send("POST", f"threads/{thread}/messages", body, **options)

    def recall(self, entry, place):
        """Asks for its word from that place. Returns whether it came."""
        person = place.subject or "visitor"
        body = {"subject": person, "scopes": [place.scope] if place.scope else []}
        body |= {"query": entry.word, "search": ["memories", "messages"], "threshold": 0}
        asked_at, response = time.monotonic(), self.send("POST", "recall", body)
        places = {Place(place.tenant, person), place}
        return self.accepted(response) and entry in self.book.read(
            response.text, places, asked_at=asked_at
        )

    def is_paused(self, entry):
        """No client pauses. The server does, with what resembles a deleted or corrected text."""
        if not entry.place.subject:
            return False
        paused = self.send("GET", "memories", subject=entry.place.subject, status="paused")
        return any(entry.word in each["content"] for each in paused.json()["results"])


def describe(response):
    request = response.request
    return f"{request.method} {request.url.path}: {response.status_code} {response.text[:200]}"


class Client(threading.Thread):
    """Serves one person after another. Every tenant uses the same ids for its people."""

    def __init__(self, api, tenant, number, seed):
        super().__init__(daemon=True)
        self.api, self.book, self.tenant = api, api.book, tenant
        self.random, self.stopping = random.Random(f"{seed}/{tenant}/{number}"), threading.Event()
        self.people = (f"person-{number}-{n}" for n in count())
        self.move_on()

    def run(self):
        actions = {self.write: 30, self.say: 15, self.recall: 25, self.correct: 12, self.delete: 8}
        actions |= {self.probe: 5, self.clear_thread: 2, self.erase: 2, self.move_on: 3}
        while not self.stopping.wait(self.random.uniform(0, 0.3)):
            try:
                self.random.choices(list(actions), list(actions.values()))[0]()
            except Exception as error:
                self.book.broken[Promise.ANSWERED].append(f"A client stopped: {error!r}")
                raise

    def move_on(self):
        self.person, self.entries = Place(self.tenant, next(self.people)), []

    def add(self, wording, place, **more):
        self.entries.append(self.book.add(wording, place, **more))
        return self.entries[-1]

    def pick(self, *, message=False):
        kept = [e for e in self.entries if e.state == State.KEPT and bool(e.thread) == message]
        return self.random.choice(kept) if kept else None

    def insists(self):
        """Half the time it gives up instead, so that no retry mends what a fault left."""
        return self.random.random() < 0.5

    def keep(self, entry, response, action):
        if response is not None and response.status_code == 422 and "sensitive" in response.text:
            # The gate's classifier takes the odd made-up word for an illness.
            self.book.count("refused as sensitive")
        elif self.api.accepted(response):
            entry.state, memory = State.KEPT, response.json().get("memory", {})
            entry.id, entry.version = memory.get("id"), memory.get("version")
            self.book.count(action)

    def write(self):
        narrow, shared = self.person._replace(scope=NARROW), Place(self.tenant, None, SHARED)
        entry = self.add(NOTE, self.random.choice([self.person] * 4 + [narrow, shared]))
        self.keep(entry, self.api.write(entry.text, entry.place, insist=self.insists()), "writes")

    def say(self):
        entry = self.add(MESSAGE, self.person, thread=self.random.choice(["trip", "work"]))
        response = self.api.say(entry.text, entry.place, entry.thread, insist=self.insists())
        self.keep(entry, response, "messages")

    def correct(self):
        if not (old := self.pick()):
            return
        new = old.later = self.add(NOTE, old.place, earlier=old)
        old.state, path = State.CHANGING, f"memories/{old.id}"
        headers, body = {"If-Match": f'"{old.version}"'}, {"content": new.text, "source": USER}
        response = self.api.send("PATCH", path, body, headers=headers, insist=self.insists())
        self.keep(new, response, "corrections")
        if new.state == State.KEPT:
            old.end(State.CORRECTED)

    def delete(self):
        if entry := self.pick():
            self.remove([entry], "deletions", f"memories/{entry.id}")

    def clear_thread(self):
        if one := self.pick(message=True):
            said = [e for e in self.entries if e.thread == one.thread and e.state != State.DELETED]
            path = f"threads/{one.thread}/messages"
            self.remove(said, "threads cleared", path, subject=one.place.subject)

    def remove(self, entries, action, path, **query):
        for entry in entries:
            entry.state = State.CHANGING
        response = self.api.send("DELETE", path, insist=self.insists(), **query)
        done_before = response is not None and self.api.repeated and response.status_code == 404
        if done_before or self.api.accepted(response):
            self.book.count(action)
            for entry in entries:
                entry.end(State.DELETED)

    def erase(self):
        if not (last := self.pick(message=True)):
            return
        response = self.api.send("POST", "erasures", {"subject": self.person.subject})
        if self.api.accepted(response):
            self.book.count("erasures")
            self.book.erasures.append((self.tenant, response.json()["id"]))
            for entry in self.entries:
                if entry.place.subject:
                    entry.end(State.DELETED)
            self.api.recall(last, self.person)
        self.move_on()

    def recall(self):
        if self.entries:
            entry = self.random.choice(self.entries)
            found = self.api.recall(entry, entry.place)
            lost = entry.state == State.KEPT and not found and not self.api.is_paused(entry)
            self.book.expect(not lost, Promise.KEPT, f"{entry.word} was not recalled")
            self.book.count("recalls")

    def probe(self):
        """Asks for anybody's word and id, in this tenant and as this person."""
        entry = self.random.choice(list(self.book.entries.values()) or [None])
        if entry and entry.place != self.person:
            self.api.recall(entry, self.person)
            if entry.id and entry.place.tenant != self.tenant:
                status = self.api.send("GET", f"memories/{entry.id}").status_code
                self.book.expect(status == 404, Promise.SCOPED, f"{entry.word} was read by its id")
            self.book.count("probes of other scopes")
