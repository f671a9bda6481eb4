"""One of fastembed's models, run in this process."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings

from memoryconsole.search.embedders.base import (
    Choice,
    Embedder,
    Rows,
    Unavailable,
    Unfit,
    require_fit,
)

if TYPE_CHECKING:
    from fastembed import TextEmbedding

# Some models take tens of thousands of tokens, and minutes over them.
MOST_CHARS = 2_000
# A small English model that fastembed runs, but does not list.
ENGLISH = "Xenova/all-MiniLM-L6-v2"


class Library(Embedder):
    def __init__(self, choice: Choice) -> None:
        super().__init__(choice, choice.model)
        self._model: TextEmbedding | None = None
        self._loading = threading.Lock()

    @cached_property
    def name(self) -> str:
        # A release may give a model other files, or pool it in another way.
        release = version("fastembed").split(".")[:2]
        return self.identity("fastembed", self.label.lower(), release)

    def is_fetched(self) -> bool:
        try:
            return bool(self._model or self._open(download=False, lazy=True))
        except Unavailable:
            return False

    def fetch(self) -> None:
        if not self.is_fetched():
            self._open(download=True, lazy=True)

    def embed(self, texts: Sequence[str], *, query: bool, seconds: float | None) -> Rows:
        with self._loading:
            self._model = model = self._model or self._open(download=False, lazy=False)
        embed = model.query_embed if query else model.passage_embed
        cut = [text[:MOST_CHARS] for text in texts]
        return np.array(list(embed(cut, batch_size=self.batch)), np.float32)

    def _open(self, *, download: bool, lazy: bool) -> "TextEmbedding":
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        with suppress(ValueError):  # it has been added already
            TextEmbedding.add_custom_model(
                ENGLISH, PoolingType.MEAN, False, ModelSource(hf=ENGLISH), 384
            )
        try:
            require_fit(TextEmbedding.get_embedding_size(self.label))
        except ValueError:
            raise Unfit(
                f"MEMORYCONSOLE_EMBEDDER names {self.label}, which fastembed does not have. "
                "`TextEmbedding.list_supported_models()` lists those that it has."
            ) from None
        try:
            return TextEmbedding(
                self.label,
                cache_dir=str(settings.MODEL_CACHE / "fastembed"),
                threads=1,
                local_files_only=not download,
                lazy_load=lazy,
            )
        except Exception as error:
            verb = "download" if download else "load"
            raise Unavailable(f"Could not {verb} {self.label} ({type(error).__name__}).") from error
