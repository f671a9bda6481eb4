"""Trains the network that compares a fact with a sentence. `text/tellings.py` runs it."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import torch
from network import WIDTH, Network, encode, fit, lines, states, tokens, vector
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from memoryconsole.text import encoder, tellings
from memoryconsole.text.tellings import Telling

HIDDEN, COMPARED = 96, 128
STEM = 4
# How a note with no subject starts in a language; its "and", and its words for the person.
SUBJECTS = {
    "(Has|Is|Lives|Works|Owns|Likes|Prefers|Takes|Plays|Wants|Uses|Drives|Needs) ": (
        "and",
        *("The customer", "The user", "Customer", "User", "The client", "This person"),
    ),
    "(Hat|Ist|Wohnt|Arbeitet|Besitzt) ": ("und", "Der Kunde", "Die Kundin", "Der Nutzer"),
    "(Est|Habite|Travaille|Possède) ": ("et", "Le client", "La cliente", "L'utilisateur"),
    "(Tiene|Vive|Trabaja) ": ("y", "El cliente", "La clienta", "El usuario"),
}

Pair = tuple[str, str, Telling]
Group = dict[str, list[str]]


def groups() -> list[Group]:
    found: list[Group] = []
    for label, text in (line.split(" ", 1) for line in lines("tellings")):
        if label == "fact":
            found.append({"fact": [], "same": [], "tells": [], "other": []})
        found[-1][label].append(text)
    return found


def pairs(found: list[Group]) -> Iterator[Pair]:
    for group in found:
        # A rewording can stand for the fact.
        for fact in (wordings := group["fact"] + group["same"])[:3]:
            yield from ((fact, each, Telling.SAME) for each in wordings if each != fact)
            yield from ((fact, each, Telling.TELLS) for each in group["tells"])
            yield from ((fact, each, Telling.OTHER) for each in group["other"])
            stranger = random.choice([*random.choice(found).values()])
            if stranger and stranger[0] not in chain(*group.values()):
                yield fact, stranger[0], Telling.OTHER
        yield group["fact"][0], group["fact"][0], Telling.SAME
    for relation, texts in (line.split(" ", 1) for line in lines("pairs")):
        if relation != "updates":
            one, other = random.sample(texts.split(" => "), 2)
            yield one, other, Telling.SAME if relation == "same" else Telling.OTHER


def altered(found: list[Group]) -> Iterator[Pair]:
    """Yield each fact against itself with one key word, or one digit, changed."""

    def key_words(group: Group) -> list[str]:
        words = re.findall(r"\w{4,}", group["fact"][0])[1:]
        others = group["same"] + group["tells"]
        return [word for word in words if sum(word in each for each in others) > len(others) / 2]

    for group, neighbour in pairwise(found):
        fact, ours, theirs = group["fact"][0], key_words(group), key_words(neighbour)
        changed = (
            [fact.replace(random.choice(ours), random.choice(theirs))] if ours and theirs else []
        )
        if digits := re.findall(r"\d", fact):
            changed.append(fact.replace(old := random.choice(digits), str((int(old) + 3) % 10)))
        for each in changed:
            for wording in (fact, *group["same"][:1]) if each != fact else ():
                yield wording, each, Telling.OTHER
                yield each, wording, Telling.OTHER


def as_noted(found: list[Group]) -> Iterator[Pair]:
    """Yield notes as agents write them: with a word for the person, and with a second note."""
    notes = {
        names: [(g, k, e) for g in found for k in g for e in g[k] if re.match(start, e)]
        for start, names in SUBJECTS.items()
    }
    for names, theirs in notes.items():
        for group, label, note in random.sample(theirs, min(len(theirs), 1200)):
            named = f"{random.choice(names[1:])} {note[0].lower()}{note[1:]}".rstrip(".")
            second = random.choice(theirs)[2]
            telling = {"tells": Telling.TELLS, "other": Telling.OTHER}.get(label, Telling.SAME)
            both = f"{named} {names[0]} {second[0].lower()}{second[1:]}"
            for fact in (group["fact"] + group["same"])[:3]:
                yield fact, named, telling
                yield fact, both, min(telling, Telling.TELLS)
                yield from [(named, fact, telling)] if telling == Telling.SAME else []


def kept(group: Group) -> Iterator[tuple[str, Tensor]]:
    """Yield each wording with, for each token, the share of the others that keep its word."""
    for fact in group["fact"] + group["same"]:
        others = [e.lower() for e in group["fact"] + group["same"] + group["tells"] if e != fact]
        words = tellings.words_in(pieces := encoder.pieces(fact))
        has = torch.tensor([[word.lower()[:STEM] in e for word, _at in words] for e in others])
        # One in another language keeps too few to tell anything.
        if len(words) and len(has := has[has.float().mean(1) > 0.25].float()) > 2:
            shares = torch.zeros(len(pieces))
            for (word, at), share in zip(words, has.mean(0), strict=True):
                shares[at] = share * (len(word) > 2 or not word.isascii() or not word.isalpha())
            yield fact, shares


class Comparer(Network):
    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__(texts, HIDDEN, 1)
        self.compare = nn.Linear(3 * HIDDEN + 1 + len(encoder.LAYERS), COMPARED)
        self.joint, self.output = nn.Linear(4 * COMPARED + 1, COMPARED), nn.Linear(COMPARED, 3)
        self.kept = nn.Linear(HIDDEN, 1)

    def side(self, texts: Sequence[str], dropped: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return, padded, each layer's directions, the tokens' readings, and which are real."""
        inputs = (pad_sequence(list(map(states, texts)), True).float() - self.mean) / self.spread
        bare = pad_sequence(list(map(tokens, texts)), True).float()
        layers = F.normalize(torch.stack([bare, *inputs.split(384, 2)], 1), dim=3)
        return layers, self.hidden(inputs * dropped).tanh(), bare.any(2)

    def judge(self, facts: Sequence[str], sentences: Sequence[str]) -> Tensor:
        dropped = F.dropout(torch.ones(len(facts), 1, WIDTH), 0.25, self.training)
        (ours, *one), (theirs, *other) = self.side(facts, dropped), self.side(sentences, dropped)
        cosines, pooled = ours @ theirs.mT, []
        for (own, real), (across, there), alike in (
            (one, other, cosines),
            (other, one, cosines.mT),
        ):
            alike = alike.masked_fill(~there[:, None, None], -1)
            matched = (tellings.SHARPNESS * alike.mean(1)).softmax(2) @ across
            inputs = torch.cat([own, matched, (own - matched).abs(), 4 * alike.amax(3).mT - 2], 2)
            hidden = self.compare(inputs).relu() * real[..., None]
            pooled += [hidden.sum(1) / real.sum(1, keepdim=True), hidden.amax(1)]
        near = [[4 * vector(a) @ vector(b) - 2] for a, b in zip(facts, sentences, strict=True)]
        joint = F.dropout(torch.cat([*pooled, torch.tensor(near)], 1), 0.1, self.training)
        return self.output(self.joint(joint).relu())


