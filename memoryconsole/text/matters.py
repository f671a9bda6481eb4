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
    """Return the log odds that each of the later codes changes the earlier one."""
    *weights, base = SCALE * classifier.weights("matters")["mix"]
    mix = np.append(np.repeat(weights, PARTS) * earlier[:-2], np.array([0, 1], np.float32))
    found: Rows = later @ mix + earlier[-2] + base
    return found


def between(earlier: bytes | memoryview, later: bytes | memoryview) -> float:
    return float(odds(*(decode(np.frombuffer(each, np.int8)) for each in (earlier, later))))
