"""Splits text into sentences, and tells which are negated, asked, quoted or pasted."""

import re
from collections.abc import Iterator

# From where a quoted email begins, or a code block that is never closed, nothing is their own.
PASTED = re.compile(
    r"""(```|~~~)(?s:.*?)(?:\1|\Z) | ^(?:[ ]{0,3}>|[ ]{4}|\t).*
    | ^(?:On[ ].{5,150}wrote:|From:[ ]|-{2,9}[ ]?(?i:original|forwarded)|Begin[ ]forwarded)(?s:.*)
    """,
    re.VERBOSE | re.MULTILINE,
)
# A full stop ends nothing inside a word, a number, an abbreviation or a German ordinal.
_SENTENCE = r"""(?=\S)(?:QUOTED (?:Mrs?|Ms|Dr|St|Prof|e\.g|i\.e|vs|[A-Z])\.(?![ ]I\b|[ ]My)
    | \d\d?\.(?=[ ](?:[a-zäöü]|Jan|Feb|Mär|Apr|Mai|Jun|Jul|Aug|Sep|Okt|Nov|Dez))
    | (?:im|zum|vom|de[mnr])[ ]\d\d?\. | \w++
    | [.!?](?=\S) | [^.!?\n。\uff01\uff1f])++[.!?。\uff01\uff1f]*+"""
_QUOTED = r""" "[^"]{0,2000}+" | “[^“”]{0,2000}+” | (?<!\w)['‘](?:[^'‘’\n]|['’]\w){0,500}+['’] | """
SENTENCE = re.compile(_SENTENCE.replace("QUOTED", ""), re.VERBOSE)
# The same, but a quotation stays whole in the sentence that quotes it.
QUOTING_SENTENCE = re.compile(_SENTENCE.replace("QUOTED", _QUOTED), re.VERBOSE)
NEGATION = re.compile(
    r"\b(?:no|not|never|none|nothing|cannot|without|unable|quit|dont|cant|doesnt|didnt"
    r"|(?:stop|dislik|hat(?=e)|avoid|fail)\w*)\b|n['’]t\b",
    re.IGNORECASE,
)
PART = re.compile(r"\S(?:.{0,399}(?=\s|$)|.{0,199})")
BULLET = re.compile(r"(?:[-*•]|#{1,6}) +")
QUOTATION = re.compile(
    r""" "[^"]*+" | [“„][^“”„]*+[“”] | [«»][^«»]*+[«»] | [「『][^「『」』]*+[」』]
        | (?<!\w)['‘](?:[^'‘’\n]|['’]\w){0,500}+['’] | (?<!`)`[^`\n]++`(?!`)""",
    re.VERBOSE,
)
# Latin, Spanish, Arabic, Greek and full-width.
QUESTION_MARK = re.compile("[?¿\u061f\u037e\uff1f]")


def sentences(text: str) -> Iterator[str]:
    """Yield the sender's own sentences, as exact substrings, without pasted code and mail."""
    # Splitting also returns what the pattern's one group caught.
    for passage in PASTED.split(text)[::2]:
        for found in QUOTING_SENTENCE.finditer(passage):
            bullet = BULLET.match(found[0])
            yield found[0][bullet.end() if bullet else 0 :].strip()


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where every sentence lies, pasted ones too. One too long to encode comes in parts."""
    for sentence in SENTENCE.finditer(text):
        for part in PART.finditer(text, *sentence.span()):
            yield part.start(), part.start() + len(part[0].rstrip())


def around(text: str, quote: str) -> list[tuple[int, int]]:
    """Return where the quote lies, widened to whole sentences."""
    if not quote or (first := text.find(quote)) < 0:
        return []
    last = first + len(quote)
    touched = [span for span in spans(text) if span[0] < last and span[1] > first]
    return [(touched[0][0], touched[-1][1])] if touched else []


def last_question(text: str) -> str:
    return next(filter(QUESTION_MARK.search, reversed([*sentences(text[-500:])])), "")


def assertions(text: str) -> str:
    """Return the sender's sentences, one to a line, without their questions and quotations."""
    unquoted = sentences(QUOTATION.sub("…", text))
    return "\n".join(each for each in unquoted if not QUESTION_MARK.search(each))


def is_negated(text: str) -> bool:
    return bool(NEGATION.search(text))
