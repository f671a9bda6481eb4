"""Holds the installation to the book: through the API, and by reading every table as its owner."""

import json
import time
import uuid
from collections import defaultdict
from contextlib import suppress

from memoryconsole.ledger import entries as ledger
from memoryconsole.tenants import ids
from memoryconsole.threads.models import Progress
from tests.faults.book import WORD, Promise, State
from tests.faults.stack import GaveUp, wait_for
from tests.support import as_owner

UNFINISHED = {
    "has no vector": """
        SELECT content FROM memories_memory m JOIN memories_revision r ON r.id = m.revision_id
        WHERE state = 'active' AND m.id NOT IN (SELECT memory_id FROM memories_embedding)
        UNION ALL SELECT content FROM threads_message
        WHERE searchable AND id NOT IN (SELECT message_id FROM threads_messageembedding)
    """,
    "was not read by the model": f"""
        SELECT content FROM threads_message WHERE learned < {Progress.DONE.value}
    """,
}


def jobs(*, later=False):
    """Those that are due or have failed and, if asked, those for the next minute."""
    sql = "SELECT id FROM jobs_job WHERE failures > 0 OR run_at <= now() + %s::interval"
    return {id for (id,) in as_owner(sql, "1 minute" if later else "0")}


def catch_up():
    """With the load still running, wait for the jobs that a fault left behind."""
    left = jobs()
    wait_for("the jobs to catch up", lambda: not left & jobs(later=True), every=0.25)


def check_all(stack, book, apis, *, patience=180):
    with suppress(GaveUp):
        wait_for("the last jobs", lambda: not jobs(later=True), patience, every=0.25)
    check_jobs(book, apis)
    check_tables(book)
    by_place = defaultdict(list)
    for entry in book.entries.values():
        by_place[entry.place].append(entry)
    for place, entries in by_place.items():
        check_memories(book, apis[place.tenant], place, entries)
        for thread in {entry.thread for entry in entries if entry.thread}:
            said = [entry for entry in entries if entry.thread == thread]
            check_thread(book, apis[place.tenant], place, said)
    for name, child in stack.children.items():
        book.expect(child.running, Promise.ANSWERED, f"{name} is not running")
        for word in set(WORD.findall(child.log.read_text())):
            book.broken[Promise.SCOPED].append(f"{word} is in the log of {name}")


def check_jobs(book, apis):
    sql = "SELECT kind, failures, last_error FROM jobs_job WHERE id = ANY(%s) AND kind != 'chore'"
    sql += " OR failures > 0"
    for kind, failures, error in as_owner(sql, list(jobs(later=True))):
        book.broken[Promise.WORKED].append(f"{kind} is left, after {failures} failures {error}")
    for complaint, sql in UNFINISHED.items():
        book.broken[Promise.WORKED] += [f"{text} {complaint}" for (text,) in as_owner(sql)]
    for tenant, id in book.erasures:
        erasure = apis[tenant].send("GET", f"erasures/{id}").json()
        verified = erasure.get("state") == "done" and erasure["receipt"]["stage"] == "erased"
        book.expect(verified, Promise.WORKED, f"erasure {id} is {erasure.get('state')}")


def check_tables(book):
    """By PostgreSQL's list of tables, so as not to rest on the product's catalogue."""
    slugs = dict(as_owner("SELECT id::text, slug FROM tenants_tenant"))
    for (table,) in as_owner("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        sql = f"SELECT to_jsonb(t) ->> 'tenant_id', lower(t::text) FROM {table} t"
        for tenant_id, row in as_owner(sql):
            book.count("rows read")
            for word in set(WORD.findall(row)) & book.entries.keys():
                entry, found = book.entries[word], f"{word} is in {table}"
                book.expect(entry.state != State.DELETED, Promise.GONE, found)
                book.expect(slugs.get(tenant_id) == entry.place.tenant, Promise.SCOPED, found)


def pages(api, path, **query):
    while True:
        page = api.send("GET", path, limit=500, **query)
        if page.status_code == 404:
            return
        yield from page.json()["results"]
        if not page.json()["next"]:
            return
        path, query = page.json()["next"], {}


def check_memories(book, api, place, entries, *, in_stack=True):
    owner = {"subject": place.subject} if place.subject else {"scope": place.scope}
    listed = [each for each in pages(api, "memories", **owner) if each["scope"] == place.scope]
    copies = defaultdict(list)
    for memory in listed:
        for entry in book.read(memory["content"], {place}, asked_at=time.monotonic()):
            copies[entry].append(memory)
    for entry in entries:
        found, word = copies[entry], entry.word
        in_use = [each["content"] for each in found if each["status"] == "active"]
        if entry.state == State.KEPT and len(found) == 1 and not in_use and api.is_paused(entry):
            book.count("checked: paused as a look-alike")
            continue
        if entry.state == State.KEPT and entry.thread and not found and is_withheld(book, entry):
            book.count("checked: withheld as a look-alike")
            continue
        if entry.state == State.KEPT and entry.thread:
            book.expect(len(in_use) == 1, Promise.WORKED, f"{word} was learned {len(in_use)} times")
        elif entry.state == State.KEPT:
            whole = in_use == [entry.text] and found[0]["id"] == entry.id
            book.expect(
                whole, Promise.KEPT, f"{word} is listed as {[each['status'] for each in found]}"
            )
        elif entry.state == State.CHANGING and entry.later:
            either = found + copies[entry.later]
            book.expect(len(either) == 1, Promise.KEPT, f"{word} was half corrected")
            if found and not in_use and in_stack:  # this reads the stack's database
                check_withdrawn(book, entry)
        if entry.state in (State.KEPT, State.CORRECTED, State.DELETED):
            recalled = api.recall(entry, place)
            book.expect(recalled or entry.state != State.KEPT, Promise.KEPT, f"{word} is not found")
        book.count(f"checked: {entry.state.name.lower()}")


def is_withheld(book, entry):
    """Whether a message is withheld only as like what a client deleted or corrected.

    One whose own memory was deleted names that memory too, and so still counts as lost.
    """
    said = as_owner("SELECT blanks::text FROM threads_message WHERE content = %s", entry.text)
    named = {blank["of"] for (blanks,) in said for blank in json.loads(blanks)}
    gone = (each for each in book.entries.values() if each.id and each.state != State.KEPT)
    return bool(named) and named <= {ids.lasting(uuid.UUID(each.id)) for each in gone}


def check_withdrawn(book, entry):
    """Only the replay of its own unanswered correction may take a memory out of use."""
    revisions = as_owner("SELECT id::text FROM memories_revision WHERE content = %s", entry.text)
    recorded = any(revisions[0][0].encode() in ledger.read(name) for name in ledger.names())
    if book.expect(recorded, Promise.KEPT, f"{entry.word} is out of use"):
        book.count("checked: withdrawn by an unanswered correction")


def check_thread(book, api, place, said):
    messages = pages(api, f"threads/{said[0].thread}/messages", subject=place.subject)
    found = [
        entry
        for message in messages
        for entry in book.read(message["content"], {place}, asked_at=time.monotonic())
    ]
    kept = [entry.word for entry in said if entry.state == State.KEPT]
    there = [entry.word for entry in found if entry.state == State.KEPT]
    book.expect(there == kept, Promise.KEPT, f"a thread has {there} and not {kept}")
