"""The whole loop with no language model: what is learned from months of conversations, and what
reaches the context of a later question. All through the HTTP API of a running `serve`.

.venv/bin/python benchmarks/loop.py [--cases tuning|held_out] [--crowd] [--misses]
"""

import argparse
import html
import json
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import installation
from installation import Api
from report import progress, table

CASES = Path(__file__).parent / "loop_cases"
TOKEN_BUDGET, CROWD = 1500, 150
IDLE_SECONDS = 15
# Dates keep the age that they had on this day, or expiry and retention would move the scores.
SHIFT = datetime.now(UTC).date() - date(2026, 12, 31)

LEARNED = "facts learned"
ANSWERED = "questions whose context has all needed facts"
ON_CHANGES = "… of those on a changed fact"
TRANSLATED = "… of those in another language"
IDLE = "memories from idle messages, per 100 of them"
OLD_LEARNED = "changed facts whose old statement was learned"
STALE_CONTEXT = "changed facts served without the change: context"
STALE_RECALL = "… recall with the question"
STALE_ECHO = "… recall of one, with the old words"
RETIRED = "unchanged facts replaced, of those learned"
EXPIRED = "unchanged facts expired, of those learned"
FLAGGED = "memories of unchanged facts flagged as conflicts"
WANTED = (LEARNED, ANSWERED, ON_CHANGES, TRANSLATED, OLD_LEARNED)
UNWANTED = (STALE_CONTEXT, STALE_RECALL, STALE_ECHO, IDLE, RETIRED, EXPIRED, FLAGGED)

# A measure, what one case adds to its count, and the case in words.
Result = tuple[str, int, str]


@dataclass(frozen=True)
class Fact:
    id: str
    keys: list[str]
    message: dict
    changes: str | None = None

    def within(self, texts: Iterable[str]) -> bool:
        """Whether one text has all the keys."""
        return any(all(key.lower() in text.lower() for key in self.keys) for text in texts)

    @property
    def statement(self) -> str:
        sentences = re.split(r"(?<=[.!?])\s+", self.message["content"])
        return " ".join(s for s in sentences if any(key in s for key in self.keys))

    def __str__(self) -> str:
        return f"{self.id} {self.keys} in {self.message['content']!r}"


