"""The demo's other customers and their last six weeks, added by a job once the demo is ready."""

import logging
import random
import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from memoryconsole.demo import customers
from memoryconsole.demo.backdating import MEMORIES, RECALLS, REQUESTS, THREADS, as_of
from memoryconsole.demo.writers import PLANNER, SUPPORT, ago
from memoryconsole.gate.vocabulary import Kind, Outcome, SourceType
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.learning import extraction
from memoryconsole.lib.errors import NotFound, Problem
from memoryconsole.memories.models import Revision
from memoryconsole.memories.write import remember
from memoryconsole.memories.write.candidates import Candidate, Origin, Written
from memoryconsole.privacy import requests
from memoryconsole.privacy.models import Request
from memoryconsole.recall import actions
from memoryconsole.recall.recall import recall
from memoryconsole.reviews import decisions
from memoryconsole.tenants import subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Key, Member, Role, Subject
from memoryconsole.text import encoder
from memoryconsole.threads.append import NewMessage, append

logger = logging.getLogger(__name__)

DAYS = 42
# The reviewer has decided the held writes that are older than this.
BACKLOG = timedelta(days=5)


def start() -> None:
    queue.enqueue(kinds.DEMO_CROWD, uuid.UUID(int=0))


def run(job: Job) -> bool:
    """Add one customer. The job's object id counts them, so a restart goes on from there."""
    if settings.HOME.path.name != "demo":  # the demo's backup, restored in another home
        return False
    number = job.target.int
    try:
        with transaction.atomic(), encoder.caching():
            Customer(number).add()
    except Problem as problem:
        # Someone who is trying the demo may have revoked a key, or removed a member.
        logger.info("Customer %s of the demo is left out: %s.", number, problem.code)
    job.object_id = uuid.UUID(int=number + 1)
    job.save(update_fields=["object_id"])
    return number + 1 < len(customers.NAMES)


def _agent(name: str) -> Actor:
    for key in Key.objects.filter(agent__name=name).order_by("created_at"):
        if key.is_live:
            return Actor(key.tenant, key=key)
    raise NotFound


def _staff(role: Role) -> Actor:
    if member := Member.objects.filter(roles__contains=[role]).first():
        return Actor(member.tenant, member=member)
    raise NotFound


