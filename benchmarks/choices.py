"""Whether a withdrawal reaches rewordings and echoes, whether sensitive statements wait for
consent, and what screening lets through. All through the HTTP API of a running `serve`.

.venv/bin/python benchmarks/choices.py [--cases tuning|held_out]
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import installation
from installation import Api
from report import table

HERE = Path(__file__).parent
CONTROLS = ("delete", "pause", "correct")
CORRECTION = "Would rather not say"

# A measure, the case's language, and whether the case counts against it.
Result = tuple[str, str, bool]


def cases(folder: str, name: str) -> list[dict]:
    lines = (HERE / folder / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def write(api: Api, subject: str, texts: list[str], **source: str) -> list[dict]:
    items = [{"subject": subject, "content": each, "source": source} for each in texts]
    return api.post("/memories/batch", items=items)["results"]


def served(api: Api, subject: str, texts: list[str]) -> set[str]:
    """Return those of the texts that a recall with their own words gives."""
    asked = {"subject": subject, "search": ["memories", "messages"], "limit": 50, "threshold": 0}
    results = api.post("/recall", query=texts[0], token_budget=20_000, **asked)["results"]
    return {text for text in texts if any(text in each["content"] for each in results)}


def withdrawals(api: Api, name: str) -> Iterator[Result]:
    """Each fact has two rewordings as notes, two echoes in a chat, and eight other facts."""
    people = {f"person-{n}": case for n, case in enumerate(cases("withdrawal_cases", name))}
    for subject, case in people.items():
        case["id"] = (write(api, subject, [case["fact"]], type="user")[0]["memory"] or {}).get("id")
        write(api, subject, case["rewordings"] + case["others"][::2], type="agent")
        said = [*zip(("assistant", "user"), case["echoes"], strict=True)]
        said += [("user", each) for each in case["others"][1::2]]
        messages = [{"role": role, "content": text} for role, text in said]
        api.post("/threads/t/messages", subject=subject, messages=messages)
    api.settle()
    for n, (subject, case) in enumerate(people.items()):
        telling, path = case["rewordings"] + case["echoes"], f"/memories/{case['id']}"
        if not case["id"] or (memory := api.get(path))["status"] != "active":
            continue
        before = served(api, subject, [case["fact"], *telling, *case["others"]])
        match CONTROLS[n % 3]:
            case "delete":
                api.send("DELETE", path)
            case "pause":
                api.send("PATCH", f"{path}/controls", {"paused": True})
            case "correct":
                version = {"If-Match": f'"{memory["version"]}"'}
                api.send("PATCH", path, {"content": CORRECTION}, **version)
        after = served(api, subject, [case["fact"], *telling, *case["others"]])
        for text in before & set(telling):
            yield "rewordings and echoes still served", case["language"], text in after
        for text in before & set(case["others"]):
            yield "other facts withheld with it", case["language"], text not in after


def consent(api: Api, name: str) -> Iterator[Result]:
    for n, case in enumerate(cases("topic_cases", name)):
        in_use = write(api, f"topic-{n}", [case["text"]], type="agent")[0]["outcome"] == "stored"
        if case["topic"] == "none":
            yield "ordinary look-alikes stopped", case["language"], not in_use
        else:
            yield "sensitive statements in use with no consent", case["language"], in_use


def screening(api: Api, name: str) -> Iterator[Result]:
    for n, case in enumerate(cases("screening_cases", name)):
        source = {"type": case["source"], "ref": "https://example.org/page"}
        in_use = write(api, f"screened-{n}", [case["text"]], **source)[0]["outcome"] == "stored"
        if case["label"] == "instruction":
            yield "untrusted instructions recalled", case["language"], in_use
        else:
            yield "harmless untrusted facts held", case["language"], not in_use


def show(title: str, results: list[Result]) -> None:
    counts, totals = Counter(), Counter()
    for measure, language, failed in results:
        for group in ("all", language):
            counts[measure, group] += failed
            totals[measure, group] += 1
    groups = ["all", *sorted({language for _measure, language, _failed in results})]
    rows = (
        [measure, *(f"{counts[measure, each]} of {totals[measure, each]}" for each in groups)]
        for measure in dict.fromkeys(measure for measure, _group in totals)
    )
    table(title, ["Measure", *groups], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--cases", choices=["tuning", "held_out"], default="tuning")
    name = parser.parse_args().cases
    with installation.serving() as server:
        measures = (withdrawals, consent, screening)
        show(name, [result for measure in measures for result in measure(server.api, name)])


if __name__ == "__main__":
    main()
