"""What every kind of embedder has in common."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memoryconsole.lib import limits

Rows = NDArray[np.float32]

# What families of models were trained to find before a query, and before a stored text.
# The first match counts. A name may go on with a tag, such as Ollama's `:latest`.
PREFIXES = {
    r"\be5-(small|base|large)(?!-instruct)": ("query: ", "passage: "),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
    r"arctic-embed(-?2(?![0-9])|-[ml]-v2)": ("query: ", ""),
    r"arctic-embed|mxbai-embed-large|bge-(small|base|large)-en$": (
        "Represent this sentence for searching relevant passages: ",
        "",
    ),
}
# Raise it when `passages.split` changes, so that every installation re-embeds.
PASSAGES = 1


class Unavailable(Exception):
    """A model failed. The message holds none of the text, so it is safe to log and to show."""


class Unfit(Unavailable):
    """Waiting will not help: the operator must change a setting."""


class Choice(NamedTuple):
    """The MEMORYCONSOLE_EMBEDDER settings."""

    model: str
    path: str
    pooling: str
    url: str
    key: str
    dimensions: int
    timeout: float
    query_prefix: str | None
    text_prefix: str | None


class Embedder:
    provider = ""
    batch = 16

    def __init__(self, choice: Choice, label: str) -> None:
        self.choice, self.label = choice, label
        known = (each for family, each in PREFIXES.items() if re.search(family, label.lower()))
        query, text = next(known, ("", ""))
        self.query_prefix = query if choice.query_prefix is None else choice.query_prefix
        self.text_prefix = text if choice.text_prefix is None else choice.text_prefix

    @property
    def name(self) -> str:
        raise NotImplementedError

    def is_fetched(self) -> bool:
        return True

    def fetch(self) -> None:
        pass

    def embed(self, texts: Sequence[str], *, query: bool, seconds: float | None) -> Rows:
        """Return one row for each text, of any length."""
        raise NotImplementedError

    def identity(self, kind: str, *parts: object) -> str:
        """Return a name for all that decides a stored vector. Short, since every row has it."""
        digest = hashlib.sha256(repr((*parts, self.text_prefix, PASSAGES)).encode())
        return f"{kind}:{digest.hexdigest()[:16]}"


def require_fit(dimensions: int) -> None:
    if dimensions > limits.VECTOR_DIMENSIONS:
        raise Unfit(
            f"The embedder's vectors have {dimensions:,} dimensions, and a database row holds at "
            f"most {limits.VECTOR_DIMENSIONS:,}. Choose a narrower model."
        )
