"""What the manual says of a memory's life, in plain objects with no database."""

from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

UNTRUSTED, INFERRED, STATED, OWN = range(4)
HELD = ("proposed", "quarantined")


class Place(NamedTuple):
    tenant: str
    subject: str | None
    scope: str | None


@dataclass(eq=False, repr=False)
class Version:
    text: str
    trust: int
    at: int
    review: str = "accepted"
    # The memories that it was made from, and the version that each then had.
    inputs: dict = field(default_factory=dict)
    # Those, and theirs in turn.
    ancestors: dict = field(default_factory=dict)
    number: int = 1
    retracted: bool = False
    source: str = "user"
    released: bool = False
    # The one agent to which a procedure's version is rolled out, if not to all.
    pilot: str = ""

    @property
    def is_a_home(self):
        return self.text.startswith("Lives in")

    def _repr_pretty_(self, printer, cycle):
        printer.text(repr(self))

    def __repr__(self):
        return self.text


@dataclass(eq=False, repr=False)
class Note:
    place: Place
    key: str | None
    kind: str
    live: Version
    state: str
    versions: list
    paused: bool = False
    expiry: str = "never"  # or "soon", or "past"
    replaced_by: "Note | None" = None
    replaced_at: int = 0
    id: str = ""

    def _repr_pretty_(self, printer, cycle):
        printer.text(repr(self))

    def __repr__(self):
        return f"<{self.live.text}: {self.status}, key {self.key}>"

    @property
    def expired(self):
        return any(each.expiry == "past" for each in (self, *self.live.ancestors))

    @property
    def status(self):
        if self.state in ("superseded", "rejected"):
            return self.state
        if self.expired:
            return "expired"
        paused = any(each.paused for each in (self, *self.live.ancestors))
        return "paused" if paused and self.state == "active" else self.state

    def given_to(self, agent):
        """The newest version whose rollout covers it."""
        earlier = [
            v for v in self.versions if v.number <= self.live.number and v.review == "accepted"
        ]
        return next((v for v in reversed(earlier) if v.pilot in ("", agent)), None)

    def wait_or_reject(self):
        waiting = [v for v in self.versions if v.review in HELD]
        if waiting := [v for v in waiting if self.kind == "procedure" or v is self.live]:
            self.live, self.state = waiting[0], waiting[0].review
        else:
            self.state = "rejected"
            self.close_waiting()

    def close_waiting(self, before=None):
        for version in self.versions:
            if version.review in HELD and (before is None or version.number < before):
                version.review = "rejected"


def outranks(note, other):
    return note.live.trust >= other.live.trust and note.live.at >= other.live.at


