"""What the gate needs to know, read once for all the writes of one call."""

from typing import Any

from memoryconsole.lib import sql
from memoryconsole.memories import policies, visibility
from memoryconsole.memories.rulings import Rulings
from memoryconsole.tenants import names
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.models import Agent, Scope, Subject


class Lookups:
    def __init__(self) -> None:
        self.policy = policies.current()
        [(self.any_rules, self._any_names)] = sql.run(
            """SELECT EXISTS (SELECT FROM memories_rule WHERE tenant_id = %(tenant)s),
                      EXISTS (SELECT FROM tenants_name WHERE tenant_id = %(tenant)s)""",
            {"tenant": current_tenant_id()},
        )
        # The shared scopes in which this call has looked for a first-time writer.
        self.entered: set[Scope] = set()
        self._subjects: dict[str, Subject | None] = {}
        self._named: dict[str, Subject | None] = {}
        self._learning: dict[tuple[Subject, bool], bool] = {}
        self._rulings: dict[Subject, Rulings] = {}
        self._threads: dict[tuple[Subject, str], Any] = {}

    def subject(self, external_id: str) -> Subject | None:
        if external_id and external_id not in self._subjects:
            found = Subject.objects.load("m.external_id = %(id)s", {"id": external_id})
            self._subjects[external_id] = next(iter(found), None)
        return self._subjects.get(external_id)

    def named_in(self, text: str) -> set[Subject]:
        phrases = names.phrases_in(text) if self._any_names else set()
        if new := phrases - self._named.keys():
            self._named |= dict.fromkeys(new) | names.bearers(new)
        return {subject for phrase in phrases if (subject := self._named[phrase])}

    def thread(self, subject: Subject, external_id: str, agent: Agent | None) -> Any:
        """Get or make the thread. Call only once the subject is locked."""
        if (subject, external_id) not in self._threads:
            self._threads[subject, external_id] = subject.threads.get_or_create(
                external_id=external_id, hidden_at=None, defaults={"agent": agent}
            )[0]
        return self._threads[subject, external_id]

    def rulings(self, subject: Subject) -> Rulings:
        """Call only once the subject is locked."""
        if subject not in self._rulings:
            self._rulings[subject] = Rulings(subject)
        return self._rulings[subject]

    def may_learn(self, subject: Subject, agent: Agent | None, *, locked: bool) -> bool:
        """Whether the subject allows learning. An answer from before the lock is not reused."""
        if (subject, locked) not in self._learning:
            self._learning[subject, locked] = visibility.is_on(subject, "may_learn", agent)
        return self._learning[subject, locked]
