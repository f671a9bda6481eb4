"""An optional second opinion on the best results, from a cross-encoder."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings

from memoryconsole.search.embedders.base import Unavailable, Unfit
from memoryconsole.search.rows import Array

if TYPE_CHECKING:
    from fastembed.rerank.cross_encoder import TextCrossEncoder

logger = logging.getLogger(__name__)

# How many of the best results it reads, and how much of each. Its cost grows with both.
DEPTH = 30
MOST_CHARACTERS = 1000
BATCH = 4
# Its share of the new order. It sees no neighbours, dates or trust, so the ranker keeps a say.
SHARE = 0.4
FILES = ["onnx/model.onnx", "tokenizer.json", "tokenizer_config.json"]
# fastembed wants a name that it knows even for a folder, and then reads only the files above.
FOLDER_NAME = "Xenova/ms-marco-MiniLM-L-6-v2"

_loading = threading.Lock()


def is_on() -> bool:
    return bool(settings.RERANKER)


def fetch() -> None:
    """Download the model, unless it is there. Start-up does this; requests never do."""
    if folder := _folder(settings.RERANKER):
        if missing := [name for name in FILES if not (folder / name).is_file()]:
            raise Unfit(f"MEMORYCONSOLE_RERANKER names a folder without {missing[0]}.")
        return
    known = [each["model"] for each in _library().list_supported_models()]
    if settings.RERANKER.lower() not in map(str.lower, known):
        names = ", ".join(known)
        raise Unfit(f"MEMORYCONSOLE_RERANKER must be a folder's absolute path or one of {names}.")
    try:
        _library()(settings.RERANKER, cache_dir=str(settings.MODEL_CACHE), lazy_load=True)
    except Exception as error:
        raise Unavailable(f"Could not download {settings.RERANKER}.") from error


def warm_up() -> None:
    if is_on():
        with suppress(Unavailable):
            scores("ready", ["ready"])


def scores(query: str, texts: Sequence[str]) -> Array:
    """Score each text against the query. Higher is better, on a scale of the model's own."""
    try:
        with _loading:
            model = _load(settings.RERANKER)
        clipped = [text[:MOST_CHARACTERS] for text in texts]
        return np.array(list(model.rerank(query[-MOST_CHARACTERS:], clipped, batch_size=BATCH)))
    except Exception as error:
        raise Unavailable("The reranker failed.") from error


def rerank(query: str, texts: Sequence[str], totals: Array) -> Array:
    """Return new totals for results that come best first. If it is off or fails, the old ones."""
    head = min(len(texts), DEPTH)
    if not is_on() or head < 2:
        return totals
    try:
        theirs = scores(query, texts[:head])
    except Unavailable as error:
        logger.warning("The reranker failed (%s).", type(error.__cause__).__name__)
        return totals
    return np.concatenate([blend(totals[:head], theirs), totals[head:]])


def blend(totals: Array, theirs: Array) -> Array:
    """Mix the two within the range of the totals, so that what was not read stays behind."""
    if not (spread := np.ptp(theirs)) > 0:
        return totals
    rescaled = totals.min() + (theirs - theirs.min()) / spread * np.ptp(totals)
    blended: Array = (1 - SHARE) * totals + SHARE * rescaled
    return blended


def _folder(setting: str) -> Path | None:
    path = Path(setting).expanduser()
    return path if path.is_absolute() else None


def _library() -> "type[TextCrossEncoder]":
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    return TextCrossEncoder


@cache
def _load(setting: str) -> "TextCrossEncoder":
    folder = _folder(setting)
    # One thread each: requests already run side by side.
    return _library()(
        FOLDER_NAME if folder else setting,
        cache_dir=str(settings.MODEL_CACHE),
        specific_model_path=str(folder) if folder else None,
        local_files_only=True,
        threads=1,
    )
