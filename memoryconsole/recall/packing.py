"""Chooses what a recall gives within its budget: the core, the best matches, and later words."""

import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from memoryconsole.recall import context
from memoryconsole.recall.found import Found, Result
from memoryconsole.recall.later import Sequels
from memoryconsole.recall.reach import Reach
from memoryconsole.search import tokens

# The core may take this share of the budget before the matches, and more if they leave it.
CORE_SHARE = 0.6
# A likely change comes before the match that it changes if it has this share of that one's score.
AS_RELEVANT = 0.6


@dataclass
class Packed:
    results: list[Result] = field(default_factory=list)
    # In the block's order. It also has the later statements that `results` has no place for.
    shown: list[Result] = field(default_factory=list)
    block: str = ""
    tokens: int = 0
    too_big: set[uuid.UUID] = field(default_factory=set)


def pack(
    within: Reach,
    core: Sequence[Result],
    ranked: Sequence[Result],
    *,
    query: str,
    note: str,
    budget: int,
    limit: int,
) -> Packed:
    """Take each result whole and with its later statements, or else not at all."""
    sequels = Sequels(within, (found for found, _score in (*core, *ranked)))
    scores = {found.id: score for found, score in ranked}
    packed, spent = Packed(), context.FRAME_TOKENS + tokens.estimate(note)
    if spent > budget:
        return Packed(too_big=set(scores))
    given: dict[uuid.UUID, Result] = {}
    # The matches and their last words. Other later statements get only the places that are left.
    placed: dict[uuid.UUID, Result] = {}
    entries: dict[uuid.UUID, str] = {}
    for results, room in ((core, CORE_SHARE * budget), (ranked, budget), (core, budget)):
        places = len(placed) + (limit if results is ranked else len(core) + limit)
        for found, score in results:
            group = [each for each in sequels.newest_first([found]) if each.id not in given]
            entries |= {each.id: context.entry(each) for each in group}
            cost = sum(tokens.estimate(entries[each.id]) for each in group)
            line = _with_last_word((found, score), sequels.last_word(found), scores, query, limit)
            needs = [each for each in line if each.id not in placed]
            if spent + cost > room:
                packed.too_big.add(found.id)
            elif not placed or len(placed) + len(needs) <= places:
                spent += cost
                given |= {each.id: (each, score) for each in group}
                placed |= {each.id: (each, score) for each in needs}
    ordered = sequels.newest_first(found for found, _score in given.values())
    packed.shown = [given[each.id] for each in ordered]
    others = (result for id, result in given.items() if id not in placed)
    packed.results = [*placed.values(), *others][: None if core else limit]
    packed.too_big -= given.keys()
    packed.block = context.block([*(entries[each.id] for each in ordered), note])
    packed.tokens = spent if packed.block else 0
    return packed


def _with_last_word(
    match: Result, last: Found | None, scores: dict[uuid.UUID, float], query: str, limit: int
) -> list[Found]:
    """Return a match with any last word on it, in the order of `results`."""
    found, score = match
    if last is None:
        return [found]
    relevant = limit == 1 or scores.get(last.id, 0) >= AS_RELEVANT * score
    # One that was asked for by its number stays ahead of those with another.
    named = _figures(query) & _figures(found.content)
    return [last, found] if relevant and named <= _figures(last.content) else [found, last]


def _figures(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))
