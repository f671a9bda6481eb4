"""The questions that memory puts to the model. Each may raise client.Failure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from memoryconsole.llm import checks, prompts, schemas
from memoryconsole.llm.client import choose, structured
from memoryconsole.llm.text import MESSAGE_CHARS, clip
from memoryconsole.text.relative_dates import WEEKDAYS
from memoryconsole.text.values import Line, Relation, Said, Statement

T = TypeVar("T")

GUIDANCE_CHARS = 4_000
# For what is only background, and for notes, which are short to begin with.
BRIEF_CHARS = 500
MOST_EARLIER = 10
MOST_STATEMENTS = 20
MOST_LINES = 40
MOST_EPISODES = 30
PAIRS_A_CALL = 20


@dataclass(frozen=True)
class Checked(Generic[T]):
    items: list[T]
    # How many of the model's answers failed the checks, were repeats, or were over the limit.
    dropped: int = 0


def extract(
    said: Sequence[Said], *, earlier: Sequence[Said] = (), guidance: str = ""
) -> Checked[Statement]:
    """Return what the person said that is worth remembering. The model never sees tool output."""
    if not any(each.role == "user" for each in said):
        return Checked([])
    earlier = [each for each in earlier if each.role != "tool"][-MOST_EARLIER:]
    data = {
        "guidance": clip(guidance, GUIDANCE_CHARS),
        "earlier": [_shown(each, BRIEF_CHARS) for each in earlier],
        "messages": [
            _citable(each, MESSAGE_CHARS if each.role == "user" else BRIEF_CHARS)
            for each in said
            if each.role != "tool"
        ],
    }
    answers = structured(prompts.EXTRACT, data, schemas.STATEMENTS)["statements"]
    return _checked(answers, lambda each: checks.statement(each, said, earlier), MOST_STATEMENTS)


def summarise(said: Sequence[Said], sections: Mapping[str, str]) -> Checked[Line]:
    """Return lines in the order of their messages. `sections` says what belongs under each key."""
    if not said or not sections:
        return Checked([])
    data = {
        "sections": {key: clip(meaning, BRIEF_CHARS) for key, meaning in sections.items()},
        "messages": [_citable(each, MESSAGE_CHARS) for each in said],
    }
    answers = structured(prompts.SUMMARISE, data, schemas.lines(sections))["lines"]
    lines = _checked(answers, lambda each: checks.line(each, said, sections), MOST_LINES)
    lines.items.sort(key=lambda line: line.number)
    return lines


def compare(pairs: Sequence[tuple[str, str]]) -> list[Relation]:
    """Return the relation of each (earlier, later) pair, in order."""
    batches = (pairs[at : at + PAIRS_A_CALL] for at in range(0, len(pairs), PAIRS_A_CALL))
    return [relation for batch in batches for relation in _compare(batch)]


def reflect(episodes: Sequence[str]) -> str:
    """Return one sentence on the episodes' pattern, or "" if none passes the checks."""
    if len(episodes) < 2:
        return ""
    data = {"episodes": [clip(each, BRIEF_CHARS) for each in episodes[-MOST_EPISODES:]]}
    answer = structured(prompts.REFLECT, data, schemas.REFLECTION)
    return checks.reflection(answer["reflection"], episodes)


def _compare(pairs: Sequence[tuple[str, str]]) -> list[Relation]:
    data = {
        str(key): {"earlier": clip(earlier), "later": clip(later)}
        for key, (earlier, later) in enumerate(pairs, 1)
    }
    chosen = map(Relation, choose(prompts.COMPARE, data, data.keys(), list(Relation)))
    return [checks.relation(each, *pair) for each, pair in zip(chosen, pairs, strict=True)]


def _shown(said: Said, limit: int) -> dict[str, object]:
    name = {"name": clip(said.name, BRIEF_CHARS)} if said.name else {}
    return {"role": said.role, **name, "text": clip(said.text, limit)}


def _citable(said: Said, limit: int) -> dict[str, object]:
    day = f"{WEEKDAYS[said.at.weekday()].title()} {said.at.date()}"
    return {"number": said.number, "date": day, **_shown(said, limit)}


def _checked(answers: list[Any], check: Callable[[Any], T | None], limit: int) -> Checked[T]:
    items = list(dict.fromkeys(filter(None, map(check, answers[:limit]))))
    return Checked(items, dropped=len(answers) - len(items))
