"""Fits a conversation's turns into a number of tokens. Plain values in and out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, takewhile

from memoryconsole.lib.errors import Problem
from memoryconsole.search import tokens
from memoryconsole.threads import attachments, items
from memoryconsole.threads.models import Role

PLACEHOLDER = "[An earlier tool result, left out to save space.]"
CUT = "\n[The rest was cut to save space.]"


class TurnTooLarge(Problem):
    status = 422
    code = "turn_too_large"


@dataclass(frozen=True)
class Entry:
    position: int
    turn: int
    body: items.Item
    reading: items.Reading
    tokens: int
    # "capped" or "compacted", once a tool's result has been.
    shortened: str = ""

    @property
    def is_result(self) -> bool:
        return self.reading.role == Role.TOOL or bool(self.reading.ran)


Turn = list[Entry]


def size(entries: Iterable[Entry]) -> int:
    return sum(entry.tokens for entry in entries)


def whole_turns(entries: Sequence[Entry]) -> list[Turn]:
    """Put each result straight after its call, and leave out either that lacks the other.

    A model's API refuses a conversation in which the two are parted.
    """
    later = [*entries[1:], None]
    entries = [e for e, after in zip(entries, later, strict=False) if not _continues(after, e)]
    unanswered: dict[str, int] = {}
    results: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        callers = {unanswered.get(id) for id in entry.reading.answers}
        if len(callers) == 1 and (caller := callers.pop()):
            results[caller].append(entry)
            unanswered = {
                id: at for id, at in unanswered.items() if id not in entry.reading.answers
            }
        unanswered |= dict.fromkeys(entry.reading.calls, entry.position)

    ordered: list[Entry] = []
    due: list[Entry] = []
    for entry in (each for each in entries if not each.reading.answers):
        own = results[entry.position]
        lacking = entry.reading.calls.keys() - {id for each in own for id in each.reading.answers}
        # The AI SDK runs a call that has just been approved when it is sent this turn.
        if lacking - (entry.reading.waiting if entry.turn == entries[-1].turn else frozenset()):
            if ordered and not due and ordered[-1].body.get("type") == "reasoning":
                ordered.pop()  # it is refused without the call that it led to
            continue
        # Only Responses has calls that are made together as separate items.
        together = due and "call_id" in entry.body and "call_id" in ordered[-1].body
        if not together or ordered[-1].turn != entry.turn:
            ordered, due = ordered + due, []
        ordered.append(entry)
        due += [replace(result, turn=entry.turn) for result in own]
    return [list(turn) for _number, turn in groupby(ordered + due, lambda entry: entry.turn)]


def _continues(entry: Entry | None, before: Entry) -> bool:
    """Whether it is the same UI message again, as it is sent once the browser has run a tool."""
    if entry is None or "parts" not in before.body or not before.body.get("id"):
        return False
    return bool(entry.body.get("id") == before.body["id"])


def cap(entry: Entry, most: int) -> Entry:
    """Cut each tool's output in a result down to about `most` tokens."""

    def shorten(text: str) -> str:
        beyond = next(islice(tokens.PIECE.finditer(text), most, None), None)
        if beyond:
            return text[: beyond.start()] + CUT
        # Only text is left of a result that is cut.
        return text + CUT if attachments.cost(entry.body) else text

    if not entry.is_result or entry.tokens <= most:
        return entry
    return _shorter(entry, items.with_result(entry.body, shorten), "capped")


def cap_text(entry: Entry, most: int) -> Entry:
    """The same, but a result's images and files do not count towards `most`."""
    fits = entry.tokens <= most or entry.tokens - attachments.cost(entry.body) <= most
    return entry if fits else cap(entry, most)


def compact(entry: Entry) -> Entry:
    if not entry.is_result:
        return entry
    return _shorter(entry, items.with_result(entry.body, lambda _text: PLACEHOLDER), "compacted")


def _shorter(entry: Entry, body: items.Item, how: str) -> Entry:
    shorter = replace(entry, body=body, tokens=items.size(body), shortened=how)
    return shorter if shorter.tokens < entry.tokens else entry


def fit_last(turn: Turn, room: int) -> list[Turn]:
    """Return the last turn, made to fit, after any unanswered messages that had to leave it."""
    opening = len(list(takewhile(lambda entry: entry.reading.role == Role.USER, turn)))
    over, start = size(map(compact, turn)) - room if opening > 1 else 0, 0
    while over > 0 and start < opening - 1:
        over, start = over - turn[start].tokens, start + 1
    return [*([entry] for entry in turn[:start]), _fit(turn[start:], room)]


def _fit(turn: Turn, room: int) -> Turn:
    """Shorten the last turn's tool results, oldest first, until it fits. Raises if it cannot."""
    fitted = list(turn)
    results = [at for at, entry in enumerate(turn) if entry.is_result]
    over = size(turn) - room
    for at in results:
        if over <= 0:
            break
        entry = turn[at]
        if at == results[-1]:
            fitted[at] = cap(entry, max(entry.tokens - over - _overhead(entry), 0))
        if at != results[-1] or entry.tokens - fitted[at].tokens < over:
            fitted[at] = compact(entry)
        over -= entry.tokens - fitted[at].tokens
    if over > 0:
        raise TurnTooLarge(
            f"The last turn and the instructions need {over} more tokens than this allows, even "
            "with their tool results left out.",
            field="token_budget",
        )
    return fitted


def _overhead(result: Entry) -> int:
    """Return the tokens that a capped result costs besides the output that it keeps."""
    return items.size(items.with_result(result.body, lambda _text: CUT))


def latest(turns: Sequence[Turn], room: int) -> list[Turn]:
    """Return as many of the latest turns as fit, with no gap."""
    kept: list[Turn] = []
    for turn in reversed(turns):
        if (room := room - size(turn)) < 0:
            break
        kept.insert(0, turn)
    return kept
