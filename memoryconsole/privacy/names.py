"""Finds a person's names in a text, from keyed digests of their words.

So a mention can be found again after the person, and every name of theirs, has been erased.
"""

import operator
import secrets
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, reduce
from typing import TypedDict

import regex
from django.db.models import Q

from memoryconsole.tenants.models import Subject
from memoryconsole.tenants.tokens import tenant_digest

# A shorter id, such as 42, would turn up everywhere.
SHORTEST_ID = 4
# In a script without case a name may have no space around it, so each letter counts as a word.
WORD = regex.compile(r"[\p{Cased}\d][\p{Cased}\d\p{M}]*|\p{L}\p{M}*")
ACCENTS = regex.compile(r"[\u0300-\u036f]")
# Enough for a comma, a line break and the indent after it.
WIDEST_GAP = 24
# Marks a word that follows the last with nothing between.
JOINED = "+"


class Names(TypedDict):
    salt: str
    # Each form of a name, as the digests of its words.
    forms: list[list[str]]


def forms_of(subject: Subject) -> list[str]:
    """Return their emails and ids, and their names as they are and with the family name first."""
    ids = [subject.external_id, *subject.former_ids.values_list("external_id", flat=True)]
    forms = [*subject.emails, *(each for each in ids if len(each) >= SHORTEST_ID)]
    for parts in (name.split() for name in (subject.name, *subject.aliases)):
        forms += [" ".join(parts[at:] + parts[:at]) for at in range(len(parts))]
        forms += [f"{parts[0]} {parts[-1]}", f"{parts[-1]} {parts[0]}"] if len(parts) > 2 else []
    return sorted(filter(WORD.search, set(forms)))


def of(subject: Subject) -> Names:
    salt = secrets.token_hex(8)
    forms = [
        [
            (JOINED if at and word.start() == words[at - 1].end() else "") + _digest(salt, word[0])
            for at, word in enumerate(words)
        ]
        for words in (list(WORD.finditer(each)) for each in forms_of(subject))
    ]
    return Names(salt=salt, forms=sorted(forms, key=len, reverse=True))


def _digest(salt: str, word: str) -> str:
    return tenant_digest(f"name:{salt}", _bare(word).casefold())[:16]


def _bare(text: str) -> str:
    """Return it without accents, which people often leave out."""
    return unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFD", text)))


@cache
def _spellings() -> dict[str, str]:
    """Return, for each bare letter in lower case, all the ways of writing it."""
    found: dict[str, str] = defaultdict(str)
    for letter in filter(str.isalpha, map(chr, [*range(0x530), *range(0x1E00, 0x2000)])):
        found[_bare(letter).lower()] += letter
    return dict(found)


def _pattern(word: str) -> str:
    """Return a PostgreSQL pattern for the word in any case, with any accents or none."""
    parts = (
        f"[{ways}]{ACCENTS.pattern}*"
        if (ways := _spellings().get(each.lower()))
        else f"(?:{each}|{unicodedata.normalize('NFD', each)})"
        for each in _bare(word)
    )
    return "".join(parts)


def may_hold(column: str, forms: list[str]) -> Q:
    """Match the rows that have the longest words of any form, for `spans` to read."""
    found = {frozenset(sorted(WORD.findall(each), key=len)[-3:]) for each in forms}
    every = (Q(*((f"{column}__regex", _pattern(word)) for word in words)) for words in found)
    return reduce(operator.or_, every, Q(pk=None))


def spans(names: Names, text: str) -> Iterator[list[int]]:
    """Yield the start and end of each name in the text."""
    digest = cache(lambda word: _digest(names["salt"], word))
    words = list(WORD.finditer(text))

    def end_of(form: list[str], at: int) -> int | None:
        for wanted in form[1:]:
            joined = wanted.startswith(JOINED)
            wanted = wanted.removeprefix(JOINED)
            following = [each[0] for each in words[at + 1 : at + 3]]
            if not joined and following and digest(following[0]) != wanted:
                initial = len(following[0]) == 1 and following[0].isupper()
                following, at = (following[1:], at + 1) if initial else ([], at)
            if not following or digest(following[0]) != wanted:
                return None
            at += 1
            gap = text[words[at - 1].end() : words[at].start()]
            if len(gap) > WIDEST_GAP or (joined and gap.strip("\r\n")):
                return None
        return words[at].end()

    done = 0
    for at, word in enumerate(words):
        starting = (form for form in names["forms"] if form[0] == digest(word[0]))
        ends = (end_of(form, at) for form in starting if word.start() >= done)
        if end := next(filter(None, ends), None):
            yield [word.start(), done := end]