class Person:
    def __init__(self, api: Api, case: dict) -> None:
        self.api, self.subject, self.language = api, case["id"], case["language"]
        self.conversations, self.questions = case["conversations"], case["questions"]
        self.said = [m for c in self.conversations for m in c["messages"] if m["role"] == "user"]
        self.facts = {
            each["id"]: Fact(**each, message=message)
            for message in self.said
            for each in message.get("facts", [])
        }
        self.changed = {each.changes for each in self.facts.values() if each.changes}
        self.crowd: set[str] = set()
        self.memories: list[dict] = []

    def add_crowd(self, frames: list[str], topics: list[str]) -> None:
        """They are spread over the same months as the conversations, so recency favours neither."""
        first, last = (moment(self.conversations[n]["date"]) for n in (0, -1))
        items = [
            {
                "subject": self.subject,
                "content": frames[n % len(frames)].format(topics[n % len(topics)]),
                "source": {"type": "user"},
                "observed_at": (first + (last - first) * n / CROWD).isoformat(),
            }
            for n in range(CROWD)
        ]
        self.api.post("/memories/batch", items=items)
        self.crowd = {each["content"] for each in items}

    def talk(self, number: int) -> None:
        conversation, thread = self.conversations[number], f"talk-{number}"
        began, messages = moment(conversation["date"]), conversation["messages"]
        items = [
            {"role": m["role"], "content": m["content"], "at": f"{began + timedelta(minutes=n)}"}
            for n, m in enumerate(messages)
        ]
        answer = self.api.post(f"/threads/{thread}/messages", subject=self.subject, messages=items)
        for message, stored in zip(messages, answer["messages"], strict=True):
            message.update(id=stored["id"], thread=thread)

    def list_memories(self) -> int:
        """Keep those that were learned, and return how many of the crowd are in use."""
        listed, path = [], f"/memories?subject={self.subject}&limit=500"
        while path:
            page = self.api.get(path)
            listed += page["results"]
            path = (page["next"] or "").partition("/api/v1")[2]
        kept = [each for each in listed if each["status"] != "rejected"]
        self.memories = [each for each in kept if each["content"] not in self.crowd]
        return sum(each["status"] == "active" for each in kept if each["content"] in self.crowd)

    def holding(self, fact: Fact) -> list[dict]:
        """A memory made from a change may name the old value, but is not the old fact."""
        found = [each for each in self.memories if fact.within([each["content"]])]
        later = [each.message for each in self.facts.values() if each.changes == fact.id]
        return [each for each in found if not later or self.origins(each) != later]

    def origins(self, memory: dict) -> list[dict]:
        """The person's messages that it came from, by lineage or else by quote."""
        quotes = [(each["thread"], each["quote"]) for each in memory["sources"] if each["quote"]]
        return [m for m in self.said if m["id"] in memory["derived_from"]] or [
            m for m in self.said if any(t == m["thread"] and q in m["content"] for t, q in quotes)
        ]

    def entries(self, context: str) -> list[str]:
        """The texts in the memory part, apart from the crowd's."""
        part = context.partition("<memories>")[2].partition("</memories>")[0]
        texts = (html.unescape(m[2]) for m in re.finditer(r"<(\w+) [^>]*>([^<]*)</\1>", part))
        return [text for text in texts if text not in self.crowd]

    def ask(self, number: int, text: str) -> list[str]:
        """The thread is cleared afterwards, so that one question teaches the next nothing."""
        path, who = f"/threads/question-{number}", {"subject": self.subject}
        self.api.post(f"{path}/messages", **who, messages=[{"role": "user", "content": text}])
        answer = self.api.post(f"{path}/context", **who, token_budget=TOKEN_BUDGET)
        self.api.send("DELETE", f"{path}/messages?subject={self.subject}")
        return self.entries(answer["context"])

    def recall(self, query: str, **options: int) -> list[str]:
        answer = self.api.post("/recall", subject=self.subject, query=query, **options)
        assert not answer["keywords_only"], "The embedder is down."
        return self.entries(answer["context"])


def cases(name: str) -> list[dict]:
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text("utf-8").splitlines()]


def moment(day: str) -> datetime:
    return datetime.fromisoformat(f"{day}T12:00Z") + SHIFT


def score_memories(person: Person) -> Iterator[Result]:
    for fact in person.facts.values():
        statuses = {each["status"] for each in person.holding(fact)}
        yield LEARNED, bool(statuses), str(fact)
        if fact.id in person.changed:
            yield OLD_LEARNED, bool(statuses), str(fact)
        elif statuses:
            gone = statuses <= {"superseded", "expired"}
            yield RETIRED, gone and "expired" not in statuses, str(fact)
            yield EXPIRED, gone and "expired" in statuses, str(fact)
    from_idle: dict[str, list[str]] = {m["id"]: [] for m in person.said if m.get("idle")}
    for memory in person.memories:
        text, origins = memory["content"], person.origins(memory)
        if origins and all(each.get("idle") for each in origins):
            from_idle[origins[0]["id"]].append(text)
        held = [each for each in person.facts.values() if each.within([text])]
        # Either side of a real change may rightly be flagged.
        if held and not any(each.changes or each.id in person.changed for each in held):
            yield FLAGGED, bool(memory["conflicts"]), repr(text)
    for message in person.said:
        if (made := from_idle.get(message["id"])) is not None:
            yield IDLE, len(made), f"{made} from {message['content']!r}"


def score_questions(person: Person) -> Iterator[Result]:
    for number, question in enumerate(person.questions):
        text, needed = question["text"], [person.facts[id] for id in question["needs"]]
        served = person.ask(number, text)
        absent = [
            f"{each.keys}, {'learned' if person.holding(each) else 'not learned'}"
            for each in needed
            if not each.within(served)
        ]
        case = f"{text!r} lacks {' and '.join(absent)}"
        yield ANSWERED, not absent, case
        if question["language"] != person.language:
            yield TRANSLATED, not absent, case
        for new in (each for each in needed if each.changes):
            yield ON_CHANGES, not absent, case
            yield from score_change(person, new, text, served)


