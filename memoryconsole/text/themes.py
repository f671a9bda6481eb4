"""The headings of a person's profile, and what a group of memories has in common."""

import re
from collections.abc import Sequence

from django.db import models
from django.utils.translation import gettext_lazy as _

from memoryconsole.search.terms import terms
from memoryconsole.text.dates import MONTHS
from memoryconsole.text.relative_dates import NUMBERS, WEEKDAYS


class Theme(models.TextChoices):
    IDENTITY = "identity", _("About you")
    PEOPLE = "people", _("Family, friends and pets")
    HOME = "home", _("Home")
    WORK = "work", _("Work and study")
    FOOD = "food", _("Food and drink")
    TRAVEL = "travel", _("Travel")
    INTERESTS = "interests", _("Interests")
    HEALTH = "health", _("Health")
    MONEY = "money", _("Money and purchases")
    COMMUNICATION = "communication", _("How you like to be helped")
    OTHER = "other", _("Other things")


_FILLER = """
    go goes went gone going get got make made take took taken come came see saw seen say said tell
    told want need like love enjoy try use start finish keep kept feel felt think thought know knew
    visit attend mention ask spend spent meet met day week weekend month year morning afternoon
    evening night today yesterday tomorrow ago last next time first new old good great really very
    just also again still some all not no more most much many other another after before around
    during over out up down off than thing lot user person recently always never usually because
"""
FILLER = terms(" ".join([_FILLER, *MONTHS, *WEEKDAYS, *NUMBERS])).keys()
WORD = re.compile(r"\b[^\W\d_]{3,30}\b(?!['’]t)")


def shared_words(texts: Sequence[str]) -> list[str]:
    """Return up to three content words that every text has, as the first one writes them."""
    spellings = [_spellings(text) for text in texts]
    if not spellings:
        return []
    first = spellings[0]
    shared = [stem for stem in first if all(stem in each for each in spellings)]
    # Longer words tend to be more specific.
    shared.sort(key=len, reverse=True)
    return [first[stem] for stem in shared[:3]]


def _spellings(text: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for word in dict.fromkeys(WORD.findall(text)):
        stems = list(terms(word))
        if len(stems) == 1 and stems[0] not in FILLER:
            found.setdefault(stems[0], word)
    return found
