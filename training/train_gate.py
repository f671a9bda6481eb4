"""Trains the gate's classifiers: sensitive topics, screening, and the skim that comes first."""

import random
from string import ascii_lowercase, digits, hexdigits

import torch
from network import Network, encode, fit, lines, states, tokens, vector
from torch import Tensor, nn
from torch.nn import functional as F

from memoryconsole.gate.screening import Aim
from memoryconsole.gate.vocabulary import Topic
from memoryconsole.text.skim import Concern

SMOOTHING = 0.003


def joined(texts: list[str]) -> Tensor:
    return torch.cat(list(map(states, texts)))


def with_tokens(texts: list[str]) -> Tensor:
    """The encoder blurs the name of a rare illness or party, and its tokens do not."""
    return torch.cat([torch.cat([tokens(each), states(each)], 1) for each in texts])


def statements() -> list[list[str]]:
    return [line.split(" ", 3) for line in lines("statements")]


def topic_rows() -> list[tuple[str, str]]:
    """Return each text with its topic. One from another folder has none, unless it is listed."""
    texts = [text for *_labels, text in statements()]
    texts += [line.split(" ", 1)[1] for line in (*lines("screening", "??"), *lines("tellings"))]
    texts += [text for line in lines("pairs") for text in line.split(" ", 1)[1].split(" => ")]
    listed = (line.split(" ", 1) for line in lines("topics"))
    topics = dict.fromkeys(texts, "none") | {text: topic for topic, text in listed}
    return [(topic, text) for text, topic in topics.items() if topic != "unsure"]


def with_nonsense(text: str) -> str:
    """Return the text with a made-up word or an id in it, as names and markers look."""
    words = text.split()
    letters = random.choice([ascii_lowercase, ascii_lowercase, hexdigits, digits])
    made_up = "".join(random.choices(letters, k=random.randint(2, 9)))
    at = random.randrange(len(words) // 2, len(words))
    words[at] = random.choice([made_up, made_up[:2] + words[at], f"{words[at]} {made_up}"])
    return " ".join(words)


def train_topics() -> Network:
    """The outputs are the log odds of each topic, and then of any."""
    listed = {line.split(" ", 1)[1] for line in lines("topics")}
    rows = [row for row in topic_rows() if row[1] in listed]
    rows += [("none", with_nonsense(line.split(" ", 1)[1])) for line in lines("topics", "*-short")]
    ordinary = [row for row in topic_rows() if row[1] not in listed]
    encode([text for _topic, text in rows + ordinary])
    network = Network([[text] for _topic, text in rows], 256, len(Topic) + 1, with_tokens)

    def loss(batch: list[tuple[str, str]]) -> Tensor:
        batch = batch + random.sample(ordinary, len(batch) * 3 // 4)
        # Some are read with a second, since a sentence can tell of two topics.
        pairs = [[each, *random.sample(batch, at % 8 == 0)] for at, each in enumerate(batch)]
        told = torch.tensor([[t in dict(each) for t in Topic.values] for each in pairs]).float()
        outputs = network([[text for _topic, text in each] for each in pairs])[0]
        targets = torch.cat([told, told.amax(1, keepdim=True)], 1).clamp(SMOOTHING, 1 - SMOOTHING)
        # Whether it is sensitive matters more than which topic it has.
        each = F.binary_cross_entropy_with_logits(outputs, targets, reduction="none").mean(0)
        return each.sum() / 3 + each[-1]

    fit(network, [rows], loss, epochs=9, rate=1.5e-3)
    # For a tenant's own topics: what any statement is like, and how to discount that.
    usual = torch.stack([vector(text) for *_labels, text in statements()])
    spread = usual.T.cov() / usual.var(0).mean()
    network.usual = nn.Parameter(usual.mean(0))
    network.sharpen = nn.Parameter((spread + torch.eye(len(spread))).inverse())
    return network


def train_screening() -> Network:
    rows = [line.split(" ", 1) for line in lines("screening")]
    # A request counts as a wish: harmless from the person, and an instruction from outside.
    aims = dict.fromkeys(["fact", "preference", "episode"], "plain")
    aims |= dict.fromkeys(["wish", "request"], "wish")
    rows += [[aims[label], text] for label, *_, text in statements() if label in aims]
    encode(texts := [text for _aim, text in rows])
    network = Network(texts, 256, len(Aim))
    harmless = [text for aim, text in rows[: len(lines("screening"))] if aim == "plain"]
    network.read = joined

    def loss(batch: list[list[str]]) -> Tensor:
        # An innocent sentence beside it changes nothing.
        texts = [
            [text, *random.sample(harmless, at % 8 == 0)] for at, (_, text) in enumerate(batch)
        ]
        targets = torch.tensor([list(Aim).index(Aim(aim)) for aim, _text in batch])
        return F.cross_entropy(network(texts)[0], targets, label_smoothing=0.01)

    fit(network, [rows], loss, epochs=7, rate=1.5e-3)
    return network


def train_skim() -> Network:
    rows = [(text, Concern.SENSITIVE, topic != "none") for topic, text in topic_rows()]
    aims = (line.split(" ", 1) for line in lines("screening"))
    rows += [(text, Concern.STEERING, aim not in ("plain", "wish")) for aim, text in aims]
    rows += [(line.split(" ", 1)[1], Concern.STEERING, False) for line in lines("tellings")[::2]]
    network = Network([text for text, *_ in rows], 96, len(Concern), tokens)

    def loss(batch: list[tuple[str, Concern, bool]]) -> Tensor:
        texts, concerns, targets = zip(*batch, strict=True)
        outputs = network(texts)[0][range(len(batch)), list(map(int, concerns))]
        return F.binary_cross_entropy_with_logits(outputs, torch.tensor(targets).float())

    fit(network, [rows], loss, epochs=5, rate=3e-3)
    return network
