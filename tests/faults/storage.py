"""A lost ledger, and a full disk."""

import shutil
import subprocess
import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
from django.conf import settings

from memoryconsole.ledger import compaction
from tests.faults import checks, load
from tests.faults.book import Book, Promise
from tests.faults.stack import wait_for
from tests.server.embedded.installation import Installation, alive

DISK_MB, RESERVE_MB = 300, 50


def readiness(url):
    """Returns the cause that /readyz gives, or "ready"."""
    with suppress(httpx.TransportError):
        answer = httpx.get(f"{url}/readyz", timeout=30, trust_env=False)
        return "ready" if answer.is_success else answer.json()["detail"]
    return "no answer"


def wait_for_more(book, name, at_least):
    before = book.totals()[name]
    return wait_for(name, lambda: (more := book.totals()[name] - before) >= at_least and more)


def lose_ledger(stack, book):
    """The folder is renamed, then an empty one takes its place, and at last it is compacted."""
    folder, aside = Path(settings.LEDGER), Path(f"{settings.LEDGER}.aside")
    folder.rename(aside)
    refused = wait_for_more(book, "answered 503", 20)
    book.expect(not folder.exists(), Promise.GONE, "the ledger was started anew")
    folder.mkdir(exist_ok=True)
    refused += wait_for_more(book, "answered 503", 20)
    book.expect(not any(folder.iterdir()), Promise.GONE, "the empty folder became a ledger")
    cause = readiness(stack.url)
    book.expect("ledger of withdrawals is missing" in cause, Promise.ANSWERED, f"/readyz: {cause}")
    shutil.rmtree(folder)
    aside.rename(folder)
    wait_for("/readyz", stack.is_ready)
    return {"503s": refused, "entries packed afterwards": compaction.compact()}


@contextmanager
def small_disk():
    """Yields a folder with a file system of its own, or None where none can be mounted."""
    folder = Path(tempfile.mkdtemp(prefix="memoryconsole-disk-", dir="/tmp"))
    with suppress(FileNotFoundError):
        command = ["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m,mode=711", "tmpfs", folder]
        subprocess.run(command, capture_output=True)
    try:
        yield folder if folder.is_mount() else None
    finally:
        if folder.is_mount():
            subprocess.run(["umount", "--lazy", folder], check=True)
        folder.rmdir()


def fill(folder, *, leave_mb=0):
    assert shutil.disk_usage(folder).total <= DISK_MB * 2**20, "This is not the small disk."
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as filler:
        while shutil.disk_usage(folder).free > leave_mb * 10**6:
            filler.write(bytes(2**20))


class Writer(load.Client):
    """Holds no conversations, because its installation has no language model."""

    say = load.Client.write


def fill_disk(stack, book):
    """In a `serve` of its own, since the supervisor must survive too."""
    with small_disk() as folder, ExitStack() as stop:
        if folder is None:
            return {"SKIPPED": "a tmpfs cannot be mounted here; run it as root on Linux"}
        env = {k: v for k, v in stack.children["web"].env.items() if "_EMBEDDER" in k}
        app = Installation(folder, MEMORYCONSOLE_DISK_RESERVE_MB=str(RESERVE_MB), **env)
        stop.callback(app.stop)
        app.start()
        app.run("create_tenant", "acme")
        scope = f"--scope={load.SHARED}"
        token = app.run("create_key", "acme", "--agent=App", "--can=read,write,privacy", scope)
        own = Book()
        apis = [load.Api(app.url, token.strip(), own) for _ in range(4)]
        writers = [Writer(api, "acme", number, 1) for number, api in enumerate(apis[1:])]
        for writer in writers:
            stop.callback(writer.stopping.set)
            writer.start()
        evidence = _fill_and_free(app, folder, own, apis[0])
        for writer in writers:
            writer.stopping.set()
        for writer in writers:
            writer.join()
        wait_for(
            "its jobs", lambda: not apis[0].send("GET", "status").json()["pending_jobs"], 180, 1
        )
        evidence["texts checked"] = _check(own, apis[0])
        for promise, complaints in own.broken.items():
            book.broken[promise] += [f"on the small disk: {each}" for each in complaints]
        return evidence


def _fill_and_free(app, folder, book, api):
    def expect_not_ready():
        cause = readiness(app.url)
        book.expect("holds the database is full" in cause, Promise.ANSWERED, f"/readyz: {cause}")

    def while_full(what, check):
        # Whatever dies gives back a little room, which is taken again.
        return wait_for(what, lambda: fill(folder) or check())

    wait_for_more(book, "writes", 20)
    note = {"subject": "leaver", "content": "Keeps bees", "source": load.USER}
    paths = [
        f"memories/{api.send('POST', 'memories', note | {'subject': each}).json()['memory']['id']}"
        for each in ("first", "second")
    ]
    fill(folder, leave_mb=RESERVE_MB - 10)
    expect_not_ready()
    wait_for_more(book, "answered 503", 5)
    deleted = api.send("DELETE", paths[0], insist=False)
    book.expect(api.accepted(deleted), Promise.ANSWERED, "the reserve did not serve a deletion")

    fill(folder)
    api.send("DELETE", paths[1], insist=False)
    killed = [app.child(name) for name in ("postgres", "worker", "web")]
    for process in killed:
        process.kill()
    while_full("the processes to die", lambda: not alive(killed))
    while_full("the web server to be back", lambda: readiness(app.url) != "no answer")
    before = book.totals()["answered 503"]
    while_full("refusals", lambda: book.totals()["answered 503"] > before + 30)
    expect_not_ready()
    unrecorded = sum(not each.stat().st_size for each in app.home.glob("run/*.pid"))
    book.expect(app.process.poll() is None, Promise.ANSWERED, "serve died")

    (folder / "filler").unlink()
    wait_for("/readyz", lambda: readiness(app.url) == "ready")
    api.send("DELETE", paths[1])
    for path in paths:
        book.expect(api.send("GET", path).status_code == 404, Promise.GONE, f"{path} is there")
    return {
        "503s": book.totals()["answered 503"],
        "killed while full": len(killed),
        "pid files left empty": unrecorded,
        "writes afterwards": wait_for_more(book, "writes", 20),
    }


def _check(book, api):
    by_place = defaultdict(list)
    for entry in book.entries.values():
        by_place[entry.place].append(entry)
    for place, entries in by_place.items():
        checks.check_memories(book, api, place, entries, in_stack=False)
    return len(book.entries)
