"""Tests of whether a model's sentence keeps to its source. When in doubt, they fail."""

import re
import unicodedata
from collections.abc import Container

import regex

from memoryconsole.gate.support import FRAMING
from memoryconsole.search.terms import UNSPACED, terms
from memoryconsole.text import relative_dates
from memoryconsole.text.sentences import is_negated

_PART = rf"[\w--[{UNSPACED}]]+"
TOKEN = regex.compile(rf"{_PART}(?:(?:[-.:/@+]+|(?<=\d),(?=\d)){_PART})*", regex.V1)
QUANTITY = re.compile(r"(\d+(?:[.,:]\d+)*)(?:st|nd|rd|th|([a-z]+))?(?:-[a-z]+)*")
IDENTIFIER = re.compile(r"\d|\w[.:/@_]+\w")
DIGITS = re.compile(r"\d+")
MERIDIEM = re.compile(r"(?<=\d) ?([ap])\.?m\b")
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_LARGER = """
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty
    seventy eighty ninety hundred thousand million billion dozen twice noon midnight
"""
# Months and weekdays count as numbers: unlike names, no other message can supply them.
SPELLED = (
    {
        word: word
        for word in [*_LARGER.split(), *relative_dates.MONTHS, *relative_dates.WEEKDAYS]
        if word != "may"
    }
    | {f"{day}s": day for day in relative_dates.WEEKDAYS}
    | {word: str(number) for number, word in enumerate(relative_dates.NUMBERS)}
)

CAPITALISED = regex.compile(r"\b\p{Ll}*\p{Lu}[\p{L}\p{M}]*")
SENTENCE_START = re.compile(r"(?:^|[.!?:;] )\W*$")
_VERBS = """
    is was has had does did can cannot will would went goes got gets took takes made makes ran runs
    bought buys met left lost won ate eats drinks drives uses owns keeps lives moved works studies
    speaks plays likes loves enjoys prefers favours dislikes hates avoids wants needs plans hopes
    intends tends feels finds started stopped visited travels tried decided agreed asked requested
    reported suggested confirmed found failed never always often usually sometimes regularly
"""
_OPENERS = """
    no not one all some both after before most frequently repeatedly recently currently still now
    name home favourite favorite assistant agent tool next status must
"""
# What a note may begin with though the person never said it.
VERBS = frozenset(_VERBS.split())
FILLER = terms(f"{_VERBS} {_OPENERS} {FRAMING} called named").keys()
# "Commutes by" and "Teaches maths" begin with verbs; "James lives" and "Ahmed is" do not.
VERB_SHAPED = re.compile(rf"[A-Z][a-z]+(?:s|ed|ing) (?!(?:{'|'.join(sorted(VERBS))})\b)[a-z]")

CLAUSE_END = re.compile(r"[.!?;,:]\s|\n|\b(?:and|but|because|so|though|although)\b")


def adds_no_detail(claim: str, source: str, *, names: str = "") -> bool:
    """Whether each number and identifier is in the source, and each name there or in `names`."""
    # "One" is as often a pronoun as a number.
    claimed = _figures(re.sub(r"(?i)\bone\b", "", claim))
    # Someone who wrote "A-1042" or "5 kg" has also said "1042" and "kg".
    offered = _figures(source) | _figures(re.sub(r"[-/_]", " ", source))
    offered |= set(re.findall(r"[a-z]+", source.lower())) - {"am"}
    return claimed <= offered and _names(claim, source) <= _words(f"{source} {names}")


def mostly_from(claim: str, source: str) -> bool:
    claimed = roots(claim, ignoring=FILLER) or roots(claim)
    return 2 * len(claimed & roots(source)) > len(claimed)


def roots(text: str, ignoring: Container[str] = ()) -> set[str]:
    """Return each term's first four letters, since the stemmer parts "allergy" from "allergic"."""
    return {term[:4] for term in terms(DIGITS.sub(r" \g<0> ", text)) if term not in ignoring}


def reverses(claim: str, source: str) -> bool:
    """Whether a clause denies what the closest clauses of the source affirm, or the opposite."""
    clauses = [(terms(each).keys(), is_negated(each)) for each in CLAUSE_END.split(source)]
    for clause in CLAUSE_END.split(claim):
        words = terms(clause).keys()
        shared = [(len(words & theirs), negative) for theirs, negative in clauses]
        closest = max(count for count, _ in shared)
        if closest and (closest, is_negated(clause)) not in shared:
            return True
    return False


def begins_with_verb(text: str) -> bool:
    return text.partition(" ")[0].lower() in VERBS or bool(VERB_SHAPED.match(text))


def _figures(text: str) -> set[str]:
    found: set[str] = set()
    for token in TOKEN.findall(THOUSANDS.sub("", MERIDIEM.sub(r"\1m", _fold(text)))):
        if quantity := QUANTITY.fullmatch(token):
            found.update(filter(None, quantity.groups()))
        elif IDENTIFIER.search(token):
            found.add(token)
        else:
            found.update(SPELLED[word] for word in token.split("-") if word in SPELLED)
    return found


def _names(claim: str, source: str) -> set[str]:
    """Return the capitalised words, except those that seem only to open a sentence."""
    ordinary = roots(" ".join(word for word in source.split() if word.islower()))
    stems = terms(source).keys() | FILLER
    found = set()
    for word in CAPITALISED.finditer(claim):
        verb_shaped = VERB_SHAPED.match(claim, word.start())
        common = verb_shaped or roots(word[0], ignoring=stems) <= ordinary
        if not (common and SENTENCE_START.search(claim[: word.start()])):
            found.add(_fold(word[0]))
    return found - SPELLED.keys() - {"i"}


def _words(text: str) -> set[str]:
    return set(regex.findall(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+", _fold(text), regex.V1))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
