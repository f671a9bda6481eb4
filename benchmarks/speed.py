"""Recall and writes through the HTTP API, in turn with the floor and the peers.

.venv/bin/python benchmarks/speed.py [--parts memories messages turn write batch] [--sizes 1000 ...]
"""

import argparse
import statistics
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import count, islice

import filler
import floor
import installation
import peers
import written
from floor import Floor
from installation import Api, Installation
from report import WARM_UP, interleaved, p50, p99, progress, table, verdict
from texts import Texts

PARTS = ["memories", "messages", "turn", "write", "batch"]
PRODUCT, FLOOR = "Memory Console", "floor"
RECALL_TIMES_FLOOR, RECALL_TIMES_MEM0, WRITE_TIMES_FLOOR, BATCH_SHARE = 2, 1.3, 2.2, 0.7
TIMES_RECALL, TURNS = 2, 20
BATCH, BATCHES = 500, 3
HEADER = ["Case", "System", "p50 (ms)", "p99 (ms)", "÷ floor", "Target", "Verdict"]


def recaller(api: Api, subject: str, what: str, found: list[int]) -> Callable[[str], None]:
    def recall(query: str) -> None:
        answer = api.post("/recall", subject=subject, query=query, search=[what])
        assert not answer["keywords_only"], "The embedder is down."
        found.append(len(answer["results"]))

    return recall


def rows(case: str, times: dict[str, list[float]], limit: float, *, beat: str = "") -> Iterator:
    ours, least = p50(times[PRODUCT]), p50(times[FLOOR])
    for name, each in times.items():
        target = ["", ""]
        if name == PRODUCT:
            target = [f"at most {limit} × floor", verdict(ours <= limit * least)]
        elif beat and name.startswith(beat):
            target = [
                f"the product at most {RECALL_TIMES_MEM0} × this",
                verdict(ours <= RECALL_TIMES_MEM0 * p50(each)),
            ]
        figures = [f"{p50(each):.1f}", f"{p99(each):.1f}", f"{p50(each) / least:.2f}"]
        yield [case, name, *figures, *target]


