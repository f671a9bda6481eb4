"""Each fault returns what shows that it bit, and gives up if it cannot make it bite.

A kill at a random moment mostly finds a process idle. So the process is frozen first, and killed
only if it is in the middle of the work that the fault is about.
"""

import json
import time
from functools import partial
from pathlib import Path

from django.conf import settings

from memoryconsole.jobs import broker
from memoryconsole.jobs.kinds import Queue
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from tests.faults import storage
from tests.faults.deriving import derive_and_delete
from tests.faults.endpoints import FAILURES
from tests.faults.hanging import embedder_hangs
from tests.faults.stack import WORKERS, wait_for
from tests.support import as_owner

WRITING = "SELECT count(*) FROM pg_stat_activity WHERE backend_xid IS NOT NULL"
# A job's row is locked by the transaction that runs it.
RUNNING = """
    SELECT application_name FROM jobs_job JOIN pg_stat_activity ON backend_xid = jobs_job.xmax
    WHERE kind = %s AND application_name LIKE 'worker%%' AND query NOT LIKE '%%jobs_job%%'
"""
OVERDUE = "SELECT count(*) FROM jobs_job WHERE retry_at < now() - interval '2 seconds'"
FAILED = "SELECT count(*) FROM jobs_job WHERE failures > 0 AND queue = %s"


def number(sql, *parameters):
    return as_owner(sql, *parameters)[0][0]


def rise(book, name, at_least=1):
    """Call the result to wait until the count has risen, and to learn by how much."""
    before = book.totals()[name]
    return lambda: wait_for(
        name, lambda: (more := book.totals()[name] - before) >= at_least and more
    )


def when_frozen(stack, name, look, strike):
    """One try. Whatever `look` finds in the frozen process is the evidence."""
    with stack.frozen(name):
        time.sleep(0.1)  # for PostgreSQL to finish what it was sent
        if found := look():
            strike()
        return found


def kill_while_writing(stack, *names):
    def attempt():
        writing = partial(number, f"{WRITING} AND application_name = 'web'")
        return writing() and when_frozen(stack, "web", writing, lambda: stack.kill(*names))

    return wait_for("a write under way", attempt)


def kill_after_ledger(stack, change, name):
    """After the entry's file is written, and before its transaction commits."""

    def uncommitted(names):
        applied = {id for (id,) in as_owner("SELECT id FROM ledger_applied")}
        files = [json.loads(Path(settings.LEDGER, each).read_text()) for each in names - applied]
        return any(each["change"] == change for file in files for each in file["changes"])

    def attempt():
        before, folder = entries.names(), Path(settings.LEDGER)
        changed, until = folder.stat().st_mtime_ns, time.monotonic() + 1
        while time.monotonic() < until:
            if folder.stat().st_mtime_ns != changed and (new := entries.names() - before):
                return when_frozen(stack, "web", lambda: uncommitted(new), lambda: stack.kill(name))
        return False

    wait_for(f"an uncommitted {change}", attempt)


def kill_web(stack, book):
    cut = rise(book, "requests cut")
    open_writes = kill_while_writing(stack, "web")
    stack.restart("web")
    return {"open writes": open_writes, "requests cut": cut()}


def kill_web_after_ledger(change, stack, book):
    cut = rise(book, "requests cut")
    kill_after_ledger(stack, change, "web")
    stack.restart("web")
    return {"requests cut": cut()}


def kill_worker(kind, stack, book):
    def attempt():
        for (name,) in as_owner(RUNNING, kind)[:1]:
            steps = when_frozen(
                stack,
                name,
                lambda n=name: as_owner(RUNNING, kind).count((n,)),
                partial(stack.kill, name),
            )
            return steps and (name, steps)
        return None

    name, steps = wait_for(f"a worker in the middle of {kind}", attempt, every=0.01)
    stack.restart(name)
    return {"steps cut": steps}


def keep_down(name, stack, book):
    written = rise(book, "writes", 30)
    stack.kill(name)
    evidence = {"writes meanwhile": written()}
    evidence["jobs overdue"] = wait_for("jobs to be overdue", partial(number, OVERDUE))
    stack.restart(name)
    return evidence


def empty_broker(stack, book):
    def calls():
        return sum(broker.client().llen(broker.list_of(queue)) for queue in Queue)

    with stack.frozen(*WORKERS):
        wait_for("calls in the broker", lambda: calls() >= 2 and number(OVERDUE))
        evidence = {"calls lost": calls(), "jobs overdue": number(OVERDUE)}
        broker.client().flushall()
    return evidence


def recover_postgres(stack, *others):
    log = stack.children["postgres"].log
    before = log.read_text().count("automatic recovery in progress")
    stack.restart("postgres", *others)
    count = partial(str.count, log.read_text(), "automatic recovery in progress")
    return {"crash recoveries": wait_for("a crash recovery", lambda: count() - before, seconds=1)}


def kill_postgres(stack, book):
    refused = rise(book, "answered 503", 30)
    evidence = {"open writes": kill_while_writing(stack, "postgres"), "503s": refused()}
    return evidence | recover_postgres(stack)


def kill_postgres_after_ledger(change, stack, book):
    refused = rise(book, "answered 503")
    kill_after_ledger(stack, change, "postgres")
    return {"503s": refused()} | recover_postgres(stack)


def kill_everything(stack, book):
    cut, others = rise(book, "requests cut"), [n for n in stack.children if n != "postgres"]
    evidence = {"open writes": kill_while_writing(stack, *stack.children), "requests cut": cut()}
    return evidence | recover_postgres(stack, *others)


def fail(name, queue, calls, stack, book):
    endpoint, written = getattr(stack, name), rise(book, "writes")
    for endpoint.failure in FAILURES:
        wait_for(f"calls to the {name}", lambda: endpoint.failed[endpoint.failure] >= calls)
    failed = wait_for("a job to fail", partial(number, FAILED, queue))
    endpoint.failure = None
    return {
        "calls failed": endpoint.failed.total(),
        "jobs failed": failed,
        "writes meanwhile": written(),
    }


# Nothing restarts a worker after the broker's and the database's faults, until it has recovered.
FAULTS = {
    "web": kill_web,
    "web-in-deletion": partial(kill_web_after_ledger, Change.DELETED),
    "web-in-correction": partial(kill_web_after_ledger, Change.TEXT_WITHDRAWN),
    "worker-in-erasure": partial(kill_worker, "privacy.erase"),
    "worker-in-learning": partial(kill_worker, "threads.learn"),
    "scheduler": partial(keep_down, "scheduler"),
    "broker": partial(keep_down, "valkey"),
    "broker-emptied": empty_broker,
    "postgres": kill_postgres,
    "postgres-in-deletion": partial(kill_postgres_after_ledger, Change.DELETED),
    "embedder": partial(fail, "embedder", Queue.INDEXING.value, 8),
    "embedder-hangs": embedder_hangs,
    "derive-and-delete": derive_and_delete,
    "model": partial(fail, "model", Queue.LEARNING.value, 3),
    "lost-ledger": storage.lose_ledger,
    "full-disk": storage.fill_disk,
    "everything": kill_everything,
}
