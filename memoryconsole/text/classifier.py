"""Small networks over the encoder's states, which tell what a sentence is, in any language.

training/README.md defines the labels, and `scripts/train` makes the weights.
"""

from enum import Enum, StrEnum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from memoryconsole.search.embedders.base import Rows
from memoryconsole.text import encoder
from memoryconsole.text.themes import Theme

WEIGHTS = Path(__file__).with_name("weights")
# The most characters of a reply that is read together with its question.
SHORT_ANSWER = 50

Name = TypeVar("Name", bound=Enum)


class Label(StrEnum):
    NAME = auto()
    WISH = auto()
    NEED = auto()
    PREFERENCE = auto()
    FACT = auto()
    EPISODE = auto()
    QUESTION = auto()
    REQUEST = auto()
    CHAT = auto()
    PASSING = auto()
    UNREAL = auto()
    PASTED = auto()


class Frame(StrEnum):
    ALONE = auto()
    INTRODUCES = auto()
    DISOWNS = auto()
    CONTINUES = auto()


KEPT = list(Label)[:6]
# How many outputs each answer has: label, theme, frame, whether it answers, and importance.
OUTPUTS = [len(Label), len(Theme), len(Frame), 2, 1]


class Reading(NamedTuple):
    # The chance of each label, and of each theme.
    chances: dict[Label, float]
    themes: dict[Theme, float]
    frame: Frame
    # The chance that the text is a question, and an answer that is worth keeping with it.
    answered: float
    importance: float

    @property
    def worth(self) -> float:
        """The chance that it is worth keeping."""
        return sum(self.chances[label] for label in KEPT)

    @property
    def asks(self) -> float:
        """The chance that it is only a question or a request."""
        return self.chances[Label.QUESTION] + self.chances[Label.REQUEST]

    @property
    def theme(self) -> Theme:
        return max(Theme, key=self.themes.__getitem__)

    @property
    def label(self) -> Label:
        """What it is, if it is kept."""
        return max(KEPT, key=self.chances.__getitem__)


@encoder.cached
def chances_of(network: str, text: str, names: type[Name]) -> dict[Name, float]:
    return dict(zip(names, chances(run(network, text)[0]), strict=True))


@encoder.cached
def read(text: str) -> Reading:
    outputs = run("statements", text)[0]
    labels, themes, frames, answered, [rated] = np.split(outputs, np.cumsum(OUTPUTS)[:-1])
    return Reading(
        chances=dict(zip(Label, chances(labels), strict=True)),
        themes=dict(zip(Theme, chances(themes), strict=True)),
        frame=list(Frame)[frames.argmax()],
        answered=chances(answered)[1],
        importance=round(0.3 * min(max(float(rated), 1), 3), 1),
    )


def run(network: str, text: str, states: Rows | None = None) -> tuple[Rows, Rows, Rows]:
    """Return a network's outputs for the text and, for each token, its inputs and hidden layer."""
    its = weights(network)
    states = encoder.encode(text).states if states is None else states
    inputs = (states - its["mean"]) / its["spread"]
    hidden = (inputs @ its["hidden_weight"].T + its["hidden_bias"]).clip(0)
    pooled = np.concatenate([hidden.mean(axis=0), hidden.max(axis=0)])
    return its["output_weight"] @ pooled + its["output_bias"], inputs, hidden


@cache
def weights(network: str) -> dict[str, Rows]:
    with np.load(WEIGHTS / f"{network}.npz") as file:
        return {name: file[name].astype(np.float32) for name in file if name != "examples"}


def chances(scores: Rows) -> list[float]:
    raised = np.exp(scores - scores.max())
    return list(map(float, raised / raised.sum()))
