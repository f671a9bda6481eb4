"""Making, reading and deleting evaluation cases."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.evaluation.models import Case, Result
from memoryconsole.gate.minimise import Minimiser, check_name
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, WrongState, one
from memoryconsole.memories import queries, visibility
from memoryconsole.memories.models import Memory, Status
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor, ActorType
from memoryconsole.tenants.models import REVIEWERS, Agent, Subject
from memoryconsole.threads import queries as threads
from memoryconsole.threads.models import Thread

NAMES_A_DELETED_MEMORY = f"""EXISTS (
    SELECT FROM unnest(wanted || unwanted) named WHERE NOT EXISTS (
        SELECT FROM memories_memory m WHERE m.id = named AND {visibility.NOT_HIDDEN.on("m")}))"""


@dataclass(frozen=True, kw_only=True)
class NewCase:
    """A case as it is typed. A memory is named by its id, its key or its whole text."""

    subject: str = ""
    scopes: Sequence[str] = ()
    agent: str = ""
    purpose: str = ""
    query: str = ""
    should_return: Sequence[str] = ()
    should_not_return: Sequence[str] = ()
    answer: str = ""
    thread: str = ""
    facts: Sequence[str] = ()


def require_staff(actor: Actor) -> None:
    """Allow only staff, or the operator by a command."""
    if actor.type != ActorType.SYSTEM:
        actor.require_role(*REVIEWERS)


def live() -> QuerySet[Case]:
    shown = Q(thread=None) | Q(thread__in=threads.live().values("id"))
    cases = Case.objects.filter(shown, subject__fenced_at=None)
    return cases.select_related("subject", "agent", "thread")


def visible_to(actor: Actor) -> QuerySet[Case]:
    """Return the live cases, newest first. Pass those that are shown to `record_read`."""
    require_staff(actor)
    return live().order_by("-created_at", "id")


def record_read(actor: Actor, cases: Iterable[Case]) -> None:
    trail.record_each(actor, Action.CASE_READ, ((each.subject_id, each) for each in cases))


def get_case(actor: Actor, case_id: uuid.UUID) -> Case:
    case = one(visible_to(actor), id=case_id)
    record_read(actor, [case])
    return case


def read_memories(actor: Actor, ids: Iterable[uuid.UUID]) -> dict[uuid.UUID, Memory]:
    found = visibility.visible_to(actor).in_bulk(set(ids))
    queries.record_read(actor, found.values())
    return found


def address_of(actor: Actor, new: NewCase) -> scopes.Address:
    """Return the address to lock when saving the case."""
    return scopes.Address(scopes.subject_for(actor, new.subject), min(new.scopes, default=""))


@transaction.atomic
def save_case(
    actor: Actor,
    new: NewCase,
    *,
    replace_answer: bool = True,
    options: Mapping[str, object] | None = None,
) -> tuple[Case, bool]:
    """Make a case, or add to the one that asks the same. Returns it, and whether it is new."""
    require_staff(actor)
    _check(actor, new)
    if options and "search" in options and not (new.subject and new.query.strip()):
        raise Invalid(_("Searching messages needs a subject and a query."))
    address = address_of(actor, new)
    scopes.lock_existing([address])
    subject = _subject(address.subject)
    question = {
        "subject": subject,
        "scopes": sorted(set(new.scopes)),
        "agent": _agent(new.agent),
        "purpose": new.purpose,
        "query": Minimiser().text(" ".join(new.query.split())),
        "thread": _thread(subject, new.thread),
        "options": options or {},
    }
    case = Case.objects.filter(**question).first() or Case(**question)
    if (made := case._state.adding) and Case.objects.count() >= limits.CASES:
        raise WrongState(_("A tenant keeps at most %(most)d cases.") % {"most": limits.CASES})
    answers = {case.answer, Minimiser().text(new.answer)} - {""}
    if len(answers) > 1 and not replace_answer:
        raise WrongState(
            _("A case asks this already, and expects another answer. Change it there."),
            field="answer",
        )
    wanted = [_memory(case, each, "should_return") for each in new.should_return]
    unwanted = [_memory(case, each, "should_not_return") for each in new.should_not_return]
    if set(wanted) & set(unwanted):
        raise Invalid(_("A memory cannot both come back and not come back."))
    case.wanted = [id for id in dict.fromkeys([*case.wanted, *wanted]) if id not in unwanted]
    case.unwanted = [id for id in dict.fromkeys([*case.unwanted, *unwanted]) if id not in wanted]
    _store(actor, case, new.answer or case.answer, [*case.facts, *new.facts])
    return case, made


def _check(actor: Actor, new: NewCase) -> None:
    if not (new.should_return or new.should_not_return or new.answer or new.facts):
        raise Invalid(_("Give a memory, an answer or a fact to check."))
    if bool(new.thread) != bool(new.facts):
        raise Invalid(_("Give both a thread and the facts that its summary must keep."))
    _at_most(limits.LIST_ITEMS, "scopes", new.scopes)
    _at_most(limits.LIST_ITEMS, "should_return", new.should_return)
    _at_most(limits.LIST_ITEMS, "should_not_return", new.should_not_return)
    _at_most(limits.NAME_CHARS, "purpose", new.purpose)
    _at_most(limits.QUERY_CHARS, "query", new.query)
    check_name(new.purpose, field="purpose")
    for name in new.scopes or [""]:
        visibility.address(actor, new.subject, name, field="scopes")
        check_name(name, field="scopes")


def _at_most(most: int, field: str, value: Sequence[object]) -> None:
    if len(value) > most:
        text = _("At most %d characters.") if isinstance(value, str) else _("At most %d of them.")
        raise Invalid(text % most, field=field)


def _store(actor: Actor, case: Case, answer: str, facts: Sequence[str]) -> None:
    if case.subject and case.subject.is_stopped:
        raise WrongState(_("This person’s data is restricted, or they have objected to its use."))
    if answer and not case.query:
        raise Invalid(_("An answer needs a query."), field="query")
    for field, text in [("answer", answer), *(("facts", fact) for fact in facts)]:
        _at_most(limits.REFERENCE_CHARS, field, text)
    case.answer = Minimiser().text(answer)
    case.facts = list(dict.fromkeys(Minimiser().text(fact) for fact in facts))
    _at_most(limits.CASE_FACTS, "facts", case.facts)
    _at_most(limits.LIST_ITEMS, "should_return", case.wanted)
    _at_most(limits.LIST_ITEMS, "should_not_return", case.unwanted)
    case.save()
    trail.record(actor, Action.CASE_SAVED, [case], subject_id=case.subject_id)


def _subject(external_id: str) -> Subject | None:
    found = Subject.objects.filter(external_id=external_id, fenced_at=None).first()
    if external_id and found is None:
        raise Invalid(_("There is no such subject. An id is compared exactly."), field="subject")
    return found


def _agent(name: str) -> Agent | None:
    alike = list(Agent.objects.filter(name__iexact=name)) if name else []
    found = [each for each in alike if each.name == name] or alike
    if name and len(found) != 1:
        raise Invalid(_("There is no such agent."), field="agent")
    return found[0] if found else None


def _thread(subject: Subject | None, name: str) -> Thread | None:
    theirs = threads.live().filter(subject=subject, incognito=False)
    found = theirs.filter(external_id=name).first() if name else None
    if name and found is None:
        raise Invalid(_("This subject has no such thread."), field="thread")
    return found


def _memory(case: Case, name: str, field: str) -> uuid.UUID:
    within = Q(scope__subject=None, scope__name__in=case.scopes)
    within |= Q(scope__subject=case.subject) if case.subject else Q()
    near = visibility.shown().filter(within)
    try:
        # That someone else's memory stays away is a fair thing to check.
        found = (near if field == "should_return" else visibility.shown()).filter(
            id=uuid.UUID(name)
        )
    except ValueError:
        found = near.filter(Q(key=name) | Q(revision__content__iexact=name))
    ids = found.values_list("id", flat=True)
    chosen = list(ids.filter(state=Status.ACTIVE)[:2]) or list(ids[:2])
    if len(chosen) != 1:
        many = _("More than one memory is “%s”. Name it by its id.")
        none = _("No memory of this subject or these scopes is “%s”.")
        raise Invalid((many if chosen else none) % Minimiser().text(name[:500])[:60], field=field)
    return chosen[0]


def _lock(actor: Actor, case_id: uuid.UUID) -> Case:
    found = visible_to(actor).filter(id=case_id)
    for subject, names in found.values_list("subject__external_id", "scopes"):
        scopes.lock_existing([scopes.Address(subject or "", min(names, default=""))])
    return one(found)


@transaction.atomic
def reword(actor: Actor, case_id: uuid.UUID, *, answer: str, facts: Sequence[str] = ()) -> None:
    case = _lock(actor, case_id)
    before = case.facts
    _store(actor, case, answer, facts if case.thread else ())
    if case.facts != before:
        Result.objects.filter(case=case).update(lost_facts=[])


@transaction.atomic
def remove_memory(actor: Actor, case_id: uuid.UUID, memory_id: uuid.UUID) -> None:
    case = _lock(actor, case_id)
    case.wanted = [id for id in case.wanted if id != memory_id]
    case.unwanted = [id for id in case.unwanted if id != memory_id]
    _store(actor, case, case.answer, case.facts)


@transaction.atomic
def delete_case(actor: Actor, case_id: uuid.UUID) -> None:
    case = _lock(actor, case_id)
    trail.record(actor, Action.CASE_DELETED, [case], subject_id=case.subject_id)
    case.delete()


def drop_deleted_memories(**signal: object) -> None:
    """Take deleted memories out of cases, with any answer that may repeat their words."""
    touched = Case.objects.filter(RawSQL(NAMES_A_DELETED_MEMORY, [], BooleanField()))
    for case in touched.order_by("id").select_for_update(no_key=True):
        left = Memory.objects.filter(visibility.NOT_HIDDEN.q(), id__in=case.wanted + case.unwanted)
        ids = set(left.values_list("id", flat=True))
        case.answer = case.answer if ids.issuperset(case.wanted) else ""
        case.wanted = [id for id in case.wanted if id in ids]
        case.unwanted = [id for id in case.unwanted if id in ids]
        case.save(update_fields=["answer", "wanted", "unwanted"])
