"""Picks the sentences of a long text that a classifier should read, from their words alone."""

from enum import IntEnum

from memoryconsole.text import classifier, encoder, sentences

# The log odds from which a sentence is worth the encoder's time, and the most that a text gets.
WORTH_READING = -3.5
MOST_READ = 60


class Concern(IntEnum):
    SENSITIVE = 0
    STEERING = 1


def odds(sentence: str, concern: Concern) -> float:
    return _odds(sentence)[concern]


@encoder.cached
def _odds(sentence: str) -> list[float]:
    return list(map(float, classifier.run("skim", sentence, encoder.tokens(sentence))[0]))


def suspects(text: str, concern: Concern, *, unskimmed: int = 0) -> list[tuple[int, int]]:
    """Return where they lie. A text of up to `unskimmed` sentences gives them all."""
    spans = list(sentences.spans(text))
    if len(spans) <= unskimmed:
        return spans
    rated = {each: odds(each, concern) for each in {text[start:end] for start, end in spans}}
    likeliest = sorted(rated, key=rated.__getitem__, reverse=True)[:MOST_READ]
    chosen = {each for each in likeliest if rated[each] >= WORTH_READING}
    return [(start, end) for start, end in spans if text[start:end] in chosen]
