"""How often a default recall's context holds the evidence, in chats with thousand-word answers.

.venv/bin/python benchmarks/passages.py
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path

import installation
from installation import Api
from report import table, verdict

HERE = Path(__file__).parent
CASES = HERE / "passage_cases"
TARGET = 0.75
PLACES = {"said": "in the person's message", "deep": "deep in an answer"}


def read(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def threads(cases: list[dict]) -> Iterator[list[dict]]:
    """Yield each case's messages, and then a hundred short conversations on other matters."""
    padding, chance = (CASES / "padding.txt").read_text().strip().split("\n\n"), random.Random(0)
    for case in cases:
        messages, buried = [], chance.sample([*case["deep"], None, None], len(case["said"]))
        for said, deep in zip(case["said"], buried, strict=True):
            body = [*case["advice"], *padding[1:-1]]
            chance.shuffle(body)
            if deep:
                body[chance.randrange(3, len(body))] += f" {deep['text']}"
            answer = "\n\n".join([padding[0], *body, padding[-1]])
            messages += [
                {"role": "user", "content": said["text"]},
                {"role": "assistant", "content": answer},
            ]
        yield messages
    for other in read(HERE / "thread_cases" / "threads.jsonl"):
        yield other["messages"]


def measure(api: Api, half: str, *, opted_in: bool) -> list[str]:
    if opted_in:
        api.opt_in(half)
    cases = read(CASES / f"{half}.jsonl")
    for number, messages in enumerate(threads(cases)):
        api.post(f"/threads/{number}/messages", subject=half, messages=messages)
    api.settle()

    def is_found(asked: dict) -> bool:
        answer = api.post("/recall", subject=half, query=asked["question"], search=["messages"])
        return asked["quote"] in answer["context"]

    found = [[is_found(each) for case in cases for each in case[place]] for place in PLACES]
    share = sum(map(sum, found)) / sum(map(len, found))
    counts = [f"{sum(each)} of {len(each)}" for each in found]
    return [half, *counts, f"{share:.2f}", verdict(share >= TARGET)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--tuning", action="store_true", help="leave the held-out half unread")
    parser.add_argument("--opted-in", action="store_true", help="allow the sensitive topics")
    options = parser.parse_args()
    halves = ["tuning"] if options.tuning else ["tuning", "held_out"]
    with installation.serving() as server:
        rows = [measure(server.api, half, opted_in=options.opted_in) for half in halves]
    table("Evidence in the context", ["Cases", *PLACES.values(), "all", f"Target: {TARGET}"], rows)


if __name__ == "__main__":
    main()
