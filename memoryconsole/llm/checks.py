"""Checks the model's answers, and drops those that the conversation does not support."""

import re
from collections.abc import Container, Mapping, Sequence
from datetime import date
from typing import Any

from memoryconsole.gate.vocabulary import Kind, Topic
from memoryconsole.llm import dates, grounding
from memoryconsole.llm.schemas import KINDS
from memoryconsole.llm.text import WORD, clean, clip, find_quote, one_line
from memoryconsole.text.sentences import SENTENCE
from memoryconsole.text.values import Line, Relation, Said, Statement

QUOTE_CHARS = 1_000
SENTENCE_CHARS = 300
# An answer of up to this many words is read with the question before it.
ANSWER_WORDS = 12
# The least cosine of two notes that say the same.
ALIKE = 0.5
STAND_IN = re.compile(r"^(?:the )?user(?:['’]s)? ", re.IGNORECASE)


def statement(
    answer: Mapping[str, Any], said: Sequence[Said], earlier: Sequence[Said]
) -> Statement | None:
    cited, quote = _cited(answer, said), quoted(answer, said)
    if not cited or not quote or answer["kind"] not in KINDS:
        return None
    name, content = one_line(cited.name), _as_note(answer["content"])
    if not 0 < len(content) <= SENTENCE_CHARS:
        return None
    # Not as a pattern, which `re` would keep after the person's erasure.
    named = content.casefold().startswith(name.casefold())
    claim = content[len(name) :].removeprefix("'s").strip() if named else content
    everything = [*earlier, *said]
    theirs = [clip(e.text) for e in everything if (e.role, e.name) == ("user", cited.name)]
    # Whole sentences, since "eat meat" can be quoted from "I don't eat meat".
    source = _sentences_of(quote, clean(cited.text))
    undated, question = _undated(claim, source, cited.at.date()), asked(cited, everything)
    if not undated or not (
        grounding.supports(undated, source, context="\n".join([name, *theirs]))
        or (question and grounding.answers(undated, question, source))
    ):
        return None
    return Statement(
        number=cited.number,
        quote=quote,
        content=name + content[len(name) :] if named else f"{name}: {content}",
        kind=Kind(answer["kind"]),
        importance=_from_0_to_1(answer["importance"]),
        topics=topics(answer),
    )


def quoted(answer: Mapping[str, Any], said: Sequence[Said]) -> str:
    """Return the person's own words that the answer quotes, or "" if they are not theirs."""
    cited = _cited(answer, said)
    if not cited or cited.role != "user" or len(answer["quote"]) > QUOTE_CHARS:
        return ""
    return find_quote(answer["quote"], clean(cited.text))


def topics(answer: Mapping[str, Any]) -> frozenset[Topic]:
    return frozenset(each for each in Topic if each in (answer.get("topics") or ()))


def asked(reply: Said, conversation: Sequence[Said]) -> str:
    """Return the end of what the assistant said just before a short reply, or else ""."""
    before = [each for each in conversation if each.number == reply.number - 1]
    if not before or before[0].role != "assistant" or len(WORD.findall(reply.text)) > ANSWER_WORDS:
        return ""
    return clean(before[0].text)[-SENTENCE_CHARS:]


def line(answer: Mapping[str, Any], said: Sequence[Said], sections: Container[str]) -> Line | None:
    cited, text = _cited(answer, said), one_line(answer["text"])
    if not cited or answer["section"] not in sections or not 0 < len(text) <= SENTENCE_CHARS:
        return None
    source = clean(clip(cited.text))
    undated = _undated(text, source, cited.at.date())
    if not (undated and grounding.supports(undated, source, context=f"{cited.role} {cited.name}")):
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
        grounding.cosine(earlier, later) >= ALIKE
        and grounding.adds_no_detail(earlier, later)
        and grounding.adds_no_detail(later, earlier)
        and (grounding.supports(earlier, later) or grounding.supports(later, earlier))
    )
    return Relation.SAME if alike else Relation.UNSURE


def reflection(answer: str, episodes: Sequence[str]) -> str:
    text, source = _as_note(answer), "\n".join(episodes)
    if len(text) > SENTENCE_CHARS or len(SENTENCE.findall(text)) > 1:
        return ""
    claim = dates.without(text, dates.meant(source))
    related = any(grounding.cosine(claim, each) >= grounding.RELATED for each in episodes)
    return text if related and grounding.adds_no_detail(claim, source) else ""


def _cited(answer: Mapping[str, Any], said: Sequence[Said]) -> Said | None:
    return next((each for each in said if each.number == answer["number"]), None)


def _sentences_of(quote: str, text: str) -> str:
    """Return the sentences that the quote touches, within reach of it."""
    start = text.index(quote)
    end = start + len(quote)
    spans = [s.span() for s in SENTENCE.finditer(text) if s.start() < end and s.end() > start]
    first, last = (spans[0][0], spans[-1][1]) if spans else (start, end)
    return text[max(first, start - SENTENCE_CHARS) : min(last, end + SENTENCE_CHARS)]


def _undated(claim: str, source: str, day: date) -> str:
    """Return the claim without the dates that the source implies, or "" if it has a wrong one."""
    if not re.search(r"\d{4}", claim):
        return claim
    known = dates.meant(source, day)
    return dates.without(claim, known) if dates.are_known(claim, known) else ""


def _as_note(text: str) -> str:
    text = STAND_IN.sub("", one_line(text).removesuffix("."))
    return text[:1].upper() + text[1:]


def _from_0_to_1(value: float) -> float:
    return float(min(max(value, 0), 1))
