"""Whether a model's sentence keeps to its source, judged by the encoder in any language.

Each word that the source lacks must find a word there that means the same in its sentence. The
thresholds are cosines, set on `benchmarks/grounding_cases/tuning.jsonl`.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache

import numpy as np
import regex

from memoryconsole.llm import figures
from memoryconsole.llm.text import WORD, fold
from memoryconsole.search import languages
from memoryconsole.search.embedders.base import Rows
from memoryconsole.text import encoder
from memoryconsole.text.sentences import QUESTION_MARK, SENTENCE

# For a whole claim, and its source.
RELATED = 0.3
# For a word, and the nearest in the source, each read in its sentence.
STRANGE, LOOSE, CLOSE = 0.25, 0.45, 0.7
# How much nearer a claim may come to its source without a word, or with the source's in its place.
DISTRACTS, SWAPPED = 0.05, 0.15
# For names read alone: "Switzerland" and "Schweiz" and, with like spelling, "Munich" and "München".
SAME_NAME, SIMILAR_NAME = 0.95, 0.85
SPELT_ALIKE = 0.7
# Texts lie above this if they deny something, and two must differ by the gap to be opposed.
DENIES, GAP = 0.07, 0.14
# A short word this near to "no" or "never" is a denial, and so are these, which lie further off.
NEGATES, NEGATOR_CHARS = 0.92, 7
NEGATOR = re.compile(r"\b(?:not|dont|cant|without|nicht|kein\w*|ohne|pas|jamais|sans)\b|n['’]t\b")
YES_OR_NO = 0.82
PASSAGE_WORDS = 40

CLAUSE_END = re.compile(
    r"[.!?;,:]\s|[\n。、\uff0c]| (?:and|but|und|aber|sondern|et|mais|y|pero|e|ma|mas|maar) "
)
# A number, a German article or a declined adjective.
BEFORE_NOUN = re.compile(r"\d+|k?ein|[ia]m|zu[mr]|das|als|[a-zäöüß]+e[mnrs]?")
# In these scripts no capital marks a name.
UNCASED_PAIR = regex.compile(r"(?=([\p{Han}\p{Katakana}\p{Hangul}]{2}))")
# The mean difference of these pairs' vectors is the direction of denial, in every language.
DENIALS = {
    "I like it": "I do not like it",
    "Has a bike": "Has no bike",
    "Eats eggs": "Never eats eggs",
    "Loves rain": "Hates rain",
    "with sugar": "without sugar",
    "Still swims": "Stopped swimming",
    "i can come": "i cant come",
    "Enjoys crowds": "Avoids crowds",
    "It worked": "It failed",
    "Ich habe Zeit": "Ich habe keine Zeit",
    "das brauch ich": "das brauch ich nicht",
    "Je peux venir": "Je ne peux pas venir",
    "j'aime ça": "j'aime pas ça",
    "Quiere sopa": "No quiere sopa",
}


def supports(claim: str, source: str, *, context: str = "") -> bool:
    """Whether the source bears out the claim. The context may supply names, but no figures."""
    return (
        adds_no_detail(claim, source, context=context)
        and _keeps_meaning(claim, source, context)
        and not _reverses(claim, source)
    )


def answers(claim: str, question: str, answer: str) -> bool:
    """Whether a short answer bears out the claim, when it is read with its question.

    The question never does so alone: each clause takes up the answer's words, or its yes or no.
    """
    asked = [each for each in SENTENCE.findall(question) if QUESTION_MARK.search(each)]
    question = " ".join(asked or SENTENCE.findall(question)[-1:])
    first, *others = CLAUSE_END.split(answer, maxsplit=1)
    first = first.lower().rstrip(".!")
    nearest = max(cosine(first, "no"), cosine(first, "yes"), cosine(first.split(" ")[0], "yes"))
    if decides := nearest >= YES_OR_NO:
        answer = ", ".join(others)
    whole = f"{question} {answer}"
    if all(_takes_up(clause, question, answer) for clause in _clauses(claim)):
        return (
            figures.are_in(claim, answer)
            and adds_no_detail(claim, whole)
            and _keeps_meaning(claim, whole, "")
            and not _opposed(claim, max(answer, question, key=_denial))
        )
    return (
        decides
        and len(asked) == 1
        and not figures.addresses(claim)
        and adds_no_detail(claim, question)
        and _keeps_meaning(claim, f"{question} {first}", "")
        and (_denial(claim) > DENIES) == (_denial(first) > DENIES)
    )


def adds_no_detail(claim: str, source: str, *, context: str = "") -> bool:
    """Whether each figure and address is in the source, and each name there or in the context."""
    known = f"{source}\n{context}"
    if UNCASED_PAIR.search(source) and any(
        set(pair).isdisjoint(known) for pair in UNCASED_PAIR.findall(claim)
    ):
        return False
    # German gives every noun a capital, so there a capital does not mark a name.
    clues = languages.votes(WORD.findall(claim.lower()))
    german = clues["german"] == max(clues.values(), default=0) > clues[languages.ENGLISH]
    openers = [word for each in SENTENCE.findall(claim) for word in WORD.findall(each)[:1]]
    return figures.are_in(claim, source) and all(
        _is_same_name(word, source) or (german and _is_noun(word, claim, source))
        for word, *_ in _new_words(claim, source, known)
        if word != word.lower() and word not in openers
    )


def cosine(one: str, other: str) -> float:
    return float(encoder.encode(one).vector @ encoder.encode(other).vector)


def _keeps_meaning(claim: str, source: str, context: str) -> bool:
    """Whether no word of the claim is an invention, or stands in place of one of the source's."""
    titled = [word for word in WORD.findall(claim) if word.istitle()]
    names = [w for w in titled if not claim.startswith(w) and _is_same_name(w, source)]
    lent = {word.lower() for word in titled} & set(WORD.findall(context.lower()))
    capitalised = {word.lower() for word in WORD.findall(source)[1:] if word.istitle()}
    # People leave capitals off, and the encoder would read "graz" and "Graz" apart.
    claim, source = claim.lower(), source.lower()
    parts = [*_passages(source), *_clauses(source)]
    nearest = max(parts, key=lambda part: cosine(claim, part), default="")
    words, whole = WORD.findall(claim), cosine(claim, nearest)

    def gain(word: str, other: str) -> float:
        changed = WORD.sub(lambda found: other if found[0] == word else found[0], claim)
        return cosine(changed, nearest) - whole

    new = list(_new_words(claim, source, " ".join([source, *names])))
    for word, match, nearness in new:
        # A name from the context may stand for "there" or "she", but not for another name.
        if len(word) < 3 or (word in lent and (match not in capitalised or match in words)):
            continue
        # A note opens with a verb of the model's own, such as "Owns", or else with a name.
        verb = word == words[0] and match not in capitalised
        invented = not verb and nearness < LOOSE and gain(word, "") > DISTRACTS
        differs = nearness < CLOSE and match not in words and _alike(word, match) < SPELT_ALIKE
        if nearness < STRANGE or invented or (differs and not verb and gain(word, match) > SWAPPED):
            return False
    return bool(words) and (whole >= RELATED or bool(names) or not new)


