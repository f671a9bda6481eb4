"""The built-in multilingual encoder. It is the default embedder, and the classifiers read it."""

import fcntl
import shutil
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from django.conf import settings

from memoryconsole.search.embedders.base import Rows, Unavailable

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# It was trained on no more.
MOST_TOKENS = 128
MOST_CHARS = 16 * MOST_TOKENS
START, END, UNKNOWN = 0, 2, 3
WEIGHTS, PIECES = "model.safetensors", "sentencepiece.bpe.model"
GRAPH, TOKENS, PROBE = "encoder.onnx", "tokens.npy", "probe.onnx"
# The layers that the classifiers read. Earlier ones still tell who speaks, and in what mood.
LAYERS = ("layer6", "layer9", "layer12")

P = ParamSpec("P")
T = TypeVar("T")


class Encoded(NamedTuple):
    # The text's meaning, of length 1.
    vector: Rows
    # A row for each token, with its state in each of `LAYERS` side by side.
    states: Rows


_loading = threading.Lock()
_put_off = ContextVar("put_off", default=False)
_known: ContextVar[dict[Hashable, Future[Any]] | None] = ContextVar("known", default=None)


def location() -> Path:
    """Return the folder of the converted model. A change to the conversion needs a new number."""
    return _within(settings.MODEL_CACHE)


@cache
def _within(models: Path) -> Path:
    return models / f"{MODEL.replace('/', '--')}-2"


def is_fetched() -> bool:
    return location().is_dir()


def is_at_hand() -> bool:
    """Whether the gate may use it now. If not, a write waits for a job to check it."""
    return is_fetched() and not _put_off.get()


@contextmanager
def put_off(when: bool) -> Iterator[None]:
    token = _put_off.set(when)
    try:
        yield
    finally:
        _put_off.reset(token)


def fetch() -> None:
    """Download and convert the model, unless it is there. Requests never do this."""
    if is_fetched():
        return
    from huggingface_hub import hf_hub_download

    from memoryconsole.text import conversion

    work = location().with_name(f"{location().name}.partial")
    try:
        work.parent.mkdir(parents=True, exist_ok=True)
        with work.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not is_fetched():
                for name in (PIECES, WEIGHTS):
                    hf_hub_download(MODEL, name, local_dir=work)
                conversion.convert(work / WEIGHTS, work / GRAPH, work / TOKENS)
                conversion.write_probe(work / PROBE)
                (work / WEIGHTS).unlink()
                shutil.rmtree(work / ".cache")
                work.rename(location())
    except Exception as error:
        raise Unavailable(f"Could not download {MODEL} ({type(error).__name__}).") from error


@contextmanager
def caching() -> Iterator[None]:
    """Keep the answers of `cached` functions within the block. Nothing of them outlasts it."""
    token = _known.set({} if (known := _known.get()) is None else known)
    try:
        yield
    finally:
        _known.reset(token)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Make a costly function run once for the same arguments, within `caching`."""

    @wraps(function)
    def once(*args: P.args, **kwargs: P.kwargs) -> T:
        if (known := _known.get()) is None:
            return function(*args, **kwargs)
        # A request and its embedding thread may both want it. The second waits for the first.
        key, mine = (function, *args, *kwargs.items()), Future[T]()
        if (answer := known.setdefault(key, mine)) is mine:
            try:
                mine.set_result(function(*args, **kwargs))
            except BaseException as error:
                mine.set_exception(error)
        found: T = answer.result()
        return found

    return once


@cached
def encode(text: str) -> Encoded:
    """Encode the start of a text. Each runs alone, so that no other text affects the result."""
    rows = tokens(text)
    inputs = {"tokens": rows[None], "positions": np.arange(len(rows))[None]}
    layers = _loaded()[2].run(LAYERS, inputs)
    total = layers[-1][0].sum(axis=0)
    return Encoded(total / np.linalg.norm(total), np.concatenate(layers, axis=2)[0])


def tokens(text: str) -> Rows:
    """Return a row for each token, out of context. This costs a hundredth of encoding."""
    pieces, table, _session = _loaded()
    # The model numbers its tokens one above SentencePiece.
    inner = [id + 1 if id else UNKNOWN for id in pieces.encode(text[:MOST_CHARS])]
    rows = table[[START, *inner[: MOST_TOKENS - 2], END]]
    found: Rows = rows["row"] * rows["scale"][:, None]
    return found


def pieces(text: str) -> list[str]:
    """Return the text of each token. One that starts a word starts with a space."""
    inner = _loaded()[0].encode(text[:MOST_CHARS], out_type=str)[: MOST_TOKENS - 2]
    return [" ", *(piece.replace("\u2581", " ") for piece in inner), " "]


def _loaded() -> tuple[Any, Any, Any]:
    with _loading:
        return _load(location())


@cache
def _load(folder: Path) -> tuple[Any, Any, Any]:
    from sentencepiece import SentencePieceProcessor

    if not folder.is_dir():
        raise Unavailable(f"{MODEL} has not been downloaded yet.")
    return (
        # The same vocabulary in `tokenizers` takes five times the memory.
        SentencePieceProcessor(model_file=str(folder / PIECES)),
        # Mapped, so that processes share it and unused languages stay on disk.
        np.asarray(np.load(folder / TOKENS, mmap_mode="r")),
        _session(folder / GRAPH, unsigned=_overflows(_session(folder / PROBE))),
    )


def _overflows(probe: Any) -> bool:
    """Whether sums of products with signed bytes go wrong here, as on x86 without VNNI."""
    [averages] = probe.run(None, {"tokens": np.ones((1, 16, probe.get_inputs()[0].shape[2]), "f4")})
    return not np.allclose(averages, 1, atol=1e-3)


def _session(graph: Path, *, unsigned: bool = False) -> Any:
    """Load a graph. Unsigned weights give the same results as signed ones, but more slowly."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # One thread each: requests already run side by side.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", str(int(unsigned)))
    # The fused operator takes a quarter of the encoder's time, and the plain one next to none.
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
