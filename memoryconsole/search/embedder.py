"""Text in, vectors of length 1 out, from the embedder that the settings name."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.conf import settings

from memoryconsole.search.embedders.base import Choice, Embedder, Unavailable, Unfit, require_fit
from memoryconsole.search.embedders.builtin import BuiltIn
from memoryconsole.search.embedders.folder import Folder
from memoryconsole.search.embedders.library import Library
from memoryconsole.text import encoder

__all__ = ["Unavailable", "Unfit"]

logger = logging.getLogger(__name__)

# How many texts one step of a job takes.
JOB_BATCH = 128

Vector = list[float]


def _choice() -> Choice:
    return Choice(
        model=settings.EMBEDDER,
        path=settings.EMBEDDER_PATH,
        pooling=settings.EMBEDDER_POOLING,
        url=settings.EMBEDDER_URL,
        key=settings.EMBEDDER_KEY,
        dimensions=settings.EMBEDDER_DIMENSIONS,
        timeout=settings.EMBEDDER_TIMEOUT,
        query_prefix=settings.EMBEDDER_QUERY_PREFIX,
        text_prefix=settings.EMBEDDER_TEXT_PREFIX,
    )


def _make(choice: Choice) -> Embedder:
    if choice.url:
        # The SDK is slow to import, and most installations never need it.
        from memoryconsole.search.embedders.endpoint import Endpoint

        return Endpoint(choice)
    if choice.path:
        return Folder(choice, Path(choice.path))
    return BuiltIn(choice) if choice.model in ("", encoder.MODEL) else Library(choice)


_made = lru_cache(maxsize=2)(_make)


def _current() -> Embedder:
    return _made(_choice())


def name() -> str:
    """Return the name stored with each vector. Only vectors with the same name may be compared.

    It is empty, and so matches no vector, while a folder's model is missing.
    """
    return _current().name


def label() -> str:
    """Return the name to show to people."""
    return _current().label


def provider() -> str:
    """Return the host that receives people's words, or "" for a model in this process."""
    return _current().provider


def is_fetched() -> bool:
    return _current().is_fetched()


def fetch() -> None:
    """Download the model, unless it is there. Requests never do this; start-up and jobs do."""
    _current().fetch()


def check() -> None:
    """Try out an embedder that the operator chose, without keeping it in memory."""
    if not isinstance(trial := _make(_choice()), BuiltIn):
        _embed(trial, ["ready"], None)


def embed(
    texts: Sequence[str], *, query: bool = False, seconds: float | None = None
) -> list[Vector]:
    """Return a vector for each text. Some models embed a `query` differently."""
    return _embed(_current(), texts, seconds, query=query) if texts else []


def _embed(
    embedder: Embedder, texts: Sequence[str], seconds: float | None, *, query: bool = False
) -> list[Vector]:
    prefix = embedder.query_prefix if query else embedder.text_prefix
    try:
        rows = embedder.embed([prefix + text for text in texts], query=query, seconds=seconds)
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    except Unavailable:
        raise
    except Exception as error:
        # Its message might quote the text.
        raise Unavailable(f"The embedder failed ({type(error).__name__}).") from error
    require_fit(rows.shape[1])
    if not np.isfinite(lengths).all():
        raise Unavailable("The embedder gave values that are not numbers.")
    if not lengths.all():
        # A model of word vectors gives zeros for a text with no word that it knows.
        rows[lengths[:, 0] == 0, 0] = lengths[lengths == 0] = 1
    vectors: list[Vector] = (rows / lengths).tolist()
    return vectors


def embed_within(
    texts: Sequence[str], *, seconds: float, query: bool = False
) -> list[Vector | None]:
    """Embed what can be embedded in about this time. The rest come back as None."""
    deadline = time.monotonic() + seconds
    vectors: dict[str, Vector] = {}
    # Like lengths together, because a batch is padded to its longest text.
    waiting, size = sorted(set(texts), key=len), _current().batch
    while waiting and (left := deadline - time.monotonic()) > 0:
        batch, waiting = waiting[:size], waiting[size:]
        try:
            vectors.update(zip(batch, embed(batch, query=query, seconds=left), strict=True))
        except Unavailable as error:
            logger.warning("%s", error.args[0])
            break
    return [vectors.get(text) for text in texts]


def warm_up() -> None:
    with suppress(Unavailable):
        encoder.encode("ready")
    if not provider():
        with suppress(Unavailable):
            embed(["ready"])
