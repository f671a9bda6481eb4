"""Finding a person, and looking at what is held about them."""

import uuid

from django.db.models import Q

from memoryconsole.lib.errors import one
from memoryconsole.memories import about, visibility
from memoryconsole.memories.models import Memory
from memoryconsole.tenants import subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Role, Subject

FOUND = 25


def find(actor: Actor, text: str) -> list[Subject]:
    """Search by any part of an id, a name, an alias or an email. An exact id comes first."""
    actor.require_role(Role.PRIVACY_OFFICER)
    if not (part := text.strip()):
        return []
    exact = Subject.objects.filter(external_id__in=[text, part])
    others = subjects.matching(part).order_by("name", "external_id")[:FOUND]
    found = list(dict.fromkeys([*exact, *others]))
    subjects.record_read(actor, found)
    return found


def get_person(actor: Actor, subject_id: uuid.UUID) -> Subject:
    actor.require_role(Role.PRIVACY_OFFICER)
    subject = one(Subject.objects.all(), id=subject_id)
    subjects.record_read(actor, [subject])
    return subject


def get_memory(actor: Actor, subject: Subject, memory_id: uuid.UUID) -> Memory:
    """Return a memory that is the subject's own, or is about them."""
    actor.require_role(Role.PRIVACY_OFFICER)
    theirs = Q(scope__subject=subject) | Q(id__in=about.ids([subject.id]))
    return one(visibility.within_reach(actor).filter(theirs), id=memory_id)
