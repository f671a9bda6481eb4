"""Removes secrets and identifiers from whatever is about to be stored."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from memoryconsole.gate import credentials, identifiers, nearby, stated
from memoryconsole.gate.phrases import words
from memoryconsole.gate.vocabulary import Reason
from memoryconsole.lib.errors import Invalid

REMOVED = "[removed]"
FINDERS: dict[Reason, Callable[[str], Iterator[credentials.Span]]] = {
    Reason.SECRET_REMOVED: lambda text: chain(
        credentials.find(text), nearby.find(text), stated.find(text)
    ),
    Reason.IDENTIFIER_REMOVED: identifiers.find,
}
# Such as the no-break space that French puts before a colon.
OTHER_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f]")
FILLER = words("""
    a account and are bank bearer card code credit debit for has her here his i is it my new no now
    be number of our removed s should the their this to use user was will your 我的 为 是 就
""")
LABELS = re.compile(
    rf"(?<![a-z])(?:{identifiers.NAMES}|{credentials.PASSWORD}|{credentials.KEY}"
    rf"|{credentials.PIN}|key)(?![a-z])",
    re.VERBOSE | re.IGNORECASE,
)


class Minimiser:
    """Cleans the parts of one write, and collects the reasons to report."""

    def __init__(self) -> None:
        self.reasons: list[Reason] = []

    def text(self, text: str) -> str:
        plain = OTHER_SPACE.sub(" ", text)
        found = [(span, reason) for reason, find in FINDERS.items() for span in find(plain)]
        parts, position = [], 0
        for (start, end), reason in sorted(found):
            if text[start:end] == REMOVED:
                continue
            self._note(reason)
            if start >= position:
                parts += [text[position:start], REMOVED]
            position = max(position, end)
        return "".join([*parts, text[position:]])

    def json(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {self.text(name): self.json(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.json(item, field) for item in value]
        if isinstance(value, bool) or not isinstance(value, str | int):
            return value
        text = str(value)
        if credentials.names_a_secret(field, text):
            self._note(Reason.SECRET_REMOVED)
            return REMOVED
        # The field's name can say what a number is: {"ssn": ...}, or {"order": ...}.
        label = f"{field[-40:]}: "
        cleaned = self.text(label + text)
        cleaned = cleaned.removeprefix(label) if cleaned.startswith(label) else self.text(text)
        return value if cleaned == text else cleaned

    def _note(self, reason: Reason) -> None:
        if reason not in self.reasons:
            self.reasons.append(reason)


def check_name(name: str, *, field: str) -> None:
    """Raise if a name holds a token. Names are matched exactly, so no part can be removed."""
    if credentials.TOKEN.search(name):
        raise Invalid("This must not hold a key or token.", field=field)


def says_something(cleaned: str) -> bool:
    """Whether more is left than "my password is [removed]"."""
    left = re.findall(r"[^\W_]+", LABELS.sub(" ", stated.without_labels(cleaned)).lower())
    return any(word not in FILLER for word in left)
