"""The questions that memory puts to the model. Each may raise client.Failure."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import accumulate
from typing import Any, Generic, TypeVar

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.llm import checks, prompts, schemas
from memoryconsole.llm.client import Cause, Failure, choose, structured
from memoryconsole.llm.text import MESSAGE_CHARS, clip
from memoryconsole.search import tokens
from memoryconsole.text import encoder
from memoryconsole.text.relative_dates import WEEKDAYS
from memoryconsole.text.values import Line, Relation, Said, Statement

T = TypeVar("T")
Answer = TypeVar("Answer")

GUIDANCE_CHARS = 4_000
# For what is only background, and for notes, which are short to begin with.
BRIEF_CHARS = 500
# With the instructions, these leave half of Ollama's usual window of 4,096 for the answer.
BATCH_TOKENS, EARLIER_TOKENS = 1_200, 300
HARMLESS = "Hello"
MOST_STATEMENTS = 20
MOST_LINES = 40
MOST_EPISODES = 30
PAIRS_A_CALL = 20


@dataclass(frozen=True)
class Checked(Generic[T]):
    items: list[T]
    # How many of the model's answers failed the checks, were repeats, or were over the limit.
    dropped: int = 0
    # How many messages, from the first, this is for. The rest need another call.
    read: int = field(default=0, compare=False)
    # Why the provider will not take the first message, although it takes others.
    refusal: Cause | None = None
    # For each dropped statement that quoted the person, that quote and its sensitive topics.
    unsupported: list[Statement] = field(default_factory=list, compare=False)


class Shown(IntEnum):
    """What goes to the model with the messages."""

    NOTHING, QUESTIONS, EVERYTHING = range(3)


@encoder.caching()
def extract(
    said: Sequence[Said], *, earlier: Sequence[Said] = (), guidance: str = ""
) -> Checked[Statement]:
    """Return what the person said that is worth remembering. The model never sees tool output."""
    if not any(each.role == "user" for each in said):
        return Checked([], read=len(said))
    earlier = [each for each in earlier if each.role != "tool"]

    def citable(each: Said, shown: Shown = Shown.EVERYTHING) -> dict[str, object]:
        asked = checks.asked(each, [*earlier, *said]) if shown and each.role == "user" else ""
        limit = MESSAGE_CHARS if each.role == "user" else BRIEF_CHARS
        return _citable(each, limit) | ({"asked": asked} if asked else {})

    def data(part: Sequence[Said], shown: Shown) -> object:
        near = [each for each in earlier[::-1] if each.number <= part[-1].number]
        briefs = [_shown(each, BRIEF_CHARS) for each in near if shown == Shown.EVERYTHING]
        return {
            "guidance": clip(guidance, GUIDANCE_CHARS),
            "earlier": _fitting(briefs, EARLIER_TOKENS, lambda each: each)[::-1],
            "messages": [citable(each, shown) for each in part if each.role != "tool"],
        }

    part, answer = _narrowing(
        lambda data: structured(prompts.EXTRACT, data, schemas.STATEMENTS),
        data,
        _fitting(said, BATCH_TOKENS, citable),
        harmless=replace(said[0], role="user", name="", text=HARMLESS),
    )
    if isinstance(answer, Cause):
        return Checked([], read=1, refusal=answer)
    unsupported = []

    def check(each: Mapping[str, Any]) -> Statement | None:
        found = checks.statement(each, part, earlier)
        if not found and (quote := checks.quoted(each, part)):
            number, topics = each["number"], checks.topics(each)
            unsupported.append(
                Statement(number=number, quote=quote, content="", kind=Kind.FACT, topics=topics)
            )
        return found

    checked = _checked(answer["statements"], check, MOST_STATEMENTS)
    return replace(checked, read=len(part), unsupported=unsupported)


@encoder.caching()
def summarise(said: Sequence[Said], sections: Mapping[str, str]) -> Checked[Line]:
    """Return lines in the order of their messages. `sections` says what belongs under each key."""
    if not said or not sections:
        return Checked([], read=len(said))
    meanings = {key: clip(meaning, BRIEF_CHARS) for key, meaning in sections.items()}
    part, answer = _narrowing(
        lambda data: structured(prompts.SUMMARISE, data, schemas.lines(sections)),
        lambda part, _shown: {"sections": meanings, "messages": list(map(_citable, part))},
        _fitting(said, BATCH_TOKENS, _citable),
        harmless=replace(said[0], name="", text=HARMLESS),
    )
    if isinstance(answer, Cause):
        return Checked([], read=1, refusal=answer)
    lines = _checked(answer["lines"], lambda each: checks.line(each, part, sections), MOST_LINES)
    lines.items.sort(key=lambda line: line.number)
    return replace(lines, read=len(part))


@encoder.caching()
def compare(pairs: Sequence[tuple[str, str]]) -> list[Relation]:
    """Return the relation of each (earlier, later) pair. One that is refused is UNRELATED."""

    def data(part: Sequence[tuple[str, str]], _shown: Shown) -> dict[str, object]:
        notes = ({"earlier": clip(earlier), "later": clip(later)} for earlier, later in part)
        return {str(key): pair for key, pair in enumerate(notes, 1)}

    relations: list[Relation] = []
    while rest := pairs[len(relations) :][:PAIRS_A_CALL]:
        part, chosen = _narrowing(
            lambda data: choose(prompts.COMPARE, data, data.keys(), list(Relation)),
            data,
            _fitting(rest, BATCH_TOKENS, lambda pair: pair),
            harmless=(HARMLESS, HARMLESS),
        )
        answers = [Relation.UNRELATED] if isinstance(chosen, Cause) else map(Relation, chosen)
        relations += [checks.relation(a, *pair) for a, pair in zip(answers, part, strict=True)]
    return relations


@encoder.caching()
def reflect(episodes: Sequence[str]) -> str:
    """Return one sentence on the episodes' pattern, or "" if none passes the checks."""
    if len(episodes) < 2:
        return ""
    latest = _fitting(episodes[::-1][:MOST_EPISODES], BATCH_TOKENS, lambda each: each)[::-1]
    data = {"episodes": [clip(each, BRIEF_CHARS) for each in latest]}
    answer = structured(prompts.REFLECT, data, schemas.REFLECTION)
    return checks.reflection(answer["reflection"], episodes)


