"""What a query is after, which decides how alike a result must be. Read in English only."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from memoryconsole.search import languages
from memoryconsole.search.terms import stem


class Intent(Enum):
    # "Suggest a restaurant": what should shape the answer may look nothing like it.
    ADVICE = auto()
    # "Any pets?": the name of a category is far from its members.
    BROAD = auto()
    # "Do I have a tattoo?", and any query in another language.
    PARTICULAR = auto()
    # "What is the capital of Peru?", a sum, code or a bare topic.
    IMPERSONAL = auto()


ADVICE = re.compile(
    r"""\b(?:suggest\w*|recommend\w*|advice|ideas?|tips|(?:should|shall)\ (?:i|we|he|she|they)
    |(?:would|will|can|could)\ (?:i|we|he|she|they)\ (?:like|enjoy|eat|drink|afford|cook|wear)
    |(?:find|get)\ (?:me|us)\ (?:an?|some\w*)|near\ (?:me|us)
    |help\ (?:me|us)\ \w+(?:\ up)?\ (?:an?|my|our)
    |i(?:\ need|\ want|'d\ like|'m\ looking\ for|\ am\ looking\ for)\ (?:an?|some\w*|new))\b
    |(?:^|[.?!,]\ |\b(?:please|you|me|us|let's)\ )(?:plan|book|order|pick|choose|buy|cook|schedule
    |arrange|organi[sz]e|reserve|draft)\ (?:an?|the|my|our|me|us|some\w*|dinner|lunch)\b""",
    re.VERBOSE,
)
SOMEONE = re.compile(
    r"""(?i:\b(?:me|my|mine|we|us|our|you|your|he|him|his|she|her|they|them|their|user|customer
    |client|patient|person|team|any|should|prefer\w*|favou?rite|usual|\w+self)\b
    |(?<![^\s"])i(?=\ \w|'|\?))
    |\b(?:[Dd]oes|[Dd]id|[Dd]o|[Ii]s|[Ww]as|[Hh]as|have|would|will|[Cc]an|might|for|with|about)
    \s[A-Z]|\b(?!Wh|How)[A-Z]\w+'s\b""",
    re.VERBOSE,
)
# These have an "I" or a "you" whatever they go on to ask.
OPENING = re.compile(
    r"\b(?:(?:can|could|would|will|do) you(?: please)?|(?:tell|show|help|teach) me"
    r"|i wonder|how (?:do|can|would) (?:i|you))\b",
    re.IGNORECASE,
)
# "What is the capital of Peru?", but not a fragment such as "which editor?".
QUIZ = re.compile(
    r"\W*(?:(?:what|who|when|where|why|how|which)(?:'s|\s+\S+)(?:\s+\S+){2}|explain |define )", re.I
)
_CATEGORIES = """
    pet animal food eat meal diet dietary drink allergy dinner lunch breakfast cuisine
    job work career profession occupation employer boss colleague education study degree school
    family relative relationship partner spouse married kid child children parent sibling friend
    home live city hometown address location based age old birthday name nationality language
    health medical medication condition illness injury disability accessibility fitness exercise
    hobby interest pastime leisure spare fun sport music musical instrument craft art read
    travel trip holiday vacation transport commute car vehicle money financial finances budget
    religion faith political belief goal plan habit routine schedule preference like dislike enjoy
    fear skill style background personality contact device tool editor software tech setup
"""
CATEGORIES = frozenset(map(stem, _CATEGORIES.split()))
# With nobody in it, a longer phrase is a topic of its own: "animal cell structure".
LONGEST_FRAGMENT = 2


def of(text: str, written: Sequence[str], topics: Sequence[str]) -> Intent:
    """Return the intent. `written` are all the words, and `topics` the main ones' stems."""
    if ADVICE.search(text.lower()):
        return Intent.ADVICE
    broad = not topics or not CATEGORIES.isdisjoint(topics)
    if SOMEONE.search(OPENING.sub("", text)):
        return Intent.BROAD if broad else Intent.PARTICULAR
    if broad and len(topics) <= LONGEST_FRAGMENT and not QUIZ.match(text):
        return Intent.BROAD
    clues = languages.votes(written)
    is_foreign = max(clues.values(), default=0) > clues[languages.ENGLISH]
    return Intent.PARTICULAR if is_foreign or not "".join(written).isascii() else Intent.IMPERSONAL
