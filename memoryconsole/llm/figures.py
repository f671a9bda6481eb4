"""The numbers, months, weekdays, codes and addresses in a text, in any language."""

import gettext
import re
from functools import cache
from pathlib import Path

import django.conf
import numpy as np
import regex

from memoryconsole.llm.text import WORD, fold
from memoryconsole.search.embedders.base import Rows
from memoryconsole.search.terms import UNSPACED
from memoryconsole.text import encoder
from memoryconsole.text.relative_dates import MONTHS, WEEKDAYS

_PART = rf"[\w--[{UNSPACED}]]+"
TOKEN = regex.compile(rf"{_PART}(?:(?:[-.:/@+]+|(?<=\d),(?=\d)){_PART})*", regex.V1)
QUANTITY = re.compile(r"(\d+(?:[.:]\d+)*)(?:st|nd|rd|th|er?|h|([a-z]+))?(?:-[^\W\d]+)*")
IDENTIFIER = re.compile(r"\d|\w[.:/@_]+\w")
MERIDIEM = re.compile(r"(?<=\d) ?([ap])\.?m\b")
# Thousands' separators, and the minutes of a full hour.
PADDING = re.compile(r"(?<=\d)(?:[,. ](?=\d{3}\b)|:00\b)")

# From two, since the word for one is often an article. The encoder confuses some of these.
COUNTING = """\
two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
zwei drei vier fünf sechs sieben acht neun zehn elf zwölf
deux trois quatre cinq six sept huit neuf dix onze douze
dos tres cuatro cinco seis siete ocho nueve diez once doce
due tre quattro cinque sei sette otto nove dieci undici dodici
dois três quatro cinco seis sete oito nove dez onze doze
twee drie vier vijf zes zeven acht negen tien elf twaalf"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
CALENDARS = ("de", "fr", "es", "it", "pt", "nl", "pl", "sv")
# The cosine at which any other word counts as a translation of an English one.
TRANSLATES = 0.93


def are_in(claim: str, source: str) -> bool:
    """Whether the source has each of the claim's figures, in digits or in words."""
    # Someone who wrote "A-1042" or "5 kg" has also said "1042" and "kg".
    offered = of(source) | of(re.sub(r"[-/_]", " ", source))
    offered |= set(re.findall(r"[a-z]+", source.lower())) - {"am"}
    # "A dog" is one dog, unless the source counts something else.
    return of(claim) <= offered | (set() if any(map(str.isdigit, offered)) else {"1"})


def of(text: str) -> set[str]:
    found = set(filter(None, map(value, WORD.findall(text))))
    for token in TOKEN.findall(PADDING.sub("", MERIDIEM.sub(r"\1m", fold(text)))):
        if quantity := QUANTITY.fullmatch(token.replace(",", ".")):
            found.update(filter(None, quantity.groups()))
        elif IDENTIFIER.search(token):
            found.add(token)
    return found


def addresses(text: str) -> set[str]:
    """Return the links, mail addresses and file names."""
    return {each for each in of(text) if re.search(r"[^\W\d][.:/@]", each)}


def value(word: str) -> str:
    """Return the digits, or the English month or weekday, that a word stands for, or else ""."""
    spelled, folded = _spelled(), fold(word)
    if folded in spelled or not word.isalpha():
        return spelled.get(folded, "")
    if spelled.get(folded.removesuffix("s")) in WEEKDAYS:  # "Mondays", "montags"
        return spelled[folded[:-1]]
    values, vectors = _english()
    cosines = vectors @ encoder.encode(word).vector
    return values[cosines.argmax()] if cosines.max() >= TRANSLATES else ""


@cache
def _spelled() -> dict[str, str]:
    spelled = {name: name for name in MONTHS + WEEKDAYS}
    for language in CALENDARS:
        catalogue = gettext.translation(
            "django", Path(django.conf.__file__).with_name("locale"), [language]
        )
        spelled |= {fold(catalogue.gettext(name.title())): name for name in MONTHS + WEEKDAYS}
    for line in COUNTING.splitlines():
        spelled |= {fold(word): str(number) for number, word in enumerate(line.split(), 2)}
    return spelled | {word: f"{number}0" for number, word in enumerate(TENS.split(), 2)}


@cache
def _english() -> tuple[list[str], Rows]:
    words = [*COUNTING.splitlines()[0].split(), *TENS.split(), *map(str.title, MONTHS + WEEKDAYS)]
    vectors = np.array([encoder.encode(word).vector for word in words])
    return [_spelled()[word.lower()] for word in words], vectors