def _narrowing(
    send: Callable[[Any], Answer],
    data: Callable[[Sequence[T], Shown], object],
    items: Sequence[T],
    harmless: T,
) -> tuple[Sequence[T], Answer | Cause]:
    """Ask about as many of the first items as the provider takes, and return them with the answer.

    If it will not take the first even alone, the cause stands for the answer.
    """
    last = None
    for part, shown in _ever_less(items):
        if last == (last := data(part, shown)):
            continue
        try:
            return part, send(last)
        except Failure as failure:
            if not failure.may_be_the_input:
                raise
            cause = failure.cause
    # If this fails too, the fault is in the settings, and the item must not be given up.
    send(data([harmless], Shown.NOTHING))
    return items[:1], Cause.REFUSED if cause == Cause.UNAVAILABLE else cause


def _ever_less(items: Sequence[T]) -> Iterator[tuple[Sequence[T], Shown]]:
    yield items, Shown.EVERYTHING
    while len(items) > 1:
        items = items[: len(items) // 2]
        yield items, Shown.QUESTIONS
    yield items, Shown.QUESTIONS
    yield items, Shown.NOTHING


def _fitting(items: Sequence[T], budget: int, shown: Callable[[T], object]) -> Sequence[T]:
    """Return as many of the first items as fit into so many tokens, and at least one."""
    sizes = (tokens.estimate(json.dumps(shown(each), ensure_ascii=False)) for each in items)
    return items[: max(1, sum(total <= budget for total in accumulate(sizes)))]


def _shown(said: Said, limit: int) -> dict[str, object]:
    name = {"name": clip(said.name, BRIEF_CHARS)} if said.name else {}
    return {"role": said.role, **name, "text": clip(said.text, limit)}


def _citable(said: Said, limit: int = MESSAGE_CHARS) -> dict[str, object]:
    day = f"{WEEKDAYS[said.at.weekday()].title()} {said.at.date()}"
    return {"number": said.number, "date": day, **_shown(said, limit)}


def _checked(answers: list[Any], check: Callable[[Any], T | None], limit: int) -> Checked[T]:
    items = list(dict.fromkeys(filter(None, map(check, answers[:limit]))))
    return Checked(items, dropped=len(answers) - len(items))
