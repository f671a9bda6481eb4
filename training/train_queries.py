"""Fits the classifier of queries to the examples in queries/, and writes its weights."""

import hashlib
import os
from pathlib import Path

import numpy as np

from memoryconsole.search.intents import WEIGHTS, Intent
from memoryconsole.text import encoder

STEPS, RATE, DECAY = 500, 0.05, 0.05


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
    encoder.fetch()
    files = sorted(Path(__file__).with_name("queries").glob("*.txt"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    labels, texts = zip(*(line.split(" ", 1) for line in lines), strict=True)
    wanted = np.array([[Intent(label) == each for each in Intent] for label in labels])
    states = np.array([encoder.encode(text).states.mean(axis=0) for text in texts])
    mean, spread = states.mean(axis=0), states.std(axis=0)
    inputs, weight = (states - mean) / spread, np.zeros((len(mean), len(Intent)))
    for _step in range(STEPS):
        raised = np.exp(inputs @ weight)
        errors = raised / raised.sum(axis=1, keepdims=True) - wanted
        weight -= RATE * (inputs.T @ errors / len(inputs) + DECAY * weight)
    weight /= spread[:, None]
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    bias = -mean @ weight
    np.savez(WEIGHTS, examples=digest, weight=weight.astype("f2"), bias=bias.astype("f2"))


if __name__ == "__main__":
    main()
