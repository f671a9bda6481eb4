"""Random lives of memories, through the API and the pages, must match `model.py` at each step."""

import hashlib
import re
from collections import Counter
from itertools import count

from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from memoryconsole.tenants.setup import create_tenant
from tests.desk import PASSING, REINSTATED, Desk, effects, revision_id
from tests.proof.effort import EFFORT, seeded, trying
from tests.proof.model import HELD, INFERRED, OWN, STATED, UNTRUSTED, Model, Place
from tests.support import Agent, Person, as_owner, columns_holding, in_days, pass_days, run_jobs

LIVES, STEPS = 4 * EFFORT, 30
MUST_HAPPEN = {
    *("write", "hold", "derive", "correct as agent", "correct as person", "pause"),
    *("approve", "retract", "expire", "delete", "recall"),
    *("active", "paused", "expired", "superseded", "rejected", *HELD),
    *("paused with its input", "expired with its input"),
    *("move", "merge", "policy", "switch", "restrict", "pilot", "roll back", "retract an input"),
}
SHARED, NARROW = "team:support", "project:kitchen"
MIRA = Place("acme", "mira", None)
SHARED_PLACE = Place("acme", None, SHARED)
PLACES = [
    MIRA,
    Place("acme", "mira", NARROW),
    Place("acme", "mira-2", None),
    SHARED_PLACE,
    Place("globex", "mira", None),
]
OWNERS = list(dict.fromkeys(place[:2] for place in PLACES))
TRUST = {"user": STATED, "web": UNTRUSTED, "inference": INFERRED}
EXPIRY_DAYS = {"past": -1, "soon": 0.1}

# Mostly in one place and under one key, since the faults are where memories meet.
places = st.sampled_from([MIRA] * 4 + PLACES)
keys = st.sampled_from(["drink", "drink", "seat", None])
derived_keys = st.sampled_from([None, None, None, "drink", "seat"])
starts = st.sampled_from([None, "pause", "expire"])
speakers = st.sampled_from(["user", "agent"])
numbers = count()
_TOWNS = """
    Dublin Lisbon Oslo Madrid Vienna Prague Warsaw Helsinki Athens Budapest Brussels Tokyo
    Nairobi Toronto Sydney Lima Cairo Seoul Mumbai Bogota Stockholm Copenhagen Amsterdam Zurich
    Munich Naples Glasgow Chicago Boston Denver Lagos Jakarta
"""


def new_text():
    """No two are alike enough to be taken for a repeat or for a change."""
    digest = hashlib.sha256(str(next(numbers)).encode()).digest()
    word = "".join("bdfgklmnprstvz"[n % 14] + "aeiou"[n % 5] for n in digest[:5])
    return f"Note {word}"


def word_of(text):
    return text.split()[-1]


def source(type, version):
    """Each write has a reference of its own, by which it can be retracted."""
    return {"type": type, "ref": f"record/{word_of(version.text)}"}


def on(choices):
    """Makes a rule that is given one of `choices(model)`, and runs only when there is one."""

    def decorate(**strategies):
        def make(method):
            def step(self, data, **drawn):
                method(self, data.draw(st.sampled_from(choices(self.model))), **drawn)

            step.__name__ = method.__name__
            possible = precondition(lambda self: choices(self.model))
            return possible(rule(data=st.data(), **strategies)(step))

        return make

    return decorate


def notes(test=lambda note: True):
    """Most often one on which another stands, so that changes have somewhere to spread."""

    def weight(model, note):
        return 10 if any(each.status == "active" for each in model.derived_from(note)) else 1

    return on(lambda model: [n for n in model.notes if test(n) for _ in range(weight(model, n))])


def versions(test):
    return on(lambda model: [(n, v) for n in model.notes for v in n.versions if test(n, v)])


def editable(note):
    return note.kind == "preference" and note.state in ("active", "superseded")


def in_use(note):
    return note.kind == "preference" and note.state == "active"


def is_input(model, note):
    return in_use(note) and any(map(in_use, model.derived_from(note)))


class Hurried:
    """Does not wait for the page that follows. The model says what must have happened."""

    def submit(self, path, **data):
        response = self.post(path, data)
        assert response.status_code == 302, response.text


