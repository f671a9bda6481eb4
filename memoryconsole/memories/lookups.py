"""What the gate needs to know, read once for all the writes of one call."""

from functools import cached_property

from memoryconsole.memories import policies
from memoryconsole.memories.models import Rule
from memoryconsole.tenants import subjects
from memoryconsole.tenants.models import Agent, Name, Subject


class Lookups:
    def __init__(self) -> None:
        self.policy = policies.current()
        self._subjects: dict[str, Subject | None] = {}
        self._learning: dict[Subject, bool] = {}

    @cached_property
    def any_rules(self) -> bool:
        return Rule.objects.exists()

    @cached_property
    def any_names(self) -> bool:
        return Name.objects.exists()

    def subject(self, external_id: str) -> Subject | None:
        if external_id not in self._subjects:
            self._subjects[external_id] = Subject.objects.filter(external_id=external_id).first()
        return self._subjects[external_id]

    def may_learn(self, subject: Subject, agent: Agent | None) -> bool:
        """Call only once the subject is locked, so that the answer cannot go stale."""
        if subject not in self._learning:
            self._learning[subject] = subjects.is_on(subject, "may_learn", agent)
        return self._learning[subject]
