"""Callers derive memories across two people and a team, while others delete their inputs."""

import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.faults.book import Place, Promise, State
from tests.faults.load import NARROW, NOTE, SHARED, TENANTS, USER, Api, describe
from tests.faults.stack import GaveUp

ROUNDS = 4


def derive_and_delete(stack, book):
    tenant, evidence = TENANTS[0], Counter()
    deleting = set()
    api = Api(stack.url, stack.tokens[tenant], book)
    ada, bo, team = Place(tenant, "ada"), Place(tenant, "bo"), Place(tenant, None, SHARED)

    def write(place, *inputs, doomed=True):
        """One that is `doomed` descends from something that the round deletes."""
        entry = book.add(NOTE, place)
        body = {"subject": place.subject, "scope": place.scope, "content": entry.text}
        # With a key of its own, it is not paused for resembling a note that is deleted.
        body |= {
            "key": uuid.uuid4().hex,
            "source": USER,
            "derived_from": [each.id for each in inputs],
        }
        response = api.send("POST", "memories", body)
        evidence["writes answered during a deletion"] += bool(deleting)
        if doomed and inputs and response.status_code in (400, 409):
            evidence["refused, as an input had gone"] += 1
        elif book.expect(response.status_code == 201, Promise.ANSWERED, describe(response)):
            entry.id = response.json()["memory"]["id"]
            entry.state = State.CHANGING if doomed else State.KEPT
            evidence["stored"] += 1
        if doomed:
            going.append(entry)
        return entry

    def delete(entry):
        deleting.add(entry)
        accepted = api.accepted(api.send("DELETE", f"memories/{entry.id}"))
        deleting.remove(entry)
        evidence["deletions"] += accepted

    with ThreadPoolExecutor(8) as callers:
        for number in range(ROUNDS):
            going = []
            # Two chains, whose deletions need the same three locks in opposite orders.
            hers, his, lasting = write(ada), write(bo), write(team, doomed=False)
            from_hers, from_his = write(team, hers), write(team, his)
            write(bo, from_hers)
            write(ada, from_his)
            calls = [
                partial(delete, hers),
                partial(write, team, hers, his),
                partial(write, ada._replace(scope=NARROW), from_his, lasting),
                partial(write, ada, lasting, doomed=False),
                partial(write, bo, from_hers),
                partial(delete, his),
                partial(write, team, from_hers, from_his),
                partial(write, bo, lasting, doomed=False),
            ]
            first = number % len(calls)
            list(callers.map(lambda call: call(), calls[first:] + calls[:first]))
            for entry in going:
                entry.end(State.DELETED)
    if not evidence["writes answered during a deletion"]:
        raise GaveUp("No write met a deletion.")
    return evidence
