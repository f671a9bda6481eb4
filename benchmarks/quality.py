"""Evidence recall@10 on a file in LoCoMo's format, through the HTTP API, beside simple baselines
and the peers.

.venv/bin/python benchmarks/quality.py PATH
"""

import argparse
import json
import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path

import installation
import locomo
import numpy as np
import peers
from installation import Api, Installation
from locomo import CATEGORIES, Conversation
from py_rust_stemmers import SnowballStemmer
from report import progress, table, verdict

from memoryconsole.text import encoder

PRODUCT, VECTORS, KEYWORDS = "Memory Console", "vectors alone", "BM25 alone"
FOR_MESSAGES, LEAD_FOR_MEMORIES = 0.82, 0.05
TOP = 10
_COMMON = """
    a an and are as at be been but by did do does for from had has have he her his how i if in
    into is it its me my of on or our s she so t that the their them then there these they this
    to was we were what when where which who why will with would you your
"""
STOP_WORDS = frozenset(_COMMON.split())

# From a question to the numbers of the items found, best first.
Search = Callable[[str], Sequence[int]]

_stemmer = SnowballStemmer("english")
_vectors: dict[str, np.ndarray] = {}


def embed_once(texts: Sequence[str]) -> np.ndarray:
    """The baselines share their vectors: nothing here is timed."""
    if new := list(set(texts) - _vectors.keys()):
        _vectors.update(zip(new, (encoder.encode(each).vector for each in new), strict=True))
    return np.array([_vectors[text] for text in texts])


def by_vectors(texts: list[str]) -> Search:
    vectors = embed_once(texts)
    return lambda query: np.argsort(-(vectors @ embed_once([query])[0]))[:TOP]


def stems(text: str) -> Counter[str]:
    words = re.findall(r"\w+", text.lower())
    return Counter(_stemmer.stem_word(word) for word in words if word not in STOP_WORDS)


def by_bm25(texts: list[str], k1: float = 1.2, b: float = 0.75) -> Search:
    """The textbook's, with Lucene's constants, stemming and stop words."""
    documents = [stems(text) for text in texts]
    lengths = np.array([each.total() for each in documents])
    damping = k1 * (1 - b + b * lengths / lengths.mean())

    def search(query: str) -> Sequence[int]:
        scores = np.zeros(len(texts))
        for term in stems(query):
            counts = np.array([each[term] for each in documents])
            holding = np.count_nonzero(counts)
            rarity = math.log(1 + (len(texts) - holding + 0.5) / (holding + 0.5))
            scores += rarity * counts * (k1 + 1) / (counts + damping)
        return [at for at in np.argsort(-scores, kind="stable")[:TOP] if scores[at]]

    return search


def store_messages(api: Api, chat: Conversation, subject: str, roles: list[str]) -> None:
    api.opt_in(subject)
    numbered = enumerate(chat.items["messages"])
    for session, turns in groupby(numbered, key=lambda pair: pair[1].session):
        messages = [
            {
                "role": roles[turn.speaker != chat.first_speaker],
                "name": turn.speaker,
                "content": turn.text,
                "at": turn.at.isoformat(),
                "metadata": {"number": number},
            }
            for number, turn in turns
        ]
        api.post(f"/threads/{session}/messages", subject=subject, messages=messages)


def store_memories(api: Api, chat: Conversation, subject: str) -> None:
    api.opt_in(subject)
    items = [
        {
            "subject": subject,
            "content": item.text,
            "source": {"type": "user"},
            "observed_at": item.at.isoformat(),
            "metadata": {"number": number},
        }
        for number, item in enumerate(chat.items["memories"])
    ]
    for start in range(0, len(items), 500):
        api.post("/memories/batch", items=items[start : start + 500])


def by_product(api: Api, subject: str, what: str) -> Search:
    def search(query: str) -> Sequence[int]:
        answer = api.post("/recall", subject=subject, query=query, limit=TOP, search=[what])
        assert not answer["keywords_only"], "The embedder is down."
        return [each["metadata"]["number"] for each in answer["results"]]

    return search


def baselines(chat: Conversation, what: str, others: dict) -> Iterator[tuple[str, Search]]:
    """They have no field for the speaker, so a turn's text starts with the name."""
    named = what == "messages"
    texts = [f"{each.speaker}: {each.text}" if named else each.text for each in chat.items[what]]
    embed_once([each.text for each in chat.questions])
    yield VECTORS, by_vectors(texts)
    yield KEYWORDS, by_bm25(texts)
    subject = f"{chat.name}-{what}"
    for name, peer in others.items():
        for number, text in enumerate(texts):
            peer.add(subject, number, text)
        peers.analyse(peer)
        yield name, lambda query, peer=peer: peer.search(subject, query)


