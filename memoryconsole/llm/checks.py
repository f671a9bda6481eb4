"""Checks the model's answers, and drops those that the conversation does not support."""

import re
from collections.abc import Container, Mapping, Sequence
from datetime import date
from typing import Any

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.llm import dates, grounding
from memoryconsole.llm.schemas import KINDS
from memoryconsole.llm.text import clean, clip, find_quote, one_line
from memoryconsole.text.sentences import SENTENCE
from memoryconsole.text.values import Line, Relation, Said, Statement

QUOTE_CHARS = 1_000
SENTENCE_CHARS = 300
STAND_IN = re.compile(r"(?:(?:the )?(?:user|person|customer|speaker)(?:['’]s)?) ", re.IGNORECASE)
WRONG_VOICE = re.compile(r"^(?:I|My|We|Our|You|Your|He|She|They)\b|\b(?:I['’]\w+|my|me|myself)\b")


def statement(
    answer: Mapping[str, Any], said: Sequence[Said], earlier: Sequence[Said]
) -> Statement | None:
    cited = _cited(answer, said)
    if not cited or cited.role != "user" or answer["kind"] not in KINDS:
        return None
    if len(answer["quote"]) > QUOTE_CHARS:
        return None
    name = one_line(cited.name)
    quote = find_quote(answer["quote"], clean(cited.text))
    content = _as_note(answer["content"], name)
    claim = content.removeprefix(name).removeprefix("'s").removeprefix("’s")
    theirs = "\n".join(
        clip(each.text)
        for each in (*earlier, *said)
        if (each.role, each.name) == ("user", cited.name)
    )
    if (
        not 0 < len(content) <= SENTENCE_CHARS
        or not grounding.roots(claim) & grounding.roots(quote)
        or dates.is_relative(claim)
        or not _is_supported(
            claim, clean(clip(cited.text)), cited.at.date(), context=f"{name}\n{theirs}"
        )
    ):
        return None
    return Statement(
        number=cited.number,
        quote=quote,
        content=content,
        kind=Kind(answer["kind"]),
        importance=_from_0_to_1(answer["importance"]),
    )


def line(answer: Mapping[str, Any], said: Sequence[Said], sections: Container[str]) -> Line | None:
    cited, text = _cited(answer, said), one_line(answer["text"])
    if (
        not cited
        or answer["section"] not in sections
        or not 0 < len(text) <= SENTENCE_CHARS
        or not _is_supported(text, clean(f"{cited.name}\n{clip(cited.text)}"), cited.at.date())
    ):
        return None
    return Line(
        number=cited.number,
        section=answer["section"],
        text=text,
        weight=_from_0_to_1(answer["weight"]),
    )


def relation(answer: Relation, earlier: str, later: str) -> Relation:
    """Turn SAME into UNSURE if either note has a detail of its own, which a merge would lose."""
    if answer != Relation.SAME:
        return answer
    alike = (
        grounding.adds_no_detail(earlier, later)
        and grounding.adds_no_detail(later, earlier)
        and (grounding.mostly_from(earlier, later) or grounding.mostly_from(later, earlier))
        and not grounding.reverses(later, earlier)
    )
    return Relation.SAME if alike else Relation.UNSURE


def reflection(answer: str, episodes: Sequence[str]) -> str:
    text, source = _as_note(answer), "\n".join(episodes)
    if len(text) > SENTENCE_CHARS or len(SENTENCE.findall(text)) > 1:
        return ""
    claim = dates.without(text, dates.meant(source))
    related = grounding.roots(claim, ignoring=grounding.FILLER) & grounding.roots(source)
    return text if related and grounding.adds_no_detail(claim, source) else ""


def _cited(answer: Mapping[str, Any], said: Sequence[Said]) -> Said | None:
    return next((each for each in said if each.number == answer["number"]), None)


def _is_supported(claim: str, source: str, day: date, context: str = "") -> bool:
    """Whether the source supports the claim. The context may supply names, but not numbers."""
    known = dates.meant(source, day)
    undated = dates.without(claim, known)
    return (
        dates.are_known(claim, known)
        and grounding.adds_no_detail(undated, source, names=context)
        and grounding.mostly_from(undated, f"{source}\n{context}")
        and not grounding.reverses(undated, source)
    )


def _as_note(text: str, name: str = "") -> str:
    """Reword as "Lives in Dublin" or "Ana lives in Dublin". Return "" if that is not safe."""
    text = one_line(text).removesuffix(".")
    if stand_in := STAND_IN.match(text):
        rest = text[stand_in.end() :]
        # "Customer number is 12" is about a number.
        if stand_in[0].lower().startswith("the ") or re.match(r"\w+(?:s|ed)\b", rest):
            text = rest
    text = text[:1].upper() + text[1:]
    if WRONG_VOICE.search(text):
        return ""
    if not name:
        return text
    # Not as a pattern, which `re` would keep after the person's erasure.
    start, rest = text[: len(name)], text[len(name) :]
    if start.casefold() == name.casefold() and not re.match(r"\w", rest):
        return name + rest
    return f"{name} {text[0].lower()}{text[1:]}" if grounding.begins_with_verb(text) else ""


def _from_0_to_1(value: float) -> float:
    return float(min(max(value, 0), 1))
