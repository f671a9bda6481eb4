"""Text on its way to and from the model."""

import re
import unicodedata

import regex

from memoryconsole.lib import patterns
from memoryconsole.lib.storable import UNSTORABLE
from memoryconsole.search.terms import LETTER, UNSPACED

STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
GAP = " [...] "
MESSAGE_CHARS = 2_000
# In a script without spaces, each character stands for a word.
WORD = regex.compile(rf"{LETTER}+|[{UNSPACED}]", regex.V1)


def clean(text: str) -> str:
    return UNSTORABLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def fold(text: str) -> str:
    """Return the text without capitals, or the accents that people leave off Latin letters."""
    plain = regex.sub(r"(?<=\p{Latin})\p{Mn}+", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain).casefold()


def clip(text: str, limit: int = MESSAGE_CHARS) -> str:
    """Shorten a text, keeping both ends: after a long paste, the point often comes last."""
    if len(text) <= limit:
        return text
    half = (limit - len(GAP)) // 2
    return text[:half] + GAP + text[-half:]


def find_quote(quote: str, message: str) -> str:
    """Return a quote as the message has it, whatever its spacing, case and quotation marks."""
    words = clean(quote).translate(STRAIGHT_QUOTES).split()
    # Never part of a word: "I can" is not in "I can't", nor "5 cats" in "15 cats".
    edge = "[0-9a-zà-ɏ]"
    pattern = r"\s+".join(map(re.escape, words))
    pattern = rf"(?:(?<!{edge})|(?!{edge})){pattern}(?:(?<!{edge})|(?!{edge}|'t\b))"
    found = patterns.uncached(pattern).search(message.translate(STRAIGHT_QUOTES))
    return message[found.start() : found.end()] if found else ""
