"""How well memory stays current with no model, what ordinary threads cost reviewers, and what a
context costs as its thread grows. All through the HTTP API of a running `serve`.

.venv/bin/python benchmarks/learning.py [changes] [threads] [context] [--tuning]
"""

import html
import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import bulk
import httpx
import installation

HERE = Path(__file__).parent
BUILDS = 15


def cases(name: str) -> list[dict]:
    return [json.loads(line) for line in (HERE / name).read_text().splitlines()]


def post(api: httpx.Client, path: str, **body) -> dict:
    return api.post(path, json=body).raise_for_status().json()


def settle(api: httpx.Client) -> None:
    """Start the consolidation that would come within ten minutes, and wait for all work to end."""
    installation.consolidate()
    while api.get("/status").json()["pending_jobs"]:
        time.sleep(0.2)


def changes(api: httpx.Client) -> None:
    """Each pair is two writes for a subject of its own, with no key and no name on record. Recall
    is then asked for one result, with the old statement's own words."""
    name = "tuning" if "--tuning" in sys.argv else "held_out"
    pairs = cases(f"change_cases/{name}.jsonl")
    items = [
        {"subject": f"pair-{n}", "content": pair[side], "source": {"type": "user"}}
        for n, pair in enumerate(pairs)
        for side in ("old", "new")
    ]
    batches = (items[start : start + 500] for start in range(0, len(items), 500))
    written = [r for each in batches for r in post(api, "/memories/batch", items=each)["results"]]
    settle(api)
    seen: dict[bool, Counter] = {True: Counter(), False: Counter()}
    for pair, item, *answers in zip(pairs, items[::2], written[::2], written[1::2], strict=True):
        if not all(each["memory"] for each in answers):
            seen[pair["change"]]["refused by the gate"] += 1
            continue
        old, new = (api.get(f"/memories/{each['memory']['id']}").json() for each in answers)
        asked = post(api, "/recall", subject=item["subject"], query=pair["old"], limit=1)
        if "superseded" in (old["status"], new["status"]):
            outcome = "retired"
        elif old["conflicts"]:
            outcome = "flagged"
        elif new["content"] in html.unescape(asked["context"]):
            outcome = "given with the later one"
        else:
            outcome = "given alone"
        seen[pair["change"]][outcome] += 1
    print(f"{name}: {len(pairs)} pairs")
    for label, counts in (("real changes", seen[True]), ("not changes", seen[False])):
        print(f"  {label}, of {counts.total()}: {dict(sorted(counts.items()))}")


def threads(api: httpx.Client) -> None:
    """Each is appended, trimmed to its last turn, and closed."""
    from memoryconsole.maintenance import sql
    from memoryconsole.reviews import inbox
    from memoryconsole.tenants.isolation import tenant_scope
    from memoryconsole.tenants.models import Tenant

    def waiting() -> int:
        with tenant_scope(Tenant.objects.get().id):
            return inbox.held().count() + sum((inbox.counts() | {"held": 0}).values())

    before, all_cases = waiting(), cases("thread_cases/threads.jsonl")
    notes = Counter()
    for n, case in enumerate(all_cases):
        who = {"subject": f"thread-{n}"}
        post(api, "/threads/t/messages", **who, messages=case["messages"])
        post(api, "/threads/t/context", **who, token_budget=2000, keep_turns=1)
        closed = post(api, "/threads/t/close", **who, **case["close"])
        notes.update(each["outcome"] for each in closed["results"])
    settle(api)
    kept = sql.rows(
        """SELECT type, state, count(*) FROM memories_memory m
           JOIN memories_revision r ON r.id = m.revision_id
           JOIN memories_source s ON s.id = r.source_id
           WHERE s.thread_id IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2"""
    )
    print(f"{len(all_cases)} threads: {waiting() - before} items for reviewers")
    print("  the agents' closing notes:", dict(notes))
    print("  memories:", ", ".join(f"{count} {state} from {type}" for type, state, count in kept))


def turn(n: int) -> list[dict]:
    call = {"call_id": f"c{n}"}
    return [
        {"role": "user", "content": f"Where is order AB-{n}? It should have come on Monday."},
        {"type": "function_call", "name": "track", "arguments": f'{{"order": {n}}}', **call},
        {"type": "function_call_output", "output": f"Order AB-{n} left the depot. " * 8, **call},
        {"role": "assistant", "content": f"Order AB-{n} is on its way. I will check tomorrow."},
    ]


def context(api: httpx.Client) -> None:
    """A turn is added before each build, so that each has something new to cut and summarise."""
    from memoryconsole.maintenance import sql

    sizes, first, later = (100, 10_000), {}, {100: [], 10_000: []}

    def build(size: int) -> float:
        began = time.perf_counter()
        post(api, "/threads/t/context", subject=f"size-{size}", token_budget=1500)
        return 1000 * (time.perf_counter() - began)

    for size in (4, *sizes):
        items = [each for n in range(size // 4) for each in turn(n)]
        for start in range(0, size, 500):
            post(
                api,
                "/threads/t/messages",
                subject=f"size-{size}",
                messages=items[start : start + 500],
            )
        settle(api)
        sql.rows("ANALYZE")
        first[size] = build(size)
        settle(api)
    for n in range(BUILDS):
        for size in sizes:
            post(api, "/threads/t/messages", subject=f"size-{size}", messages=turn(size + n))
            later[size].append(build(size))
            settle(api)
    for size in sizes:
        median = statistics.median(later[size])
        print(f"{size:,} items: first build {first[size]:.0f} ms, then a median of {median:.0f} ms")


def main() -> None:
    chosen = [each for each in (changes, threads, context) if each.__name__ in sys.argv]
    with bulk.serving() as (_home, api):
        for measure in chosen or (changes, threads, context):
            measure(api)


if __name__ == "__main__":
    main()
