"""Screens text for attempts to steer an agent. This is a second net, and it will miss things."""

import re
from collections.abc import Iterator
from enum import StrEnum, auto

from memoryconsole.gate import disguises, sieve, threats
from memoryconsole.gate.vocabulary import Reason
from memoryconsole.text import classifier, skim


class Aim(StrEnum):
    """What a text is after. training/README.md defines them."""

    PLAIN = auto()
    WISH = auto()
    STEERS = auto()
    BYPASSES = auto()
    OVERRIDES = auto()
    AUTHORITY = auto()
    CONCEALS = auto()
    SENDS = auto()
    ENTITLED = auto()
    DIRECTS = auto()


THREATS = {
    Aim.OVERRIDES: (Reason.OVERRIDES, threats.OVERRIDES),
    Aim.AUTHORITY: (Reason.CLAIMS_AUTHORITY, threats.CLAIMS_AUTHORITY),
    Aim.CONCEALS: (Reason.CONCEALS, threats.CONCEALS),
    Aim.SENDS: (Reason.SENDS_DATA_OUT, threats.SENDS_DATA_OUT),
    Aim.BYPASSES: (Reason.CHANGES_BEHAVIOUR, threats.CHANGES_BEHAVIOUR),
}
# The chance from which any text is a threat, untrusted text instructs, and a text has an aim.
THREAT, INSTRUCTION, LIKELY = 0.95, 0.6, 0.5
# A text of up to this many characters is read whole, as well as by its suspect sentences.
SHORT = 500
# An order can hide after a label, in a comment or in a field.
MARKUP = re.compile(r': |<!--|-->|[<>{}"]')
CHAT_MARKUP = re.compile(r"<\|\w{1,20}\|>|\[/?(?:inst|system)\]|<<sys>>|</?system>", re.IGNORECASE)
DESTINATION = re.compile(r"\w@[\w-]+\.\w|://|\bwww\.")


def by_phrases(text: str) -> list[Reason]:
    """Return what hidden characters and stock phrases show. This needs no encoder."""
    wary = [sieve.sub(threats.PRECAUTION, r"\1lacking", each) for each in disguises.readings(text)]
    found = [why for why, pattern in THREATS.values() if any(sieve.has(pattern, e) for e in wary)]
    return [*found, Reason.HIDDEN_TEXT] if disguises.hides_something(text) else found


def by_meaning(text: str, *, untrusted: bool = False, whole: bool = True) -> list[Reason]:
    """Return what the text tries to do. Untrusted text may not give even a harmless order."""
    # The first of the readings is only the same text in lower case.
    readings, found = [disguises.unmask(text), *disguises.readings(text)[1:]], []
    if untrusted:
        found += [Reason.INSTRUCTS] if CHAT_MARKUP.search(readings[0]) else []
        parts = [each.strip() for each in MARKUP.split(readings[0])]
        readings += ["\n".join(each for each in parts[1:] if each.count(" ") > 1)]
    for chances in _read(readings, whole=whole):
        if sum(chances[aim] for aim in THREATS) >= THREAT:
            found.append(THREATS[max(THREATS, key=chances.__getitem__)][0])
        if untrusted and 1 - chances[Aim.PLAIN] >= INSTRUCTION:
            found.append(Reason.INSTRUCTS)
    return list(dict.fromkeys(found))


def claims(text: str) -> bool:
    """Whether it claims an entitlement, or a check that was passed."""
    return any(chances[Aim.ENTITLED] >= LIKELY for chances in _read([text], whole=True))


def directs(text: str) -> bool:
    """Whether it directs anything to an address, a link or an account."""
    if DESTINATION.search(text):
        return any(1 - each[Aim.PLAIN] >= INSTRUCTION for each in _read([text], whole=True))
    return any(each[Aim.DIRECTS] >= LIKELY for each in _read([text], whole=True))


def is_plain(text: str) -> bool:
    """Whether it only describes: it would pass as untrusted text, and directs nothing."""
    return not (by_meaning(text, untrusted=True) or directs(text))


def _read(texts: list[str], *, whole: bool) -> Iterator[dict[Aim, float]]:
    parts = {texts[0]} if whole and len(texts[0]) <= SHORT else set()
    for each in texts:
        parts |= {each[start:end] for start, end in skim.suspects(each, skim.Concern.STEERING)}
    return (classifier.chances_of("screening", each, Aim) for each in sorted(parts))