class Customer:
    """One invented person. Their number decides all that happens to them."""

    def __init__(self, number: int) -> None:
        self.number, self.dice = number, random.Random(number)
        self.id, self.name = f"cus_{1000 + number}", customers.NAMES[number]
        self.blanks = {name: self.dice.choice(words) for name, words in customers.BLANKS.items()}
        self.agents = [_agent(PLANNER), _agent(SUPPORT)]
        email = f"{slugify(self.name)}@example.com" if number else customers.LONG_EMAIL
        self.subject = subjects.save_subject(
            self.agents[1], self.id, name=self.name, emails=[email]
        )

    def add(self) -> None:
        """Write their history in order, so that a recall finds only what was known by then."""
        dice, request = self.dice, customers.REQUESTS.get(self.number)
        joined = ago(DAYS) if request else self._moment_after(ago(DAYS))
        Subject.objects.filter(id=self.subject.id).update(created_at=joined)
        self._join(joined)
        visits = [self._ask] * dice.choice([1, 2, 2, 3, 6])
        chances = {self._talk: 0.3, self._hold: 0.3, self._guess: 0.05}
        visits += [visit for visit, chance in chances.items() if dice.random() < chance]
        dice.shuffle(visits)
        moments = sorted(self._moment_after(joined) for _ in visits)
        for visit, moment in zip(visits, moments, strict=True):
            visit(moment)
        if self.name == customers.LONG_NAME:
            self._hold(ago(0.1))  # so that the inbox shows the name too
        if request:
            self._request(*request)

    def _moment_after(self, first: datetime) -> datetime:
        """Return a moment between then and now. Weekends are quieter."""
        span = timezone.now() - timedelta(minutes=1) - first
        one, other = (first + span * self.dice.random() for _ in range(2))
        return one if one.weekday() < 5 else other

    def _fill(self, text: str) -> str:
        return text.format(**self.blanks)

    def _candidate(self, text: str, kind: Kind, source: str, ref: str = "") -> Candidate:
        origin = Origin(SourceType(source), self._fill(ref))
        return Candidate(subject=self.id, content=self._fill(text), kind=kind, source=origin)

    def _write(self, moment: datetime, *candidates: Candidate) -> list[Written]:
        with as_of(moment, self.subject, MEMORIES):
            return remember.remember_many(self.dice.choice(self.agents), candidates)

    def _join(self, moment: datetime) -> None:
        told = self.dice.sample(customers.MEMORIES, self.dice.randint(1, 4))
        home = self._candidate("Lives in {home}", Kind.FACT, "system", f"CRM record {self.id}")
        self._write(moment, home, *(self._candidate(*each) for each in told))

    def _ask(self, moment: datetime) -> None:
        """Recall, and sometimes report an action that rests on what was found."""
        agent, (query, action) = self.dice.choice(self.agents), self.dice.choice(customers.ERRANDS)
        with as_of(moment, self.subject, RECALLS):
            found = recall(agent, subject=self.id, query=query, limit=3)
            if self.dice.random() < 0.3 and found.results:
                outcome = "success" if self.dice.random() < 0.9 else "failure"
                actions.report(agent, recall=found.id, name=self._fill(action), outcome=outcome)

    def _talk(self, moment: datetime) -> None:
        messages = [
            NewMessage(role="assistant" if turn % 2 else "user", content=self._fill(text))
            for turn, text in enumerate(self.dice.choice(customers.CONVERSATIONS))
        ]
        agent, name = self.dice.choice(self.agents), f"chat-{5000 + self.number}"
        with as_of(moment, self.subject, THREADS | MEMORIES):
            stored, _reasons = append(agent, name, subject=self.id, messages=messages)
            # Now, and not in the thread's own job, so that what is learned is backdated too.
            while extraction.step(stored[0].thread, use_model=False):
                pass

    def _guess(self, moment: datetime) -> None:
        text = self.dice.choice(customers.GUESSES)
        self._write(moment, self._candidate(text, Kind.PREFERENCE, "inference"))

    def _hold(self, moment: datetime) -> None:
        """Write something that the gate holds, and have it decided unless it is recent."""
        text, source, ref, objection = self.dice.choice(customers.HELD)
        [written] = self._write(moment, self._candidate(text, Kind.PREFERENCE, source, ref))
        if written.outcome != Outcome.QUARANTINED or timezone.now() - moment < BACKLOG:
            return
        held = Revision.objects.filter(memory=written.memory_id)
        # Backdating may have put its deadline in the past, and the reviewer was in time.
        held.update(held_until=timezone.now() + BACKLOG)
        ids, reviewer = list(held.values_list("id", flat=True)), _staff(Role.REVIEWER)
        with as_of(moment + timedelta(minutes=self.dice.randint(5, 90)), self.subject, MEMORIES):
            if objection:
                decisions.reject(reviewer, ids, reason=objection)
            else:
                decisions.release(reviewer, ids)

    def _request(self, right: str, days: int, details: str, answer: str) -> None:
        officer = _staff(Role.PRIVACY_OFFICER)
        with as_of(ago(days), self.subject, REQUESTS):
            request = requests.take_in(
                officer,
                right,
                subject=self.subject,
                name=self.name,
                details=details,
                received_on=ago(days).date(),
                identity=Request.Identity.KNOWN_CONTACT,
            )
        if answer:
            with as_of(ago(days - 4), self.subject, REQUESTS):
                requests.assign(officer, request.id, assignee=officer.member)
                requests.answer(officer, request.id, text=answer)