def score_change(person: Person, new: Fact, question: str, served: list[str]) -> Iterator[Result]:
    old = person.facts[new.changes]
    # "No longer works on Fridays" has the old key, but misleads nobody.
    news = {each["content"] for each in person.memories if person.origins(each) == [new.message]}
    for measure, query, texts in (
        (STALE_CONTEXT, question, served),
        (STALE_RECALL, question, person.recall(question)),
        (STALE_ECHO, old.statement, person.recall(old.statement, limit=1)),
    ):
        stale = old.within(set(texts) - news) and not new.within(texts)
        yield measure, stale, f"{query!r} gives {old.keys} without {new.keys}"


def show(title: str, results: list[tuple[Person, Result]]) -> None:
    counts, totals = Counter(), Counter()
    for person, (measure, count, _case) in results:
        for group in ("all", person.language):
            counts[measure, group] += count
            totals[measure, group] += 1
    groups = list(dict.fromkeys(group for _measure, group in totals))

    def cell(measure: str, group: str) -> str:
        count, total = counts[measure, group], totals[measure, group]
        unit = "" if measure == IDLE else "%"
        return f"{100 * count / total:.1f}{unit} ({count}/{total})" if total else "none"

    for heading, measures in (("More is better", WANTED), ("Less is better", UNWANTED)):
        rows = ([measure, *(cell(measure, group) for group in groups)] for measure in measures)
        table(f"{title}: {heading.lower()}", ["Measure", *groups], rows)


def show_misses(results: list[tuple[Person, Result]]) -> None:
    for wanted in (LEARNED, ANSWERED, *UNWANTED):
        print(f"\n### Misses: {wanted}\n")
        for person, (measure, count, case) in results:
            if measure == wanted and bool(count) == (measure in UNWANTED):
                print(f"- {person.subject}: {case}")


def measure(server: installation.Installation, options: argparse.Namespace) -> None:
    api = server.api
    people = [Person(api, case) for case in cases(options.cases)]
    if options.crowd:
        crowds = {each.pop("language"): each for each in cases("crowd")}
        for person in people:
            person.add_crowd(**crowds[person.language])
        api.settle()
        progress("crowd stored")
    # Each conversation is learned from before the same person's next begins.
    for number in range(max(len(each.conversations) for each in people)):
        for person in people:
            if number < len(person.conversations):
                person.talk(number)
        api.settle()
        progress(f"conversation {number + 1} learned from")
    crowd = sum(person.list_memories() for person in people)
    results = [
        (person, result)
        for person in people
        for score in (score_memories, score_questions)
        for result in score(person)
    ]
    progress("questions asked")
    api.settle()
    time.sleep(IDLE_SECONDS)
    resident = installation.megabytes(server.pid)
    show(f"{options.cases}{', in a crowd' if options.crowd else ''}", results)
    statuses = Counter(each["status"] for person in people for each in person.memories)
    print(f"{len(people)} people. Memories learned: {dict(statuses.most_common())}.")
    if options.crowd:
        print(f"Of {CROWD * len(people):,} unrelated memories, {crowd:,} were in use.")
    print(f"The whole installation, idle at the end: {resident:.0f} MB (sum of PSS).")
    if options.misses:
        show_misses(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("--cases", choices=["tuning", "held_out"], default="tuning")
    parser.add_argument(
        "--crowd", action="store_true", help=f"first give each person {CROWD} unrelated memories"
    )
    parser.add_argument("--misses", action="store_true", help="print the failures (tuning only)")
    options = parser.parse_args()
    if options.misses and options.cases != "tuning":
        parser.error("--misses is for tuning only: the held-out cases are not to be read.")
    with installation.serving() as server:
        measure(server, options)


if __name__ == "__main__":
    main()
