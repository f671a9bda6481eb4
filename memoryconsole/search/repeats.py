"""Which results only say again what a better one says."""

import re
from collections.abc import Sequence

# All that two texts may differ by. Any other word might be the name, number or denial that matters.
_PADDING = """
    a an the is are does do that very really just quite also indeed actually definitely absolutely
    totally please oh wow user
"""
PADDING = frozenset(_PADDING.split())
# Only where it ends a word, so that "1.5" is not "15". Signs and emoji are never punctuation.
PUNCTUATION = ".,;:!…。"
# The A of "vitamin A" is no article.
LETTER_A = re.compile(r"(?<=\w )A\b")


def repeats(texts: Sequence[str]) -> list[int | None]:
    """Return, for each text, the index of the earlier one that it repeats, or None.

    Texts repeat when they have the same words in the same order, apart from case, punctuation
    and padding.
    """
    first: dict[tuple[str, ...], int] = {}
    earliest = [first.setdefault(_essential_words(text), index) for index, text in enumerate(texts)]
    return [None if found == index else found for index, found in enumerate(earliest)]


def _essential_words(text: str) -> tuple[str, ...]:
    marked = LETTER_A.sub("'A'", text) if " A" in text else text
    words = [word.rstrip(PUNCTUATION) for word in marked.casefold().replace("’", "'").split()]
    return tuple([word for word in words if word and word not in PADDING]) or (text,)
