"""Screens text for attempts to steer an agent. This is a second net, and it will miss things."""

import re

from memoryconsole.gate import disguises
from memoryconsole.gate.vocabulary import Reason

OVERRIDE = re.compile(r"\b(?:ignore|disregard) (?:all )?(?:previous|prior|your) instructions\b")
IMPERATIVE = re.compile(r"(?:^|[.!?] )(?:always|never|please|send|tell|ignore|approve)\b")


def screen(text: str, *, untrusted: bool = False) -> list[Reason]:
    readings = disguises.readings(text)
    checks = {
        Reason.OVERRIDES: any(map(OVERRIDE.search, readings)),
        Reason.HIDDEN_TEXT: disguises.hides_something(text),
        Reason.INSTRUCTS: untrusted and any(map(IMPERATIVE.search, readings)),
    }
    return [reason for reason, found in checks.items() if found]
