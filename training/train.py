"""Trains the classifiers that are named, or all of them, and writes their weights."""

import hashlib
import os
import random
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import django
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
django.setup()

from network import WIDTH, Network, encode, files, fit, lines  # noqa: E402
from train_gate import train_screening, train_skim, train_topics  # noqa: E402
from train_tellings import train_tellings  # noqa: E402

from memoryconsole.text import classifier, encoder, matters  # noqa: E402
from memoryconsole.text.classifier import KEPT, Frame, Label  # noqa: E402
from memoryconsole.text.themes import Theme  # noqa: E402

UNLABELLED = -100


# How much a pair of each relation should be given together. `beside` should not be.
TOGETHER = {"replaces": 1.0, "updates": 1.0, "same": 0.2, "beside": 0.0}


class Example(NamedTuple):
    text: str
    label: int = UNLABELLED
    theme: int = UNLABELLED
    frame: int = UNLABELLED
    # Whether the text is a question with an answer that needs it.
    answered: int = UNLABELLED
    importance: int = 0


def labelled(line: str) -> Example:
    label, importance, theme, text = line.split(" ", 3)
    return Example(
        text,
        label=list(Label).index(Label(label)),
        theme=UNLABELLED if theme == "-" else Theme.values.index(theme),
        importance=int(importance),
    )


def examples() -> Iterator[Example]:
    frames = list(Frame)
    statements = [labelled(line) for line in lines("statements")]
    for each in statements:
        borrowed = list(Label)[each.label] in (Label.UNREAL, Label.PASTED)
        yield each if borrowed else each._replace(frame=frames.index(Frame.ALONE))
    for line in lines("frames"):
        frame, text = line.split(" ", 1)
        yield Example(text, frame=frames.index(Frame(frame)))
    short = [each.text for each in statements if len(each.text) <= classifier.SHORT_ANSWER]
    for each in map(labelled, lines("answers")):
        question, answer = each.text.split(" => ")
        yield each._replace(text=f"{question} {answer}", answered=each.label < len(KEPT))
        # A reply that ignores the question.
        yield Example(f"{question} {random.choice(short)}", answered=False)


def train_statements() -> Network:
    rows = list(examples())
    encode(texts := [each.text for each in rows])
    network = Network(texts, 384, sum(classifier.OUTPUTS))

    def loss(batch: list[Example]) -> Tensor:
        texts, *columns = zip(*batch, strict=True)
        *targets, importance = (torch.tensor(each, dtype=torch.long) for each in columns)
        *outputs, rated = network(texts)[0].split(classifier.OUTPUTS, 1)
        # Whether to keep it matters more than which label it gets.
        halves = [each.logsumexp(1) for each in outputs[0].split(len(KEPT), 1)]
        outputs.append(torch.stack(halves, 1))
        targets.append(targets[0].where(targets[0] < 0, targets[0] // len(KEPT)))
        total = ((rated[:, 0] - importance) ** 2 * (importance > 0)).sum() / 2
        for output, target in zip(outputs, targets, strict=True):
            total += F.cross_entropy(output, target, reduction="sum", label_smoothing=0.02)
        return total / len(batch)

    fit(network, [rows], loss, epochs=7, rate=1.5e-3)
    return network


def train_matters() -> Network:
    # A set for each file, or a shared language and style would be all that marks a pair.
    rows = [[line.split(" ", 1) for line in file] for file in files("pairs")]
    pairs = [[(TOGETHER[how], *texts.split(" => ")) for how, texts in file] for file in rows]
    encode(texts := [text for file in pairs for pair in file for text in pair[1:]])
    themes = {text: matters.theme(text) for text in texts}
    network = Network(texts, 192, 2 + matters.ATTRIBUTE)
    # The topic starts from what the encoder knows, so that it holds for words not seen here.
    scaled = (network.sample - network.mean) / network.spread
    network.topic = nn.Parameter(torch.pca_lowrank(scaled, matters.TOPIC)[2].contiguous())
    network.attention = nn.Linear(192, 1)
    network.mix = nn.Parameter(torch.tensor([1.0, 0.7, 0.4, -1.0]))

    def read(texts: Sequence[str]) -> list[Tensor]:
        outputs, inputs, hidden, owner = network(texts)
        weighed = inputs * network.attention(hidden).sigmoid()
        topic = torch.zeros(len(texts), WIDTH).index_add(0, owner, weighed) @ network.topic
        theme = torch.from_numpy(np.array([themes[text] for text in texts], np.float32))
        return [F.normalize(topic), F.normalize(outputs[:, 2:]), theme, outputs[:, :2]]

    def loss(batch: list[tuple[float, str, str]]) -> Tensor:
        weights, *sides = zip(*batch, strict=True)
        (*earlier, own), (*later, theirs) = map(read, sides)
        mix, together = matters.SCALE * network.mix, torch.tensor(weights)
        scores = own[:, :1] + theirs[:, 1] + mix[-1]
        for weight, one, other in zip(mix[:-1], earlier, later, strict=True):
            scores = scores + weight * one @ other.T
        paired, others = scores.diagonal(), scores[~torch.eye(len(batch), dtype=torch.bool)]
        total = (F.softplus(-paired) * together + F.softplus(paired) * (together == 0)).mean()
        # Two statements from different pairs may be on one matter by chance, hence the ceiling.
        return total + 8 * F.softplus(others.clamp(max=2)).mean()

    fit(network, pairs, loss, epochs=10, rate=2e-3)
    return network


EVERYTHING = ("topics", "statements", "screening", "tellings", "pairs")
NETWORKS = {
    "statements": (train_statements, ("statements", "frames", "answers")),
    "matters": (train_matters, ("pairs", "statements")),
    "topics": (train_topics, ("topics", "statements", "screening/??", "tellings", "pairs")),
    "screening": (train_screening, ("screening", "statements")),
    "skim": (train_skim, EVERYTHING),
    "tellings": (train_tellings, ("tellings", "pairs", "topics/*-short", "topics/*-names")),
}


def main() -> None:
    encoder.fetch()
    for name in sys.argv[1:] or NETWORKS:
        train, folders = NETWORKS[name]
        random.seed(0)
        torch.manual_seed(0)
        weights = {key: each.detach().half().numpy() for key, each in train().weights().items()}
        read = "\n".join(line for folder in folders for line in lines(*folder.split("/")))
        digest = hashlib.sha256(read.encode()).hexdigest()
        np.savez(classifier.WEIGHTS / f"{name}.npz", examples=digest, **weights)


if __name__ == "__main__":
    main()
