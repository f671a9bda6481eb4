"""Many clients at once, reading and writing as fast as they are answered; and memory at rest.

.venv/bin/python benchmarks/load.py [--clients 16] [--seconds 300]
"""

import argparse
import http.client
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import floor
import installation
import written
from installation import Api, Installation, Refused
from report import WARM_UP, p50, p99, progress, table, verdict
from texts import Texts

MIX = {
    "recall memories": 45,
    "recall messages": 10,
    "build a context": 5,
    "list memories": 5,
    "write a memory": 20,
    "append a turn": 10,
    "correct a memory": 3,
    "delete a memory": 2,
}
FIRST_MEMORIES, FIRST_TURNS = 60, 5
IDLE_MEGABYTES, REST_SECONDS = 1300, 5
SHARE_OF_EMBEDDING, P99_TIMES_P50, CORES = 0.35, 3, 2


class Client:
    """Two share each subject, so that writes contend for its lock."""

    def __init__(self, server: Installation, number: int) -> None:
        self.api, self.texts = Api(server.url, server.key), Texts(["load", number])
        self.subject, self.thread = f"person-{number // 2}", f"/threads/chat-{number}"
        self.times: dict[str, list[float]] = defaultdict(list)
        self.errors: Counter[str] = Counter()
        self.own: list[dict] = []
        said = [self.texts.memory() for _ in range(FIRST_MEMORIES)]
        self.queries = self.texts.queries(said)
        items = [written.item(self.subject, text) for text in said]
        for result in self.api.post("/memories/batch", items=items)["results"]:
            self.keep(result)
        self.append(FIRST_TURNS)

    def keep(self, result: dict) -> None:
        if result["outcome"] == "stored":
            self.own.append(result["memory"])

    def append(self, turns: int) -> None:
        roles = ["user", "assistant"] * turns
        messages = [{"role": role, "content": self.texts.message()} for role in roles]
        self.api.post(f"{self.thread}/messages", subject=self.subject, messages=messages)

    def do(self, action: str) -> None:
        api, subject = self.api, self.subject
        match action:
            case "recall memories" | "recall messages":
                search = action.split()[1:]
                answer = api.post(
                    "/recall", subject=subject, query=next(self.queries), search=search
                )
                if answer["keywords_only"]:
                    raise Refused("The recall went without its embedder.")
            case "build a context":
                api.post(f"{self.thread}/context", subject=subject, token_budget=2000)
            case "list memories":
                api.get(f"/memories?subject={subject}")
            case "write a memory":
                self.keep(api.post("/memories", **written.item(subject, self.texts.memory())))
            case "append a turn":
                self.append(1)
            case "correct a memory":
                memory = self.own.pop()
                version = {"If-Match": f'"{memory["version"]}"'}
                body = {"content": self.texts.memory()}
                api.send("PATCH", f"/memories/{memory['id']}", body, **version)
            case "delete a memory":
                api.send("DELETE", f"/memories/{self.own.pop()['id']}")

    def run(self, until: float) -> None:
        while (began := time.monotonic()) < until:
            [action] = self.texts.draw.choices(list(MIX), list(MIX.values()))
            try:
                self.do(action)
            except (Refused, OSError, http.client.HTTPException) as error:
                self.errors[f"{action}: {error!r}"] += 1
                self.api.connection.close()
            self.times[action].append(1000 * (time.monotonic() - began))


def at_rest(server: Installation) -> float:
    server.api.settle()
    time.sleep(REST_SECONDS)
    return installation.megabytes(server.pid)


def embeddings_a_second(client: Client) -> float:
    """How many queries the floor's model can embed, one at a time on each core."""

    def embed(queries: list[str]) -> None:
        for query in queries:
            floor.embed([query])

    shares = [list(islice(client.queries, 500)) for _ in range(CORES)]
    embed(shares[0][:WARM_UP])
    began = time.monotonic()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(embed, shares))
    return sum(map(len, shares)) / (time.monotonic() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    with installation.serving() as server:
        installation.use_home(server.home.path)
        # Messages are embedded by the worker, which so loads its own copy of the model.
        clients = [Client(server, 0)]
        clients[0].do("recall memories")
        before = at_rest(server)
        clients += [Client(server, number) for number in range(1, options.clients)]
        server.api.settle()
        most = embeddings_a_second(clients[0])
        progress("starting")
        began, peak = time.monotonic(), 0.0
        with ThreadPoolExecutor(len(clients)) as pool:
            running = [pool.submit(each.run, began + options.seconds) for each in clients]
            while time.monotonic() + 5 < began + options.seconds:
                time.sleep(5)
                peak = max(peak, installation.megabytes(server.pid))
            for each in running:
                each.result()
        seconds, backlog = time.monotonic() - began, server.api.get("/status")["pending_jobs"]
        server.api.settle()
        drained, after = time.monotonic() - began - seconds, at_rest(server)

    times = {action: [ms for each in clients for ms in each.times[action]] for action in MIX}
    times["all"] = [ms for each in times.values() for ms in each]
    rows = [
        [action, f"{len(ms):,}", f"{len(ms) / seconds:.1f}", f"{p50(ms):.0f}", f"{p99(ms):.0f}"]
        for action, ms in times.items()
        if ms
    ]
    title = f"{options.clients} clients for {options.seconds} s"
    table(title, ["Request", "Count", "A second", "p50 (ms)", "p99 (ms)"], rows)
    print(f"{backlog} jobs were waiting at the end, and were done {drained:.0f} s later.")
    errors, limit = sum((each.errors for each in clients), Counter()), f"under {IDLE_MEGABYTES:,}"
    share, spread = len(times["all"]) / seconds / most, p99(times["all"]) / p50(times["all"])
    rows = [
        [
            f"share of the {most:.0f} a second that can be embedded",
            f"{share:.0%}",
            f"at least {SHARE_OF_EMBEDDING:.0%}",
            verdict(share >= SHARE_OF_EMBEDDING),
        ],
        ["p99 ÷ p50", f"{spread:.1f}", f"under {P99_TIMES_P50}", verdict(spread < P99_TIMES_P50)],
        ["errors", errors.total(), "none", verdict(not errors)],
        ["MB idle, after first use", f"{before:.0f}", limit, verdict(before < IDLE_MEGABYTES)],
        ["MB at the peak", f"{peak:.0f}", "", ""],
        ["MB idle, after the load", f"{after:.0f}", limit, verdict(after < IDLE_MEGABYTES)],
    ]
    table("Throughput, errors and memory", ["Measure", "Result", "Target", "Verdict"], rows)
    for error, count in errors.most_common(10):
        print(f"- {count} × {error}")
    progress("done")


if __name__ == "__main__":
    main()
