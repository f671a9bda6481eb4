"""What kind of thing a message says, worked out once when it is stored."""

import re
from enum import IntFlag

from memoryconsole.search.terms import words
from memoryconsole.text.relative_dates import WEEKDAYS


class Trait(IntFlag):
    FIRST_PERSON = 1
    # Its last sentence is a question.
    ENDS_ASKING = 2
    NAMES_A_TIME = 4
    # A capitalised word inside a sentence, a quoted title or a number.
    SPECIFIC = 8


_ONESELF = """
    i my we our im ive ich mein meine meinen wir je j mon mes nous yo mi mis io mio ho eu meu minha
    ik mijn wij jag jeg я меня мой моя мы 我 私 僕
"""
_TIMES = """
    yesterday today tonight tomorrow ago last next recently since weekend week weeks month months
    year years morning january february march april june july august september october november
    december gestern heute morgen woche monat jahr jahren hier demain semaine mois année ayer hoy
    mañana semana año años ieri oggi domani settimana mese anno ontem hoje amanhã mês gisteren
    vandaag maand jaar igår idag vecka veckan вчера сегодня завтра назад
    昨天 今天 明天 昨日 今日 明日
"""
ONESELF = frozenset(_ONESELF.split())
TIMES = frozenset([*_TIMES.split(), *WEEKDAYS])
LAST_QUESTION = re.compile(r"[?\uff1f\u061f][^\w?\uff1f\u061f]*$")
DATE = re.compile(r"\b(?:19|20)\d\d\b")
SPECIFIC = re.compile(r"[a-z] [A-Z][a-z]|\d|[\"“«]\w")


def of(text: str) -> int:
    found = set(words(text))
    signs = {
        Trait.FIRST_PERSON: found & ONESELF,
        Trait.ENDS_ASKING: LAST_QUESTION.search(text),
        Trait.NAMES_A_TIME: found & TIMES or DATE.search(text),
        Trait.SPECIFIC: SPECIFIC.search(text),
    }
    return sum(trait.value for trait, present in signs.items() if present)
