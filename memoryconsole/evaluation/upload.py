from dataclasses import dataclass

from django.db import transaction

from memoryconsole.evaluation import cases, files
from memoryconsole.lib.errors import Problem
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor


@dataclass
class Uploaded:
    made: int
    # Rows that asked the same as a case that was there.
    joined: int
    problems: list[tuple[int, str]]
    ignored_columns: list[str]


@transaction.atomic
def upload(actor: Actor, data: bytes, encoding: str = "") -> Uploaded:
    """Add a file's cases, and list its bad rows by line. Uploading it again changes nothing."""
    cases.require_staff(actor)
    contents = files.read(data, encoding)
    # All at once and in order, so that it cannot deadlock with a batch of writes.
    scopes.lock_existing(cases.address_of(actor, new) for _line, new in contents.cases)
    made = []
    for line, new in contents.cases:
        try:
            made.append(cases.save_case(actor, new)[1])
        except Problem as problem:
            contents.problems.append((line, str(problem)))
    return Uploaded(
        made=made.count(True),
        joined=made.count(False),
        problems=sorted(contents.problems),
        ignored_columns=sorted(contents.ignored_columns),
    )
