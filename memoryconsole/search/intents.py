"""What a query is after, in any language. That decides which results count, and whose words."""

from enum import StrEnum, auto
from functools import cache
from pathlib import Path

import numpy as np

from memoryconsole.search.embedders.base import Unavailable
from memoryconsole.search.rows import Array
from memoryconsole.text import classifier, encoder
from memoryconsole.text.themes import Theme

# A logistic regression, which `scripts/train` fits to training/queries.
WEIGHTS = Path(encoder.__file__).with_name("weights") / "queries.npz"


class Intent(StrEnum):
    # "Suggest a restaurant": what should shape the answer may look nothing like it.
    ADVICE = auto()
    # "Do I have a tattoo?"
    OWN = auto()
    # "Which book did you recommend?"
    ANSWER = auto()
    # "Where does Mira live?", or a bare topic.
    RECALL = auto()
    # "What is the capital of Peru?", a sum or small talk.
    GENERAL = auto()


def of(text: str) -> dict[Intent, float]:
    """Return the chance of each intent."""
    try:
        states = encoder.encode(text).states.mean(axis=0)
    except Unavailable:
        return {each: float(each == Intent.RECALL) for each in Intent}
    weight, bias = _weights()
    scores = states @ weight + bias
    raised = np.exp(scores - scores.max())
    return dict(zip(Intent, (raised / raised.sum()).tolist(), strict=True))


def themes(text: str) -> Array:
    """Return the chance of each theme, in their order."""
    try:
        return np.array([*classifier.read(text).themes.values()])
    except Unavailable:
        return np.zeros(len(Theme))


@cache
def _weights() -> tuple[Array, Array]:
    with np.load(WEIGHTS) as file:
        return file["weight"].astype(np.float32), file["bias"].astype(np.float32)
