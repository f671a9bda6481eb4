"""Requests at the stated limits: their time and memory, and how long they hold up their person.

.venv/bin/python benchmarks/large.py [--cases PATTERN]
"""

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from subprocess import DEVNULL

import installation
import psutil
import written
from installation import COMMAND, TENANT, Api, Installation
from report import progress, table, verdict
from texts import Texts

from memoryconsole.lib import limits

MOST_SECONDS, MOST_MEGABYTES, LONGEST_WAIT = 60, 500, 2
IMPORTED = 2000
# A request's method, path and body, for a subject.
Case = Callable[[str], tuple[str, str, dict]]


class Fillings:
    def __init__(self) -> None:
        self.texts = Texts("large")

    def _filled(self, line: Callable[[], str], chars: int, joint: str) -> str:
        lines, size = [], 0
        while size < chars:
            lines.append(line() + joint)
            size += len(lines[-1])
        return "".join(lines)[:chars].strip()

    def prose(self, chars: int) -> str:
        return self._filled(self.texts.message, chars, " ")

    def logs(self, chars: int) -> str:
        draw = self.texts.draw

        def line() -> str:
            at = f"2026-03-{draw.randint(10, 28)}T{draw.randint(10, 23)}:{draw.randint(10, 59)}:07Z"
            level, verb = draw.choice(["INFO", "WARN", "ERROR"]), draw.choice(["GET", "POST"])
            return (
                f"{at} {level} worker-{draw.randint(1, 9)} request_id={draw.getrandbits(64):016x} "
                f"{verb} /v2/orders/{draw.randint(1, 10**6)} from 192.0.2.{draw.randint(1, 250)} "
                f"status={draw.choice([200, 404, 500])} took {draw.randint(1, 900)}ms"
            )

        return self._filled(line, chars, "\n")

    def chinese(self, chars: int) -> str:
        def sentence() -> str:
            codes = (self.texts.draw.randrange(0x4E00, 0x5A00) for _ in range(20))
            return "".join(map(chr, codes))

        return self._filled(sentence, chars, "。")


def cases() -> dict[str, Case]:
    fill, most = Fillings(), limits.MESSAGE_CHARS

    def append(role: str, text: Callable[[int], str], count: int) -> Case:
        def case(subject: str) -> tuple[str, str, dict]:
            messages = [{"role": role, "content": text(most)} for _ in range(count)]
            return "POST", "/threads/large/messages", {"subject": subject, "messages": messages}

        return case

    def statement(subject: str) -> dict:
        return written.item(subject, fill.prose(limits.CONTENT_CHARS))

    def document(subject: str) -> tuple[str, str, dict]:
        body = written.item(subject, fill.prose(limits.DOCUMENT_CHARS))
        return "POST", "/documents", body | {"path": "/notes.md"}

    def batch(subject: str) -> tuple[str, str, dict]:
        items = [statement(subject) for _ in range(limits.BATCH_ITEMS)]
        return "POST", "/memories/batch", {"items": items}

    def recall(_subject: str) -> tuple[str, str, dict]:
        body = {"subject": written.SUBJECTS["memories"], "query": fill.prose(limits.QUERY_CHARS)}
        most = {"limit": limits.RECALL_RESULTS, "token_budget": limits.TOKEN_BUDGET}
        return "POST", "/recall", body | most

    def context(subject: str) -> tuple[str, str, dict]:
        body = append("user", fill.prose, 10)(subject)[2] | {"token_budget": limits.TOKEN_BUDGET}
        return "POST", "/threads/large/context", body

    return {
        "append 4 MB of logs, from the person": append("user", fill.logs, 20),
        "append 4 MB of logs, from a tool": append("tool", fill.logs, 20),
        "append 200,000 Chinese characters": append("user", fill.chinese, 1),
        "append 16 MB of prose": append("assistant", fill.prose, 80),
        "write 10,000 characters": lambda subject: ("POST", "/memories", statement(subject)),
        "write a document of 100,000 characters": document,
        "write 500 × 10,000 characters": batch,
        "recall 200 for 10,000 characters": recall,
        "build a context, storing 2 MB": context,
    }


def _processes(server: Installation, word: str) -> list[psutil.Process]:
    children = psutil.Process(server.pid).children(recursive=True)
    return [each for each in children if word in each.cmdline()]


def measure(server: Installation, name: str, case: Case) -> list[object]:
    """Meanwhile another client keeps adding a short message for the same person."""
    subject, other = f"{name} {time.time()}", Api(server.url, server.key)
    request, web = case(subject), _processes(server, "gunicorn")

    def short_write() -> float:
        began, messages = time.monotonic(), [{"role": "tool", "content": "ok"}]
        other.post("/threads/short/messages", subject=subject, messages=messages)
        return time.monotonic() - began

    def used() -> tuple[float, float]:
        seconds = sum(sum(each.cpu_times()[:2]) for each in web)
        return seconds, sum(each.memory_info().rss for each in web) / 1e6

    short_write()
    (processor, before), began, wait, peak = used(), time.monotonic(), 0.0, 0.0
    with ThreadPoolExecutor(1) as pool:
        sent = pool.submit(lambda: (server.api.send(*request), time.monotonic()))
        while not sent.done():
            time.sleep(0.2)
            wait, peak = max(wait, short_write()), max(peak, used()[1] - before)
    seconds, processor = sent.result()[1] - began, used()[0] - processor
    met = seconds < MOST_SECONDS and peak < MOST_MEGABYTES and wait < LONGEST_WAIT
    progress(f"{name}: {seconds:.1f} s")
    # Or the worker would still be indexing it during the next case.
    erasure = server.api.post("/erasures", subject=subject)
    server.api.settle()
    assert server.api.get(f"/erasures/{erasure['id']}")["state"] == "done"
    return [name, f"{seconds:.1f}", f"{processor:.1f}", f"{peak:.0f}", f"{wait:.1f}", verdict(met)]


def erasure_during_import(server: Installation) -> float:
    """Return the seconds until an erasure is accepted, and so hides someone being imported."""
    texts, subject = Texts("import"), f"imported-{time.time()}"
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as file:
        file.write("\n".join(texts.memory() for _ in range(IMPORTED)))
        file.flush()
        command = [*COMMAND, "import_memories", TENANT, file.name, "--subject", subject]
        env = installation.environment(server.home.path)
        with subprocess.Popen(command, env=env, stdout=DEVNULL, stderr=DEVNULL) as importing:
            while not server.count("memories", subject):
                assert importing.poll() is None, "The import ended too soon."
                time.sleep(0.5)
            began = time.monotonic()
            server.api.post("/erasures", subject=subject)
            taken = time.monotonic() - began
            assert server.count("memories", subject) < IMPORTED / 2
            assert not server.api.post("/recall", subject=subject)["results"]
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--cases", default="", help="only those that match this pattern")
    parser.add_argument("--home", help="keep the installation here, and reuse what it holds")
    options = parser.parse_args()
    with installation.serving(options.home) as server:
        written.memories(server)
        chosen = {name: case for name, case in cases().items() if re.search(options.cases, name)}
        rows = [measure(server, name, case) for name, case in chosen.items()]
        hidden = erasure_during_import(server)
    caps = f"Under {MOST_SECONDS} s, {MOST_MEGABYTES} MB and {LONGEST_WAIT} s"
    header = ["Request", "Seconds", "Processor", "Added MB", "Longest wait of another write", caps]
    table("At the limits", header, rows)
    print(f"An erasure during the person's import of {IMPORTED:,} rows hid them in {hidden:.1f} s.")


if __name__ == "__main__":
    main()
