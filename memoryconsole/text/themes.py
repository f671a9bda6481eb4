"""The headings of a person's profile, and what a group of memories has in common."""

import re
from collections import Counter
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


# The theme with most words in a text wins, and the earlier of two that tie.
KEYWORDS = {
    Theme.HEALTH: """allergic allergy asthma diabetes diabetic doctor dentist medication medicine
        therapy hospital surgery injury pain sleep pregnant smoke intolerant migraine diagnosed""",
    Theme.PEOPLE: """wife husband partner spouse girlfriend boyfriend mother father mum mom dad
        parent son daughter child children kid baby brother sister sibling aunt uncle cousin niece
        nephew grandmother grandfather friend family married wedding divorced dog cat puppy kitten
        pet""",
    Theme.COMMUNICATION: """assistant answer reply respond response email phone call text contact
        sms message tone concise brief formal bullet emoji notification newsletter""",
    Theme.FOOD: """food eat drink coffee tea wine beer vegan vegetarian pescatarian meat fish cook
        bake cuisine restaurant breakfast lunch dinner pizza pasta sushi spicy gluten dairy diet
        recipe chocolate cheese fruit dessert""",
    Theme.WORK: """work job employer company career colleague manager boss office team project
        engineer developer designer teacher nurse lawyer student study degree university school
        graduated promoted retired business client cto ceo""",
    Theme.TRAVEL: """travel trip flight fly flew airline airport hotel seat aisle train bus commute
        holiday vacation passport visa visit abroad car drive""",
    Theme.MONEY: """money budget bank pay paid payment invoice bill salary mortgage loan savings
        invest price refund subscription bought buy purchase order tax""",
    Theme.HOME: "live home house flat apartment move relocated address rent neighbour based city",
    Theme.INTERESTS: """hobby music guitar piano concert band sing book read novel film movie game
        play sport football tennis run marathon swim cycle hike camping climb yoga gym paint art
        dance garden photography chess museum volunteer""",
    Theme.IDENTITY: """name born birthday age old pronouns nationality speak language native fluent
        grew hometown""",
}
THEMES = {stem: theme for theme, keywords in KEYWORDS.items() for stem in terms(keywords)}
# A liking that fits nowhere else is an interest.
LIKING = terms("love like enjoy hate dislike favourite favorite fan passionate").keys()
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


def of(text: str) -> Theme:
    stems = terms(text).keys()
    votes = Counter(THEMES[stem] for stem in stems if stem in THEMES)
    if not votes:
        return Theme.INTERESTS if stems & LIKING else Theme.OTHER
    return max(KEYWORDS, key=lambda theme: votes[theme])


def shared_words(texts: Sequence[str]) -> list[str]:
    """Return up to three content words that every text has, as the first one writes them."""
    spellings = [_spellings(text) for text in texts]
    if not spellings:
        return []
    first = spellings[0]
    shared = [stem for stem in first if all(stem in each for each in spellings)]
    # A word that names a theme says most; after that, longer words tend to be more specific.
    shared.sort(key=lambda stem: (stem not in THEMES, -len(stem)))
    return [first[stem] for stem in shared[:3]]


def _spellings(text: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for word in dict.fromkeys(WORD.findall(text)):
        stems = list(terms(word))
        if len(stems) == 1 and stems[0] not in FILLER:
            found.setdefault(stems[0], word)
    return found