def train_tellings() -> Network:
    found = groups()
    rows = [*pairs(found), *altered(found), *as_noted(found)]
    encode(texts := list(dict.fromkeys(text for *both, _telling in rows for text in both)))
    short = [
        line.split(" ", 1)[1] for each in ("*-short", "*-names") for line in lines("topics", each)
    ]
    encode(strangers := short + [each for each in texts if len(each) < 50])
    shares = [each for group in found for each in kept(group)]
    network = Comparer(texts)

    def loss(batch: list[Pair]) -> Tensor:
        # Most of what it is asked to compare has nothing to do with the fact.
        batch = batch + [(*random.sample(strangers, 2), Telling.OTHER) for _ in range(14)]
        facts, sentences, labels = zip(*batch, strict=True)
        outputs, targets = network.judge(facts, sentences), torch.tensor(labels)
        # Whether it gives the fact away matters more than whether it says more.
        halves = torch.stack([outputs[:, 0], outputs[:, 1:].logsumexp(1)], 1)
        total = F.cross_entropy(outputs, targets, label_smoothing=0.01)
        total += F.cross_entropy(halves, targets.clamp(max=1), label_smoothing=0.01)
        wordings, wanted = zip(*random.sample(shares, 12), strict=True)
        _layers, read, real = network.side(wordings, F.dropout(torch.ones(12, 1, WIDTH), 0.25))
        odds = network.kept(read)[..., 0][real]
        return total + F.binary_cross_entropy_with_logits(odds, torch.cat(wanted))

    # Batches of like length, since each is padded to its longest.
    rows.sort(key=lambda pair: len(states(pair[1])))
    thirds = [rows[n * len(rows) // 3 : (n + 1) * len(rows) // 3] for n in range(3)]
    fit(network, thirds, loss, epochs=3, rate=2e-3)
    return network
