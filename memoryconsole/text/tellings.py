"""Tells whether a sentence says the same as a fact, or gives it away, in any language."""

import re
from enum import IntEnum
from itertools import accumulate

import numpy as np

from memoryconsole.llm import figures
from memoryconsole.search.embedders.base import Rows
from memoryconsole.text import classifier, encoder, sentences
from memoryconsole.text.sentences import is_negated

# The chance from which a sentence may give a fact away, probably does, and surely says only that.
MAY_TELL, TELLS, SAME = 0.12, 0.7, 0.95
# The cosine from which a faint chance is enough.
CLOSE, FAINT = 0.75, 0.05
RELATED, ALL_WORDS = 0.4, 0.9
SENTENCES_COMPARED = 10
# How sharply a token chooses its counterpart in the other text.
SHARPNESS = 20
KEY_WORDS = 4
# A word of this many tokens is a name or a code, more often than one that the encoder knows.
SPELLED_OUT = 3


class Telling(IntEnum):
    OTHER = 0
    TELLS = 1
    SAME = 2


def compare(fact: str, text: str) -> Telling:
    """Return the most that the text, or any of its sentences, tells of the fact."""
    parts = [text[start:end] for start, end in sentences.spans(text)]
    whole = _compare(fact, text) if len(text) <= encoder.MOST_CHARS else Telling.OTHER
    nearest = sorted(parts, key=lambda each: -overlap(fact, each)) if len(parts) > 1 else []
    told = any(chance(fact, each) >= MAY_TELL for each in nearest[:SENTENCES_COMPARED])
    return max(whole, Telling(told))


def _compare(fact: str, sentence: str) -> Telling:
    if chance(fact, sentence) < MAY_TELL:
        return Telling.OTHER
    if any(chances(*way)[Telling.SAME] < SAME for way in ((fact, sentence), (sentence, fact))):
        return Telling.TELLS
    # What is the same may be deleted, so the network's word is not enough.
    agree = figures.of(fact) == figures.of(sentence) and is_negated(fact) == is_negated(sentence)
    return Telling.SAME if agree and not _differ_in_a_name(fact, sentence) else Telling.TELLS


def _differ_in_a_name(*texts: str) -> bool:
    """Whether two texts differ only in words that the encoder spells out, and so cannot judge."""
    one, other = (dict(words_in(encoder.pieces(each.lower()))) for each in texts)
    own = [[its[word] for word in one.keys() ^ other.keys() if word in its] for its in (one, other)]
    return all(own) and all(len(tokens) >= SPELLED_OUT for each in own for tokens in each)


def chance(fact: str, sentence: str) -> float:
    """Return the chance that the sentence gives the fact away."""
    other, tells, same = chances(fact, sentence)
    cosine = float(encoder.encode(fact).vector @ encoder.encode(sentence).vector)
    shared = overlap(fact, sentence)
    # The network can overlook a "not" among words that are otherwise the same.
    opposed = is_negated(fact) != is_negated(sentence) and same > tells
    if opposed and max(shared, overlap(sentence, fact)) >= ALL_WORDS:
        return 0
    # Where it is unsure, the encoder's own sense of likeness decides.
    if 1 - other < TELLS and max(cosine, shared) < RELATED:
        return 0
    return max(1 - other, MAY_TELL) if cosine >= CLOSE and 1 - other >= FAINT else 1 - other


@encoder.cached
def overlap(fact: str, sentence: str) -> float:
    """Return how nearly the sentence has the fact's words, up to 1, without encoding either."""
    mean = classifier.weights("skim")["mean"]
    ours, theirs = (encoder.tokens(each)[1:-1] - mean for each in (fact, sentence))
    if not (len(ours) and len(theirs)):
        return 0
    best = (_unit(ours) @ _unit(theirs).T).max(axis=1)
    weights = np.linalg.norm(ours, axis=1) ** 2
    return float(best @ weights / weights.sum())


@encoder.cached
def chances(fact: str, sentence: str) -> list[float]:
    """Return the chance of each `Telling`. Each token is set beside its match in the other text."""
    its = classifier.weights("tellings")
    (ours, one), (theirs, other) = _read(fact), _read(sentence)
    cosines = ours @ theirs.transpose(0, 2, 1)
    pooled = []
    for own, across, alike in ((one, other, cosines), (other, one, cosines.transpose(0, 2, 1))):
        attention = np.exp(SHARPNESS * alike.mean(axis=0))
        matched = (attention / attention.sum(axis=1, keepdims=True)) @ across
        inputs = np.hstack([own, matched, abs(own - matched), 4 * alike.max(axis=2).T - 2])
        hidden = (inputs @ its["compare_weight"].T + its["compare_bias"]).clip(0)
        pooled += [hidden.mean(axis=0), hidden.max(axis=0)]
    pooled.append(4 * np.array([encoder.encode(fact).vector @ encoder.encode(sentence).vector]) - 2)
    joint = (its["joint_weight"] @ np.concatenate(pooled) + its["joint_bias"]).clip(0)
    return classifier.chances(its["output_weight"] @ joint + its["output_bias"])


def key_words(fact: str) -> list[str]:
    """Return the few words that any rewording of the fact is likely to keep, likeliest first."""
    its, pieces = classifier.weights("tellings"), encoder.pieces(fact)
    odds = _read(fact)[1] @ its["kept_weight"][0] + its["kept_bias"][0]
    words = {word: odds[tokens].mean() for word, tokens in words_in(pieces)}
    ranked = sorted(words, key=words.__getitem__, reverse=True)[:KEY_WORDS]
    return [word for at, word in enumerate(ranked) if words[word] > 0 or at <= len(words) // 5]


def words_in(pieces: list[str]) -> list[tuple[str, list[int]]]:
    """Return each word with its tokens. Where a script has no spaces, each token is a word."""
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    found = []
    for word in re.finditer(r"\w+", text):
        tokens = [
            at
            for at, end in enumerate(ends)
            if end > word.start() and end - len(pieces[at]) < word.end()
        ]
        unspaced = re.search("[\u0e00-\u0eff\u3040-\u9fff]", word[0])
        found += [(pieces[at].strip(), [at]) for at in tokens] if unspaced else [(word[0], tokens)]
    return found


@encoder.cached
def _read(text: str) -> tuple[Rows, Rows]:
    """Return each layer's tokens as directions, and the network's own reading of each token."""
    its = classifier.weights("tellings")
    inputs = (encoder.encode(text).states - its["mean"]) / its["spread"]
    layers = np.stack([encoder.tokens(text), *np.split(inputs, len(encoder.LAYERS), axis=1)])
    return _unit(layers), np.tanh(inputs @ its["hidden_weight"].T + its["hidden_bias"])


def _unit(rows: Rows) -> Rows:
    found: Rows = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
    return found