def _new_words(claim: str, source: str, known: str) -> Iterator[tuple[str, str, float]]:
    """Yield each word that is not known, with the source's nearest word and their cosine."""
    had = set(WORD.findall(fold(known)))
    theirs = [each for passage in _passages(source) for each in _in_context(passage)]
    for word, state in _in_context(claim):
        if fold(word) not in had and word.isalpha() and not figures.value(word):
            nearness, match = max(((float(state @ s), w) for w, s in theirs), default=(0, ""))
            yield word, match, nearness


def _in_context(text: str) -> list[tuple[str, Rows]]:
    """Return each word with a vector of what it means in this text."""
    words = WORD.findall(text)
    # The first layer that the encoder gives still tells more of spelling than of meaning.
    states = np.hsplit(encoder.encode(" ".join(words)).states[1:-1], len(encoder.LAYERS))
    ends = np.cumsum([len(encoder.encode(word).states) - 2 for word in words], dtype=int)
    sums = [rows.sum(axis=0) for rows in np.split(np.hstack(states[1:]), ends)]
    return [(w, s / (np.linalg.norm(s) or 1)) for w, s in zip(words, sums, strict=False)]


def _is_same_name(word: str, source: str) -> bool:
    """Whether the source has this name as another language, script or case writes it."""
    return any(
        cosine(word, other.title()) >= (SAME_NAME if _alike(word, other) < 0.5 else SIMILAR_NAME)
        for other in WORD.findall(source)
        if len(other) > 3
    )