def score(chat: Conversation, what: str, search: Search) -> Iterator[dict]:
    for question in chat.questions:
        found = [int(number) for number in search(question.text)]
        turns = {id for number in found for id in chat.items[what][number].turns}
        share = len(question.evidence & turns) / len(question.evidence)
        yield {"chat": chat.name, "category": question.category, "share": share, "found": found}


def mean(scores: list[dict], category: int | None = None) -> float:
    shares = [each["share"] for each in scores if category in (None, each["category"])]
    return statistics.fmean(shares) if shares else math.nan


def show(what: str, systems: dict[str, list[dict]], note: str) -> None:
    ours = systems[PRODUCT]
    rows = [
        [name, *(f"{mean(systems[name], each):.3f}" for each in (None, *CATEGORIES))]
        for name in sorted(systems, key=lambda name: -mean(systems[name]))
    ]
    sizes = Counter(each["category"] for each in ours)
    header = [f"{name} ({sizes[number]})" for number, name in CATEGORIES.items()]
    table(f"Evidence recall@{TOP}, as {what}", ["System", f"all ({len(ours)})", *header], rows)
    margin = 1.96 * statistics.stdev(each["share"] for each in ours) / math.sqrt(len(ours))
    print(f"{note} The 95% interval is ±{margin:.3f}.")


def judge(scores: dict[str, dict[str, list[dict]]]) -> Iterator[list[str]]:
    for what, systems in scores.items():
        ours = mean(systems[PRODUCT])
        if what == "messages":
            met = verdict(ours >= FOR_MESSAGES)
            yield ["as messages", f"{ours:.3f}", f"at least {FOR_MESSAGES}", met]
        elif VECTORS in systems:
            lead = ours - max(mean(systems[VECTORS]), mean(systems[KEYWORDS]))
            met = verdict(lead >= LEAD_FOR_MEMORIES)
            measure = "as memories, over the better of vectors and BM25 alone"
            yield [measure, f"{lead:+.3f}", f"at least +{LEAD_FOR_MEMORIES}", met]


def measure(server: Installation, chats: list[Conversation], options: argparse.Namespace) -> None:
    api, parts = server.api, [options.only] if options.only else ["messages", "memories"]
    parts = [what for what in parts if all(chat.items[what] for chat in chats)]
    cases = [(what, chat, f"{chat.name}-{what}") for what in parts for chat in chats]
    for what, chat, subject in cases:
        if server.count(what, subject):
            progress(f"{subject} is in this home already")
        elif what == "messages":
            store_messages(api, chat, subject, options.roles)
        else:
            store_memories(api, chat, subject)
    progress("stored")
    scores: dict[str, dict[str, list[dict]]] = {what: {} for what in parts}
    if not options.product_only:
        with nullcontext({}) if options.no_peers else peers.installed(server, embed_once) as others:
            for what, chat, _subject in cases:
                for name, search in baselines(chat, what, others):
                    scores[what].setdefault(name, []).extend(score(chat, what, search))
        progress("baselines scored")
    api.settle()
    installation.consolidate()
    api.settle()
    progress("background work done")
    for what, chat, subject in cases:
        search = by_product(api, subject, what)
        scores[what].setdefault(PRODUCT, []).extend(score(chat, what, search))
    for what in parts:
        sent = sum(len(chat.items[what]) for chat in chats)
        kept = sum(server.count(what, f"{chat.name}-{what}") for chat in chats)
        show(what, scores[what], f"Of {sent:,} {what}, the product left {kept:,} open to recall.")
    table("Targets", ["Evidence recall@10", "Result", "Target", "Verdict"], judge(scores))
    if options.details:
        options.details.write_text(json.dumps(scores))
    progress("done")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--only", choices=["messages", "memories"])
    parser.add_argument("--chats", type=int, help="use only the first few")
    parser.add_argument("--roles", nargs=2, default=["user", "assistant"], help="of the speakers")
    parser.add_argument("--captions", action="store_true", help="add photos' captions to turns")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--product-only", action="store_true", help="nor any baseline")
    parser.add_argument("--home", help="keep the installation here, and reuse what it holds")
    parser.add_argument("--details", type=Path, help="write each question's result here, as JSON")
    options = parser.parse_args()
    if not options.path.is_file():
        parser.error(f"{options.path} is not a file.")
    chats = locomo.read(options.path, captions=options.captions)[: options.chats]
    with installation.serving(options.home) as server:
        installation.use_home(server.home.path)
        measure(server, chats, options)


if __name__ == "__main__":
    main()
