"""Load, each fault in turn, the checks, and then the checks of the checks."""

import argparse
import shutil
import tempfile
import time

from tests.faults import checks, controls, load
from tests.faults.book import Book, Promise
from tests.faults.faults import FAULTS, rise
from tests.faults.stack import GaveUp, Stack

WRITES_BETWEEN = 30


def main():
    parser = argparse.ArgumentParser("scripts/faults", description="See docs/architecture.md.")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=FAULTS,
        default=list(FAULTS),
        metavar="FAULT",
        help=", ".join(FAULTS),
    )
    parser.add_argument("--seed", type=int, default=1, help="of the clients' choices; default 1")
    parser.add_argument("--port", type=int, default=0, help="default: a free one")
    options = parser.parse_args()
    began, passed = time.monotonic(), False
    with Stack() as stack:
        try:
            stack.start(options.port)
            passed = prove(stack, options.only, options.seed)
        finally:
            if not passed:
                kept = tempfile.mkdtemp(prefix="memoryconsole-faults-")
                print("The logs are in", shutil.copytree(stack.logs, kept, dirs_exist_ok=True))
    print(f"\n{'Passed' if passed else 'FAILED'} in {time.monotonic() - began:.0f} s.")
    return 0 if passed else 1


def prove(stack, names, seed):
    book, tokens = Book(), load.create_tenants()
    stack.tokens = tokens
    clients = [
        load.Client(load.Api(stack.url, token, book), tenant, number, seed)
        for tenant, token in tokens.items()
        for number in range(load.CLIENTS_EACH)
    ]
    for client in clients:
        client.start()
    finished = inflict(stack, book, names)
    for client in clients:
        client.stopping.set()
    for client in clients:
        client.join()
    show("Load", dict(sorted(book.totals().items())))

    apis, before = (
        {slug: load.Api(stack.url, key, book) for slug, key in tokens.items()},
        book.totals(),
    )
    checks.check_all(stack, book, apis)
    show("Afterwards", dict(sorted((book.totals() - before).items())))
    show("Violations", {promise.value: len(book.broken[promise]) for promise in Promise})
    for promise, complaints in book.broken.items():
        for complaint in complaints[:10]:
            print(f"  {promise.name}: {complaint}")
    if not finished or any(book.broken.values()):
        return False

    noticed = controls.run(stack, book, apis)
    show("Harm done on purpose", {k: "noticed" if v else "MISSED" for k, v in noticed.items()})
    return all(noticed.values())


def inflict(stack, book, names):
    print("\nFaults", flush=True)
    try:
        rise(book, "writes", 2 * WRITES_BETWEEN)()
        for name in names:
            print(f"  {name:22}", end="", flush=True)
            evidence = FAULTS[name](stack, book)
            print(", ".join(f"{what}: {count}" for what, count in evidence.items()), flush=True)
            writing_again = rise(book, "writes", WRITES_BETWEEN)
            checks.catch_up()
            writing_again()
    except GaveUp as error:
        print(error)
        stack.embedder.failure = stack.model.failure = None
        return False
    return True


def show(title, rows):
    print(
        f"\n{title}",
        *(f"  {value:>7}  {name}" for name, value in rows.items()),
        sep="\n",
        flush=True,
    )
