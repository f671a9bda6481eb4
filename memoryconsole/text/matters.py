"""Tells whether a later statement bears on an earlier one, from a small code of each."""

import numpy as np
from numpy.typing import NDArray

from memoryconsole.search.embedders.base import Rows
from memoryconsole.text import classifier, encoder
from memoryconsole.text.themes import Theme

# A code has a byte for each dimension of its parts: which things it names, what it says of them,
# and its theme. Two more say how apt it is to change, and how much it reads as news.
TOPIC, ATTRIBUTE = 128, 64
PARTS = [TOPIC, ATTRIBUTE, len(Theme)]
STEPS = np.repeat(np.array([255, 255, 127, 16], np.float32), [*PARTS, 2])
SIZE = len(STEPS)
SCALE = 8
# The odds from which two statements are on one matter, and one probably changes the other.
POSSIBLE, LIKELY = -2.0, 2.0


@encoder.caching()
def code(text: str) -> bytes:
    its = classifier.weights("matters")
    outputs, inputs, hidden = classifier.run("matters", text)
    attention = 1 + np.tanh((hidden @ its["attention_weight"][0] + its["attention_bias"]) / 2)
    parts = attention @ inputs @ its["topic"], outputs[2:], theme(text)
    values = np.concatenate([*(part / np.linalg.norm(part) for part in parts), outputs[:2]])
    return bytes(np.rint(values * STEPS).clip(-127, 127).astype(np.int8))


def theme(text: str) -> Rows:
    return np.sqrt(list(classifier.read(text).themes.values()), dtype=np.float32)


def decode(codes: NDArray[np.int8]) -> Rows:
    return np.divide(codes, STEPS, dtype=np.float32)


def odds(earlier: Rows, later: Rows) -> Rows:
    """Return the log odds that each later code changes each earlier one, in a row for each."""
    *weights, base = SCALE * classifier.weights("matters")["mix"]
    mix = earlier * np.repeat(np.array([*weights, 0], np.float32), [*PARTS, 2])
    mix[:, -1] = 1
    found: Rows = mix @ later.T + earlier[:, -2:-1] + base
    return found


def between(earlier: bytes | memoryview, later: bytes | memoryview) -> float:
    codes = (decode(np.frombuffer(each, np.int8)[None]) for each in (earlier, later))
    return float(odds(*codes).item())
