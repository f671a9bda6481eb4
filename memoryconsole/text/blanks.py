"""Sentences that are left out of a text, each with its cause."""

from collections.abc import Collection, Iterable
from enum import StrEnum, auto
from typing import TypedDict


class Cause(StrEnum):
    """These are stored."""

    # It gives away a fact that was then deleted, corrected or paused.
    DELETED = auto()
    CORRECTED = auto()
    PAUSED = auto()
    # A memory came from it, and has been taken back.
    WITHDRAWN = auto()
    # It was said after the person had paused, denied or blocked the fact.
    REPEATED = auto()
    SENSITIVE = auto()


class Blank(TypedDict):
    start: int
    end: int
    cause: str
    # The topic, or the lasting half of the memory's id.
    of: str


# What a message's own conversation goes without, and what is never learned from.
CHOSEN = (Cause.DELETED, Cause.CORRECTED, Cause.PAUSED)
UNUSED = (*CHOSEN, Cause.WITHDRAWN)
FOR_GOOD = (Cause.DELETED, Cause.CORRECTED, Cause.WITHDRAWN)
ALL = tuple(Cause)


def mark(cause: str) -> str:
    return "[since corrected]" if cause == Cause.CORRECTED else "[withheld]"


def among(blanks: Iterable[Blank], causes: Collection[Cause]) -> list[Blank]:
    """Return those with these causes, in order. An empty one only records that it was spared."""
    found = (each for each in blanks if each["cause"] in causes and each["end"] > each["start"])
    return sorted(found, key=lambda each: each["start"])


def blanked(
    text: str, blanks: Iterable[Blank], causes: Collection[Cause] = ALL, *, marked: bool = True
) -> str:
    """Return the text with a mark, or else a line break, in place of each sentence."""
    parts, at = [], 0
    # The rest lie in a tool call's arguments.
    for blank in (each for each in among(blanks, causes) if each["start"] < len(text)):
        if blank["start"] >= at:
            parts += [text[at : blank["start"]], mark(blank["cause"]) if marked else "\n"]
        at = max(at, blank["end"])
    return "".join([*parts, text[at:]])