class Model:
    def __init__(self):
        self.notes, self.deleted_texts, self.clock = [], [], count()
        # The people who have turned use off, and a source that a policy is stopping.
        self.off, self.stopping = set(), {}

    def version(self, text, trust, inputs=()):
        """Something derived is as old as its newest input, and as trusted as its least."""
        version = Version(text, trust, next(self.clock))
        for note in inputs:
            version.inputs[note] = note.live
            version.ancestors |= note.live.ancestors | {note: note.live}
            version.trust = min(version.trust, note.live.trust)
            version.at = max(each.live.at for each in inputs)
        if version.trust == UNTRUSTED or any(note.status != "active" for note in inputs):
            version.review = "quarantined"
        elif version.trust == INFERRED:
            version.review = "proposed"
        return version

    def write(self, place, key, version, *, kind="preference", **flags):
        if kind == "procedure":
            version.review = "proposed"
        state = version.review if version.review in HELD else "active"
        note = Note(place, key, kind, version, state, [version], **flags)
        self.notes.append(note)
        self.settle(note, by_words=True)
        return note

    def correct(self, note, version):
        """Returns the memory that holds the new text."""
        less_trusted = version.trust < note.live.trust
        if less_trusted and version.review not in HELD and note.state == "active":
            return self.write(note.place, note.key, version, paused=note.paused)
        version.number = note.versions[-1].number + 1
        note.versions.append(version)
        if version.review not in HELD:
            self.make_live(note, version)
        return note

    def decline(self, note, version):
        version.review = "rejected"
        if version is note.live:
            note.wait_or_reject()
            self.retire_derived(note)

    def make_live(self, note, version):
        version.review = "accepted"
        note.close_waiting(version.number if note.kind == "procedure" else None)
        self.switch(note, version)

    def switch(self, note, version):
        new = version.text != note.live.text or note.state != "active"
        if version.text != note.live.text:
            self.retire_derived(note)
        note.live, note.state, note.replaced_by = version, "active", None
        self.settle(note, by_words=new)
        self.revive_derived(note)

    def set_expiry(self, note, expiry):
        expired = [each for each in self.notes if each.expired]
        note.expiry = expiry
        for each in expired:
            self.settle(each, by_words=True)

    def let_time_pass(self):
        for note in self.notes:
            if note.expiry == "soon":
                note.expiry = "past"

    def settle(self, note, *, by_words=False):
        """Under one key, or about one matter, the newer wins, unless it is less trusted."""
        current = [each for each in self.notes if each.state == "active" and not each.expired]
        if note not in current:
            return
        others = [each for each in current if each.place == note.place and each is not note]
        homes = by_words and note.live.is_a_home
        rivals = [
            e for e in others if (note.key and e.key == note.key) or (homes and e.live.is_a_home)
        ]
        if newer := [e for e in rivals if outranks(e, note) and e.live.at > note.live.at]:
            self.supersede(note, by=newer[0])
            return
        for rival in rivals:
            if outranks(note, rival):
                self.supersede(rival, by=note)

    def supersede(self, note, *, by):
        note.state, note.replaced_by, note.replaced_at = "superseded", by, by.live.at
        note.close_waiting()
        self.retire_derived(note, spare=by)

    def derived_from(self, note):
        return [each for each in self.notes if note in each.live.ancestors]

    def retire_derived(self, note, *, spare=None):
        for each in self.derived_from(note):
            if each is not spare:
                each.close_waiting()
                ends = {"active": "superseded"} | dict.fromkeys(HELD, "rejected")
                each.state = ends.get(each.state, each.state)

    def delete(self, note):
        """A version goes with any of its inputs, and a memory with its live version."""
        gone = {note}
        while more := {each for each in self.notes if gone & each.live.ancestors.keys()} - gone:
            gone |= more
        for each in self.notes:
            lost = [v for v in each.versions if each in gone or gone & v.ancestors.keys()]
            self.deleted_texts += [version.text for version in lost]
            each.versions = [version for version in each.versions if version not in lost]
            if each.replaced_by in gone:
                each.replaced_by = None
        self.notes = [each for each in self.notes if each not in gone]

    def retract(self, write):
        for note in self.notes:
            for version in note.versions:
                if version is write or write in version.ancestors.values():
                    version.review, version.retracted = "rejected", True
        for note in self.notes:
            if note.live.retracted and note.state in HELD:
                note.wait_or_reject()
        for note in self.notes:
            if note.live.retracted and note.state != "rejected":
                self.step_back(note)

    def apply_policy(self, source, rule):
        """It stops stored writes from one source, and is then withdrawn for new ones."""
        self.stopping = {source: rule}
        for note in [each for each in self.notes if each.state == "active"]:
            if note.state == "active" and self.is_stopped(note.live):
                note.live.review = {"refuse": "rejected", "review": "quarantined"}[rule]
                self.step_back(note)
        self.stopping = {}

    def is_stopped(self, version):
        rule = self.stopping.get(version.source)
        return rule == "refuse" or (rule == "review" and not version.released)

    def may_return(self, version):
        inputs_hold = all(
            note.state == "active" and note.live.text == then.text
            for note, then in version.inputs.items()
        )
        return version.review == "accepted" and inputs_hold and not self.is_stopped(version)

    def step_back(self, note):
        earlier = [v for v in note.versions if v.number < note.live.number and self.may_return(v)]
        if not earlier or note.state in HELD:
            self.give_way(note)
        elif note.state == "active":
            if note.live.review == "rejected" and note.kind != "procedure":
                note.close_waiting()
            left = note.live
            self.switch(note, earlier[-1])
            self.give_back(note, lambda older: note.live.at < older.replaced_at <= left.at)
        else:
            note.live = earlier[-1]

    def give_way(self, note):
        was_current = note.state == "active"
        note.wait_or_reject()
        self.retire_derived(note)
        if was_current:
            self.give_back(note)
        for older in [] if was_current else self.replaced_by(note):
            older.replaced_by = note.replaced_by

    def replaced_by(self, note):
        replaced = [e for e in self.notes if e.replaced_by is note and e.state == "superseded"]
        return sorted(replaced, key=lambda each: each.live.at)

    def give_back(self, note, test=lambda older: True):
        for older in filter(test, self.replaced_by(note)):
            if older.live.review == "rejected":
                older.state, older.replaced_by = "active", None
                self.step_back(older)
            elif not self.reinstate(older, by_words=True):
                self.give_back(older)

    def reinstate(self, note, *, by_words=False):
        if returns := note.state == "superseded" and self.may_return(note.live):
            note.state, note.replaced_by = "active", None
            self.settle(note, by_words=by_words)
            self.revive_derived(note)
        return returns

    def revive_derived(self, note):
        for each in [each for each in self.derived_from(note) if each.replaced_by is None]:
            self.reinstate(each)

    def listed(self, tenant, subject):
        """With no subject, what is shared."""
        return [note for note in self.notes if note.place[:2] == (tenant, subject)]

    def recalled(self, tenant, subject, scopes):
        places = {Place(tenant, who, scope) for who in (subject, None) for scope in (None, *scopes)}
        notes = [note for note in self.notes if note.place in places and note.status == "active"]
        return [note for note in notes if self.is_switched_on(note)]

    def is_switched_on(self, note):
        return not any(each.place[:2] in self.off for each in (note, *note.live.ancestors))