class Speed:
    def __init__(self, server: Installation, options: argparse.Namespace) -> None:
        self.server, self.api, self.options = server, server.api, options
        # A home that is used again must not be asked the same things again.
        self.texts = Texts(server.value("SELECT count(*) FROM audit_event"))
        self.stored = {"memories": written.memories(server)}
        if "messages" in options.parts:
            self.stored["messages"] = written.messages(server)
        self.known: dict = {}
        self.floors: dict[int, Floor] = {}
        self.in_peers: set[str] = set()

    def embed(self, texts):
        """The peers' stores are filled from vectors made in bulk. What is timed is never here."""
        if len(texts) == 1 and texts[0] in self.known:
            return self.known[texts[0]][None]
        return floor.embed(texts)

    def floor(self, size: int) -> Floor:
        if size not in self.floors:
            self.floors[size] = Floor(self.server.scratch(f"floor_{size}"), size)
        return self.floors[size]

    def fill_peers(self, what: str, others: dict) -> None:
        if others and what not in self.in_peers:
            self.in_peers.add(what)
            self.known = dict(zip(self.stored[what], floor.embed(self.stored[what]), strict=True))
            for peer in others.values():
                for number, text in enumerate(self.stored[what]):
                    peer.add(what, number, text)
                peers.analyse(peer)
            self.known = {}

    def recall(self, what: str, others: dict) -> None:
        """Smallest first, and each before a larger one is added."""
        lines, found, queries = [], [], self.texts.queries(self.stored[what])
        for size in sorted(self.options.sizes):
            filler.scopes(self.server, what, [size])
            assert self.server.count(what, f"{what}-{size}") == size
            calls = {
                PRODUCT: recaller(self.api, f"{what}-{size}", what, found),
                FLOOR: self.floor(size).search,
            }
            if size == written.SIZE:
                self.fill_peers(what, others)
                calls |= {name: partial(peer.search, what) for name, peer in others.items()}
            filler.tidy(self.server)
            times = interleaved(calls, islice(queries, WARM_UP + self.options.requests))
            lines += rows(f"{size:,} {what}", times, RECALL_TIMES_FLOOR, beat="mem0ai")
            progress(
                f"{size:,} {what}: {p50(times[PRODUCT]):.1f} ms, floor {p50(times[FLOOR]):.1f}"
            )
        table(f"Recall of {what}", HEADER, lines)
        mean = statistics.fmean(found)
        print(f"{self.options.requests} queries a case, with {mean:.1f} results on average.")

    def turn(self) -> None:
        """A page of the list, and a context that stores a new turn, each beside a recall."""
        subject, asked = f"chatting-{uuid.uuid4()}", count()
        stored, run = written.memories(self.server, subject), uuid.uuid4()
        filler.tidy(self.server)

        def page(_query: str) -> None:
            assert len(self.api.get(f"/memories?subject={subject}")["results"]) == 100

        def context(query: str) -> None:
            said = [("assistant", self.texts.message()), ("user", query)]
            answer = self.api.post(
                f"/threads/{run}-{next(asked) // TURNS}/context",
                subject=subject,
                messages=[{"role": role, "content": text} for role, text in said],
                token_budget=2000,
            )
            assert answer["tokens"]["memory"]

        calls = {"a recall": recaller(self.api, subject, "memories", [])}
        calls |= {"a page of 100 memories": page, "a context, storing its turn": context}
        queries = islice(self.texts.queries(stored), WARM_UP + self.options.requests)
        times, lines = interleaved(calls, queries), []
        self.api.settle()
        for name, each in times.items():
            ratio = p50(each) / p50(times["a recall"])
            target = [f"at most {TIMES_RECALL}", verdict(ratio <= TIMES_RECALL)]
            figures = [f"{p50(each):.1f}", f"{p99(each):.1f}", f"{ratio:.2f}"]
            lines.append([name, *figures, *(["", ""] if name == "a recall" else target)])
        header = ["Among 1,000 memories", "p50 (ms)", "p99 (ms)", "÷ recall", "Target", "Verdict"]
        table("Beside a recall", header, lines)

    def write(self, others: dict) -> None:
        """Only those that were stored count: a refusal is quicker."""
        subject, outcomes = f"writer-{uuid.uuid4()}", []
        written.memories(self.server, subject)
        self.fill_peers("memories", others)
        filler.tidy(self.server)

        def write(text: str) -> None:
            outcomes.append(self.api.post("/memories", **written.item(subject, text))["outcome"])

        def add(peer, text: str) -> None:
            peer.add("memories", uuid.uuid4().int >> 80, text)

        calls = {PRODUCT: write, FLOOR: Floor(self.server.scratch("writes"), written.SIZE).write}
        calls |= {name: partial(add, peer) for name, peer in others.items()}
        texts = (self.texts.memory() for _ in range(WARM_UP + self.options.requests))
        times = interleaved(calls, texts)
        kept = [each in ("stored", "superseded", "conflict") for each in outcomes[WARM_UP:]]
        times = {
            name: [ms for ms, counts in zip(each, kept, strict=True) if counts]
            for name, each in times.items()
        }
        table("One write", HEADER, rows("1,000 in the scope", times, WRITE_TIMES_FLOOR))
        print(f"{sum(kept)} writes that were stored. The floor is embedding plus one insert.")

    def batch(self) -> None:
        """Until nothing is pending, against embedding just the texts that were stored."""
        subject, outcomes, ours, least = f"batch-{uuid.uuid4()}", Counter(), 0.0, 0.0
        for size in [WARM_UP, *[BATCH] * BATCHES]:
            items = [written.item(subject, self.texts.memory()) for _ in range(size)]
            began = time.perf_counter()
            results = self.api.post("/memories/batch", items=items)["results"]
            self.api.settle()
            between = time.perf_counter()
            floor.embed([each["memory"]["content"] for each in results if each["memory"]])
            if size == BATCH:
                ours, least = ours + between - began, least + time.perf_counter() - between
                outcomes.update("kept" if each["memory"] else "refused" for each in results)
        kept, share = outcomes["kept"], least / ours
        figures = [f"{kept / ours:.0f}", f"{kept / least:.0f}", f"{share:.0%}"]
        header = ["Memories a second", "The embedder alone", "Share", "Target", "Verdict"]
        target = [f"at least {BATCH_SHARE:.0%}", verdict(share >= BATCH_SHARE)]
        table("Batch writes", header, [figures + target])
        print(f"{BATCHES} batches of {BATCH}, of which the gate refused {outcomes['refused']}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--requests", type=int, default=200, help="timed, for each case")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--home", help="keep the installation here, and reuse what it holds")
    options = parser.parse_args()
    with installation.serving(options.home) as server:
        installation.use_home(server.home.path)
        speed = Speed(server, options)
        progress("written")
        with (
            nullcontext({}) if options.no_peers else peers.installed(server, speed.embed) as others
        ):
            for what in ("memories", "messages"):
                if what in options.parts:
                    speed.recall(what, others)
            if "write" in options.parts:
                speed.write(others)
        if "turn" in options.parts:
            speed.turn()
        if "batch" in options.parts:
            speed.batch()
        progress("done")


if __name__ == "__main__":
    main()
