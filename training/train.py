"""Trains the classifiers on the examples beside this file, and writes their weights."""

import hashlib
import os
import random
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import django
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
django.setup()

from memoryconsole.gate import topics  # noqa: E402
from memoryconsole.gate.vocabulary import Topic  # noqa: E402
from memoryconsole.text import classifier, encoder, matters  # noqa: E402
from memoryconsole.text.classifier import KEPT, Frame, Label  # noqa: E402
from memoryconsole.text.themes import Theme  # noqa: E402

HERE = Path(__file__).parent
WIDTH = 384 * len(encoder.LAYERS)
UNLABELLED = -100
BATCH = 64
UNSENSITIVE = {"communication", "food", "home", "interests", "money", "people", "travel", "work"}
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


def files(folder: str) -> list[list[str]]:
    return [file.read_text("utf-8").splitlines() for file in sorted((HERE / folder).glob("*.txt"))]


def lines(folder: str) -> list[str]:
    return [line for file in files(folder) for line in file]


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


@cache
def states(text: str) -> Tensor:
    return torch.from_numpy(encoder.encode(text).states).half()


def encode(texts: Sequence[str]) -> None:
    print(f"Encoding {len(texts):,} texts...", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(states, texts))


class Network(nn.Module):
    """One hidden layer over each token, pooled by its mean and its maximum."""

    def __init__(self, texts: Sequence[str], hidden: int, outputs: int) -> None:
        super().__init__()
        self.sample = torch.cat([states(text) for text in texts[::5]]).float()
        self.mean, self.spread = self.sample.mean(0), self.sample.std(0)
        self.hidden, self.output = nn.Linear(WIDTH, hidden), nn.Linear(2 * hidden, outputs)

    def forward(self, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the outputs and, for each token, its inputs, its hidden layer and its text."""
        lengths = torch.tensor([len(states(text)) for text in texts])
        owner = torch.repeat_interleave(lengths)
        inputs = (torch.cat([states(text) for text in texts]).float() - self.mean) / self.spread
        inputs = inputs * F.dropout(torch.ones(len(texts), WIDTH), 0.25, self.training)[owner]
        hidden = self.hidden(inputs).relu()
        empty = torch.zeros(len(texts), hidden.shape[1])
        mean = empty.index_add(0, owner, hidden) / lengths[:, None]
        most = empty.scatter_reduce(0, owner[:, None].expand_as(hidden), hidden, "amax")
        pooled = F.dropout(torch.cat([mean, most], 1), 0.1, self.training)
        return self.output(pooled), inputs, hidden, owner

    def weights(self) -> dict[str, Tensor]:
        named = {name.replace(".", "_"): each for name, each in self.named_parameters()}
        return named | {"mean": self.mean, "spread": self.spread}


def batches(sets: list[list[Any]]) -> list[list[Any]]:
    """Shuffle the rows into batches, each from one set."""
    found = []
    for rows in sets:
        random.shuffle(rows)
        count = -(-len(rows) // BATCH)
        found += [rows[start::count] for start in range(count)]
    random.shuffle(found)
    return found


def fit(
    network: Network, sets: list[list[Any]], loss: Callable[..., Tensor], epochs: int, rate: float
) -> None:
    rates = {"topic": rate / 6, "mix": rate * 5}
    groups = [{"params": each, "lr": rates.get(n, rate)} for n, each in network.named_parameters()]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.1, fused=True)
    steps = epochs * len(batches(sets))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [group["lr"] for group in groups], total_steps=steps, pct_start=0.1
    )
    for epoch in range(epochs):
        total = 0.0
        for batch in batches(sets):
            optimiser.zero_grad()
            (cost := loss(batch)).backward()
            optimiser.step()
            schedule.step()
            total += cost.item()
        print(f"  pass {epoch + 1} of {epochs}: loss {total * epochs / steps:.3f}", flush=True)
    network.eval()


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


def train_topics() -> Network:
    names = [*Topic.values, "none"]
    rows = [line.split(" ", 1) for line in lines("topics")]
    # Ordinary statements too, from the themes that seldom touch a sensitive topic.
    plain = [each.split(" ", 3) for each in lines("statements")]
    plain = [each for each in plain if each[0] != Label.NEED and each[2] in UNSENSITIVE]
    rows += [["none", text] for *_, text in plain if not topics.classify(text)]
    encode(texts := [text for _topic, text in rows])
    network = Network(texts, 192, len(names))

    def loss(batch: list[list[str]]) -> Tensor:
        labels, texts = zip(*batch, strict=True)
        targets = torch.tensor([names.index(each) for each in labels])
        return F.cross_entropy(network(texts)[0], targets, label_smoothing=0.02)

    fit(network, [rows], loss, epochs=6, rate=1.5e-3)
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


def main() -> None:
    encoder.fetch()
    for name, train, folders in (
        ("statements", train_statements, ("statements", "frames", "answers")),
        ("topics", train_topics, ("topics", "statements")),
        ("matters", train_matters, ("pairs", "statements")),
    ):
        random.seed(0)
        torch.manual_seed(0)
        weights = {key: each.detach().half().numpy() for key, each in train().weights().items()}
        read = "\n".join(line for folder in folders for line in lines(folder))
        digest = hashlib.sha256(read.encode()).hexdigest()
        np.savez(classifier.WEIGHTS / f"{name}.npz", examples=digest, **weights)


if __name__ == "__main__":
    main()