class HurriedPerson(Hurried, Person):
    pass


class HurriedReviewer(Hurried, Desk):
    pass


class Organisation:
    def __init__(self, tenant):
        self.host = Agent(tenant, "App", can="read,write,link", scopes=[SHARED])
        self.tester = Agent(tenant, "Tester", scopes=[SHARED])
        self.reviewer = HurriedReviewer(tenant, "reviewer", "admin", "privacy_officer")
        self.people = {name: HurriedPerson(self.host, name) for name in ("mira", "mira-2")}


class Memories(RuleBasedStateMachine):
    def __init__(self, tenants, seen):
        super().__init__()
        self.tenants, self.seen, self.model = tenants, seen, Model()
        self.touched, self.towns = set(), iter(_TOWNS.split())

    def at(self, place, action):
        self.seen[action] += 1
        self.touched |= {place[:2]} if place.subject else set(OWNERS)
        return self.tenants[place.tenant]

    def expect(self, response, note, version):
        answer = response.json()
        assert response.status_code < 300, answer
        assert (answer["outcome"] in HELD) == (version.review in HELD), answer
        assert note.id in ("", answer["memory"]["id"])
        note.id = answer["memory"]["id"]

    def send(self, action, place, key, type, version, kind="preference", expiry="never"):
        version.source = type
        note = self.model.write(place, key, version, kind=kind, expiry=expiry)
        response = self.at(place, action).host.write(
            version.text,
            source(type, version),
            subject=place.subject,
            scope=place.scope,
            key=key,
            kind=kind,
            derived_from=[each.id for each in version.inputs],
            expires_at=None if expiry == "never" else in_days(EXPIRY_DAYS[expiry]),
        )
        self.expect(response, note, version)
        return note

    @initialize(key=keys, derived_key=derived_keys, then=starts, luck=st.integers(0, 1000))
    def begin(self, key, derived_key, then, luck):
        assume(luck)  # Hypothesis starts with the simplest example, which repeats one rule
        first = self.send("write", MIRA, key, "user", self.model.version(new_text(), STATED))
        derived = self.model.version(new_text(), STATED, [first])
        self.send("derive", MIRA, derived_key, "summary", derived)
        if then == "pause":
            self.toggle_pause(first)
        elif then == "expire":
            self.toggle_expiry(first)

    @rule(place=places, key=keys, type=speakers, expiry=st.sampled_from(["never", "never", "soon"]))
    def write(self, place, key, type, expiry):
        version = self.model.version(new_text(), STATED)
        self.send("write", place, key, type, version, expiry=expiry)

    @rule(type=speakers)
    def move(self, type):
        self.new_home(type)

    def new_home(self, type):
        """With no key: its words alone say that it replaces the last home."""
        text = f"Lives in {next(self.towns)}"
        return self.send("move", MIRA, None, type, self.model.version(text, STATED))

    @rule()
    def merge_and_undo(self):
        home = self.new_home("user")
        self.send("derive", MIRA, None, "summary", self.model.version(new_text(), STATED, [home]))
        twin = self.model.version(home.live.text.replace("Lives", "I live"), STATED)
        twin = self.send("merge", MIRA, None, "user", twin)
        reviewer = self.tenants["acme"].reviewer
        reviewer.submit("/staff/learning")
        run_jobs()
        self.model.supersede(home, by=twin)
        self.compare("acme", "mira")
        [(decision,)] = as_owner(
            "SELECT id FROM consolidation_decision WHERE other_id = %s", home.id
        )
        reviewer.submit(f"/staff/learning/decisions/{decision}/undo")
        self.model.reinstate(home)
        self.compare("acme", "mira")
        self.delete_note(twin, by_person=False)

    @notes(lambda note: note.live.source == "agent" and note.place.tenant == "acme")(
        how=st.sampled_from(["refuse", "review"])
    )
    def apply_a_policy(self, note, how):
        reviewer, changes = (
            self.at(SHARED_PLACE, "policy").reviewer,
            {"sources.agent.preference": how},
        )
        preview = reviewer.draft_policy(changes)
        self.matches_the_model()
        path = re.search(r'action="([^"]*/publish)"', preview)[1]
        assert effects(reviewer.finish(path, {"apply": ""})) == effects(preview)
        as_owner("UPDATE tenants_policyversion SET published_at = NULL")
        others = [each for each in self.model.notes if each.place.tenant != "acme"]
        self.model.notes = [each for each in self.model.notes if each not in others]
        self.model.apply_policy("agent", how)
        self.model.notes += others
        self.touched |= set(OWNERS)

    @rule()
    def switch_use(self):
        self.model.off ^= {MIRA[:2]}
        body = {"subject": "mira", "may_use": MIRA[:2] not in self.model.off}
        self.at(SHARED_PLACE, "switch").host.ok("POST", "switches", body)

    @rule()
    def restrict_and_lift(self):
        [(id,)] = as_owner(
            "SELECT id FROM tenants_subject WHERE external_id = 'mira' AND tenant_id = %s",
            self.tenants["acme"].host.tenant.id,
        )
        officer, off = self.at(SHARED_PLACE, "restrict").reviewer, self.model.off
        officer.submit(f"/staff/privacy/people/{id}/restriction")
        self.model.off = off | {MIRA[:2]}
        self.matches_the_model()
        officer.submit(f"/staff/privacy/people/{id}/restriction", told="on")
        self.model.off = off

    @rule(pilots=st.lists(st.sampled_from(["", "App", "Tester"]), min_size=1, max_size=2))
    def roll_out(self, pilots):
        """The next versions of one shared procedure, each to one agent or to all."""
        for pilot in pilots:
            version = self.model.version(new_text(), STATED)
            live = [
                e
                for e in self.model.listed("acme", None)
                if (e.kind, e.state) == ("procedure", "active")
            ]
            if live:
                version.review = "proposed"
                host = self.at(SHARED_PLACE, "hold").host
                response = host.edit(shown(live[0]), version.text, source("user", version))
                self.expect(response, note := self.model.correct(live[0], version), version)
            else:
                note = self.send("hold", SHARED_PLACE, None, "user", version, kind="procedure")
            version.pilot = pilot
            self.seen["pilot"] += bool(pilot)
            self.decide_on(note, version, yes=True)

    @notes(lambda note: (note.kind, note.state) == ("procedure", "active"))()
    def roll_back(self, note):
        reviewer = self.at(note.place, "roll back").reviewer
        reviewer.confirm(f"/staff/procedures/{note.id}/roll-back", version=note.live.number)
        note.live.review = "rejected"
        self.model.step_back(note)

    @rule(place=places, key=keys, how=st.sampled_from(["web", "inference", "procedure"]))
    def write_what_is_held(self, place, key, how):
        if how == "procedure":
            version = self.model.version(new_text(), STATED)
            self.send("hold", place, None, "user", version, kind="procedure")
        else:
            how = how if place.subject else "web"
            self.send("hold", place, key, how, self.model.version(new_text(), TRUST[how]))

    @notes(in_use)(key=derived_keys, place=places, with_another=st.booleans())
    def derive(self, note, key, place, with_another):
        if place.tenant != note.place.tenant or note.place.subject not in (None, place.subject):
            place = note.place
        others = [e for e in self.model.listed(*place[:2]) if in_use(e) and e is not note]
        inputs = [note, *others[-1:]] if with_another else [note]
        self.send("derive", place, key, "summary", self.model.version(new_text(), STATED, inputs))

    @notes(editable)(type=st.sampled_from(["user", "user", "web"]))
    def correct_as_agent(self, note, type):
        version = self.model.version(new_text(), TRUST[type])
        version.source = type
        host = self.at(note.place, "correct as agent").host
        response = host.edit(shown(note), version.text, source(type, version))
        if note.state == "superseded":
            assert response.status_code == 409
        else:
            self.expect(response, self.model.correct(note, version), version)

    @notes(lambda note: editable(note) and note.place.subject)()
    def correct_as_person(self, note):
        version = self.model.version(new_text(), OWN)
        person = self.at(note.place, "correct as person").people[note.place.subject]
        person.correct(shown(note), version.text)
        self.model.correct(note, version)

    @notes()()
    def pause_or_resume(self, note):
        self.toggle_pause(note)

    def toggle_pause(self, note):
        note.paused = not note.paused
        tenant = self.at(note.place, "pause")
        if note.place.subject:
            tenant.people[note.place.subject].act("pause" if note.paused else "resume", shown(note))
        else:
            tenant.host.ok("PATCH", f"memories/{note.id}/controls", {"paused": note.paused})

    @versions(lambda note, version: version.review in HELD)(yes=st.sampled_from([1, 1, 1, 0]))
    def decide(self, chosen, yes):
        self.decide_on(*chosen, yes)

    def decide_on(self, note, version, yes):
        version.released = bool(yes)
        tenant = self.at(note.place, "approve" if yes else "decline")
        if version.trust == INFERRED:
            path = f"/me/questions/{revision_id(shown(note))}"
            tenant.people[note.place.subject].submit(path, right="yes" if yes else "no")
        elif note.kind == "procedure" and yes:
            evidence = f"memories/{note.id}/revisions/{version.number}/evidence"
            tenant.tester.ok("POST", evidence, {"cases": PASSING})
            agents = [
                each.key.agent_id
                for each in (tenant.host, tenant.tester)
                if each.name == version.pilot
            ]
            tenant.reviewer.approve(shown(note), version.number, agents=agents)
        else:
            action = "release" if yes else "reject"
            tenant.reviewer.decide(shown(note), action, version.number, reason="Not so.")
        if not yes:
            self.model.decline(note, version)
        elif version.trust == INFERRED:
            self.model.correct(note, self.model.version(version.text, OWN))
            version.review = "accepted"
        elif note.live.trust != OWN:  # nobody else may replace the person's own words
            self.model.make_live(note, version)

    @versions(lambda note, version: version.trust != OWN and not version.retracted)()
    def retract(self, chosen):
        self.retract_version(*chosen)

    def retract_version(self, note, version):
        reviewer, selection = (
            self.at(note.place, "retract").reviewer,
            {"ref": source("", version)["ref"]},
        )
        preview = re.search(
            r"To reinstate</dt><dd>(\d+)", reviewer.post("/staff/incidents", selection).text
        )
        assert effects(reviewer.retract(**selection)).get(REINSTATED, "0") == preview[1]
        self.model.retract(version)

    @on(lambda model: [n for n in model.notes if n.live.trust != OWN and is_input(model, n)])()
    def retract_an_input(self, note):
        self.at(note.place, "retract an input")
        self.retract_version(note, note.live)

    @notes(lambda note: note.kind == "preference")()
    def expire_or_keep(self, note):
        self.toggle_expiry(note)

    def toggle_expiry(self, note):
        expiry = "never" if note.expiry == "past" else "past"
        body = {"expires_at": None if expiry == "never" else in_days(EXPIRY_DAYS[expiry])}
        self.at(note.place, "expire").host.ok("PATCH", f"memories/{note.id}/controls", body)
        self.model.set_expiry(note, expiry)

    @notes(lambda note: note.expiry == "soon")()
    def let_time_pass(self, note):
        self.touched |= set(OWNERS)
        pass_days(2 * EXPIRY_DAYS["soon"])
        self.model.let_time_pass()

    @notes()(by_person=st.booleans())
    def delete(self, note, by_person):
        self.delete_note(note, by_person)

    def delete_note(self, note, by_person):
        tenant = self.at(note.place, "delete")
        if by_person and note.place.subject:
            tenant.people[note.place.subject].forget(shown(note))
        else:
            tenant.host.ok("DELETE", f"memories/{note.id}")
        self.model.delete(note)

    @invariant()
    def matches_the_model(self):
        while self.touched:
            self.compare(*self.touched.pop())

    def compare(self, tenant, subject):
        host = self.tenants[tenant].host
        listed = host.ok("GET", "memories", **address(subject))["results"]
        assert {m["id"]: (m["content"], m["version"], m["status"]) for m in listed} == {
            note.id: (note.live.text, note.live.number, note.status)
            for note in self.model.listed(tenant, subject)
        }
        self.seen.update(map(condition, self.model.listed(tenant, subject)))
        # This one owes nothing to the model: two values for a key are never both given silently.
        active = [memory for memory in listed if memory["status"] == "active" and memory["key"]]
        for one in active:
            rivals = {
                m["id"] for m in active if (m["key"], m["scope"]) == (one["key"], one["scope"])
            }
            assert rivals - {one["id"]} <= set(one["conflicts"]), self.model.notes
        self.recall(tenant, subject, [SHARED, NARROW] if subject else [SHARED])
        if self.model.listed(tenant, subject):
            self.read_as_an_agent(tenant, subject)

    def read_as_an_agent(self, tenant, subject):
        """By each route of a key that obeys the person's switches."""
        tester, theirs = self.tenants[tenant].tester, self.model.listed(tenant, subject)
        seen = [note for note in theirs if self.model.is_switched_on(note)]
        seen = [note for note in seen if note.state != "active" or note.given_to("Tester")]
        given = [note for note in seen if note.status == "active"]
        for headers, expected in (({}, seen), ({"Memory-Caller": "model"}, given)):
            listed = tester.ok("GET", "memories", headers=headers, **address(subject))["results"]
            found = {each["id"] for each in listed}
            # Nothing that is paused, whatever else has become of it.
            unpaused = {note.id for note in expected if note.status != "paused"}
            assert {note.id for note in given} <= found <= unpaused
            texts = {each["id"]: each["content"] for each in listed}
            assert all(texts[note.id] == note.given_to("Tester").text for note in given)
            status = tester.send(
                "GET", f"memories/{theirs[-1].id}/revisions", headers=headers
            ).status_code
            assert status == (200 if theirs[-1].id in found else 404)
        if subject:
            own = [note for note in given if not note.place.scope]
            found = tester.ok("POST", "/mem0/v3/memories/", {"filters": {"user_id": subject}})[
                "results"
            ]
            assert {each["id"] for each in found} == {note.id for note in own}
            themes = tester.ok("GET", "profile", subject=subject)["topics"]
            lasting = [n for n in own if n.kind == "preference" and n.live.trust >= STATED]
            assert sum(each["count"] for each in themes) == len(lasting)

    def recall(self, tenant, subject, scopes):
        found = self.tenants[tenant].host.recall("note", subject=subject, scopes=scopes, limit=100)
        expected = self.model.recalled(tenant, subject, scopes)
        versions = filter(None, (note.given_to("App") for note in expected))
        assert sorted(found) == sorted(version.text for version in versions)

    @rule(place=places, scopes=st.sampled_from([[], [NARROW], [SHARED]]))
    def recall_narrowly(self, place, scopes):
        self.seen["recall"] += 1
        self.recall(place.tenant, place.subject or "mira", scopes)

    def teardown(self):
        if not self.model.notes and not self.model.deleted_texts:
            return
        try:
            for owner in OWNERS:
                self.compare(*owner)
            for text in [each for each in self.model.deleted_texts if "Note" in each][-2:]:
                assert columns_holding(word_of(text)) <= {"reviews_operation.ref"}
        finally:
            for tenant, subject in OWNERS:
                self.tenants[tenant].host.ok("DELETE", "memories", **address(subject))
            self.tenants["acme"].host.ok("POST", "switches", {"subject": "mira", "may_use": True})


def condition(note):
    by_itself = note.paused or note.expiry == "past"
    inherited = note.state == "active" != note.status and not by_itself
    return f"{note.status} with its input" if inherited else note.status


def shown(note):
    return {"id": note.id, "version": note.live.number}


def address(subject):
    return {"subject": subject} if subject else {"scope": SHARED}


def live_one_life(tenants, seen, number):
    # A run for each, since within a run Hypothesis spends its first examples on near copies.
    machine = seeded(f"life {number}")(lambda: Memories(tenants, seen))
    run_state_machine_as_test(machine, settings=trying(1, stateful_step_count=STEPS))


def test_any_sequence_of_changes_matches_the_model(tenant, without_meaning):
    tenants = {"acme": Organisation(tenant), "globex": Organisation(create_tenant("globex"))}
    seen, lives = Counter(), 0
    while lives < LIVES or not seen.keys() >= MUST_HAPPEN:
        assert lives < 4 * LIVES, f"These never happened: {MUST_HAPPEN - seen.keys()}"
        live_one_life(tenants, seen, lives)
        lives += 1
        print(f"After {lives} lives, these have not happened: {sorted(MUST_HAPPEN - seen.keys())}")
    print(dict(seen))
