"""What the classifiers' training has in common: reading, encoding, the network and its fitting."""

import os
import random
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from memoryconsole.text import encoder

HERE = Path(__file__).parent
WIDTH = 384 * len(encoder.LAYERS)
BATCH = 64


def files(folder: str, names: str = "*") -> list[list[str]]:
    found = sorted((HERE / folder).glob(f"{names}.txt"))
    return [file.read_text("utf-8").splitlines() for file in found]


def lines(folder: str, names: str = "*") -> list[str]:
    return [line for file in files(folder, names) for line in file]


@cache
def states(text: str) -> Tensor:
    return torch.from_numpy(encoder.encode(text).states).half()


@cache
def tokens(text: str) -> Tensor:
    return torch.from_numpy(encoder.tokens(text)).half()


@cache
def vector(text: str) -> Tensor:
    return F.normalize(states(text)[:, -384:].float().sum(0), dim=0)


def encode(texts: Sequence[str]) -> None:
    print(f"Encoding {len(texts):,} texts...", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(states, texts))


class Network(nn.Module):
    """One hidden layer over each token, pooled by its mean and its maximum."""

    def __init__(
        self, texts: Sequence[str], hidden: int, outputs: int, read: Callable[..., Tensor] = states
    ) -> None:
        super().__init__()
        self.read, self.sample = read, torch.cat([read(text) for text in texts[::5]]).float()
        width = self.sample.shape[1]
        self.mean, self.spread = self.sample.mean(0), self.sample.std(0)
        self.hidden, self.output = nn.Linear(width, hidden), nn.Linear(2 * hidden, outputs)

    def forward(self, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the outputs and, for each token, its inputs, its hidden layer and its text."""
        rows = list(map(self.read, texts))
        lengths = torch.tensor(list(map(len, rows)))
        owner = torch.repeat_interleave(lengths)
        inputs = (torch.cat(rows).float() - self.mean) / self.spread
        inputs = (
            inputs * F.dropout(torch.ones(len(texts), len(self.mean)), 0.25, self.training)[owner]
        )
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