def _is_noun(word: str, claim: str, source: str) -> bool:
    """Whether a German word is a common noun, going by its neighbours or the source's words."""
    words = WORD.findall(claim)
    before, after = words[words.index(word) - 1], "".join(words[words.index(word) + 1 :][:1])
    if not word.istitle() or after.isdigit():  # a street
        return False
    stems = [each[:5] for each in WORD.findall(fold(source)) if len(each) > 3]
    return bool(BEFORE_NOUN.fullmatch(before)) or any(stem in fold(word) for stem in stems)


def _alike(one: str, other: str) -> float:
    return SequenceMatcher(None, fold(one), fold(other)).ratio()


def _takes_up(clause: str, question: str, answer: str) -> bool:
    """Whether the clause has one of the answer's figures or main words."""
    words = WORD.findall(answer)
    if not words or figures.of(clause) & figures.of(answer):
        return bool(words)
    shortest = min(4, max(map(len, words)))
    ours = _in_context(clause)
    return any(
        fold(word) == fold(other) or state @ its >= CLOSE
        for word, state in _in_context(f"{question} {answer}")[-len(words) :]
        if len(word) >= shortest
        for other, its in ours
    )


def _reverses(claim: str, source: str) -> bool:
    """Whether a clause denies what the closest clause of the source affirms, or the opposite."""

    def closeness(ours: str, theirs: str) -> tuple[int, float]:
        words = {
            word for word in WORD.findall(fold(ours)) if len(word) > 2 and _denial(word) < 2 * GAP
        }
        return len(words & set(WORD.findall(fold(theirs)))), cosine(ours, theirs)

    return any(
        _opposed(ours, max(_clauses(source), key=lambda theirs: closeness(ours, theirs)))
        for ours in _clauses(claim)
    )


def _opposed(one: str, other: str) -> bool:
    low, high = sorted([_denial(one), _denial(other)])
    return low < DENIES < high and high - low > GAP


def _denial(text: str) -> float:
    """Return how plainly the text denies something. One small word can be lost in its vector."""
    leaning = float(encoder.encode(text).vector @ _direction_of_denial())
    words = [word for word in WORD.findall(text.lower()) if len(word) <= NEGATOR_CHARS]
    near = (cosine(word, each) >= NEGATES for word in words for each in ("no", "never"))
    negated = NEGATOR.search(text.lower()) or any(near)
    return max(leaning, DENIES + 2 * GAP) if negated else leaning


@cache
def _direction_of_denial() -> Rows:
    vectors = np.array([[encoder.encode(text).vector for text in pair] for pair in DENIALS.items()])
    direction: Rows = (vectors[:, 1] - vectors[:, 0]).sum(axis=0)
    return direction / np.linalg.norm(direction)


def _clauses(text: str) -> list[str]:
    """Split a text into clauses. A lone word is the next in a list, and stays with its clause."""
    clauses: list[str] = []
    for part in map(str.strip, CLAUSE_END.split(text)):
        if clauses and len(WORD.findall(part)) < 2:
            clauses[-1] += f" {part}"
        elif part:
            clauses.append(part)
    return clauses


def _passages(text: str) -> list[str]:
    """Split a text into runs of words that the encoder can read whole."""
    words = WORD.findall(text)
    return [" ".join(words[at : at + PASSAGE_WORDS]) for at in range(0, len(words), PASSAGE_WORDS)]
