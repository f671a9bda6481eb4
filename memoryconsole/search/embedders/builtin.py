"""The built-in encoder as an embedder."""

from collections.abc import Sequence

import numpy as np

from memoryconsole.search.embedders.base import Choice, Embedder, Rows
from memoryconsole.text import encoder


class BuiltIn(Embedder):
    batch = 4

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice, encoder.MODEL)

    @property
    def name(self) -> str:
        return self.identity("built-in", encoder.location().name)

    def is_fetched(self) -> bool:
        return encoder.is_fetched()

    def fetch(self) -> None:
        encoder.fetch()

    def embed(self, texts: Sequence[str], *, query: bool, seconds: float | None) -> Rows:
        return np.array([encoder.encode(text).vector for text in texts])
