"""An ONNX sentence embedder in a folder, run in this process."""

import hashlib
import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from memoryconsole.search.embedders.base import Choice, Embedder, Rows, Unavailable, Unfit

MOST_TOKENS = 512
# A run of more tokens than this outgrows the processor's cache, and is slower for each text.
RUN_TOKENS = 384
POOLED_OUTPUT = "sentence_embedding"
# As sentence-transformers writes them in 1_Pooling/config.json.
POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "cls", "cls_token": "cls"}
POOLINGS |= {"lasttoken": "last"}


class Model:
    def __init__(self, file: Path, tokenizer: Path, most_tokens: int, pooling: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(most_tokens)
        options = onnxruntime.SessionOptions()
        # One thread each: requests already run side by side.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        self.inputs = [each.name for each in self.session.get_inputs()]
        outputs = [each.name for each in self.session.get_outputs()]
        self.output = POOLED_OUTPUT if POOLED_OUTPUT in outputs else outputs[0]
        self.pooling = pooling

    def embed(self, texts: Sequence[str]) -> Rows:
        encoded = [self.tokenizer.encode(text).ids or [0] for text in texts]
        vectors: dict[int, Rows] = {}
        for run in _runs(encoded):
            vectors.update(zip(run, self._run([encoded[at] for at in run]), strict=True))
        return np.array([vectors[at] for at in range(len(texts))], np.float32)

    def _run(self, encoded: list[list[int]]) -> list[Rows]:
        ids, mask, types = np.zeros((3, len(encoded), len(encoded[-1])), np.int64)
        for at, tokens in enumerate(encoded):
            ids[at, : len(tokens)], mask[at, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
        if "position_ids" in self.inputs:
            given["position_ids"] = mask.cumsum(axis=1) - 1
        if unknown := set(self.inputs) - set(given):
            raise Unfit(f"The ONNX model wants inputs that a text does not have: {min(unknown)}.")
        [output] = self.session.run([self.output], {name: given[name] for name in self.inputs})
        if output.ndim == 2:  # the model has pooled them itself
            return list(output)
        return [self._pool(row[: len(tokens)]) for row, tokens in zip(output, encoded, strict=True)]

    def _pool(self, tokens: Rows) -> Rows:
        if self.pooling == "mean":
            tokens = tokens.sum(axis=0, keepdims=True, dtype=np.float32)
        pooled: Rows = tokens[-1 if self.pooling == "last" else 0]
        return pooled


def _runs(encoded: Sequence[list[int]]) -> Iterator[list[int]]:
    """Group the texts' indexes into runs, shortest first, so that little of a run is padding."""
    run: list[int] = []
    for at in sorted(range(len(encoded)), key=lambda at: len(encoded[at])):
        if run and (len(run) + 1) * len(encoded[at]) > RUN_TOKENS:
            yield run
            run = []
        run.append(at)
    yield run


class Folder(Embedder):
    """A model named by its files' contents, so that it can be moved without re-embedding."""

    def __init__(self, choice: Choice, path: Path) -> None:
        super().__init__(choice, path.name)
        self.path = path
        self._name = ""
        self._model: Model | None = None
        self._loading = threading.Lock()

    @property
    def name(self) -> str:
        if not self._name:
            try:
                self._name = self._identify()
            except (Unavailable, OSError):
                return ""
        return self._name

    def is_fetched(self) -> bool:
        return bool(self._model_files()) and (self.path / "tokenizer.json").is_file()

    def fetch(self) -> None:
        self._require_files()

    def embed(self, texts: Sequence[str], *, query: bool, seconds: float | None) -> Rows:
        with self._loading:
            self._model = model = self._model or self._load()
        return model.embed(texts)

    def _require_files(self) -> None:
        if not self.is_fetched():
            raise Unavailable(
                "The embedder's folder needs tokenizer.json, and model.onnx, onnx/model.onnx or "
                "just one .onnx file."
            )

    def _load(self) -> Model:
        self._require_files()
        name = self._identify()
        if self._name not in ("", name):
            raise Unavailable("The embedder's files have changed. Restart to use the new ones.")
        self._name = name
        return Model(
            self._model_files()[0], self.path / "tokenizer.json", self._tokens(), self._pooling()
        )

    def _identify(self) -> str:
        self._require_files()
        digests = []
        for path in (*self._model_files(), self.path / "tokenizer.json"):
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return self.identity("folder", digests, self._tokens(), self._pooling())

    def _model_files(self) -> list[Path]:
        """Return the model's file, and then any weights that lie beside it."""
        for pattern in ("onnx/model.onnx", "model.onnx", "*.onnx", "onnx/*.onnx"):
            if len(found := list(self.path.glob(pattern))) == 1:
                beside = found[0].parent.iterdir()
                return sorted(each for each in beside if each.name.startswith(found[0].name))
        return []

    def _config(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.path / name).read_bytes()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError):
            raise Unfit(f"{name} in the embedder's folder is not a JSON object.") from None

    def _tokens(self) -> int:
        stated = self._config("tokenizer_config.json").get("model_max_length")
        return min(int(stated or MOST_TOKENS), MOST_TOKENS)

    def _pooling(self) -> str:
        if self.choice.pooling:
            return self.choice.pooling
        config = self._config("1_Pooling/config.json")
        flagged = (key for key, on in config.items() if on and key.startswith("pooling_mode_"))
        mode = config.get("pooling_mode") or "+".join(key.split("_", 2)[2] for key in flagged)
        if pooling := POOLINGS.get(str(mode or "mean")):
            return pooling
        raise Unfit(f"The model pools by {mode}. Only mean, cls and last are supported.")
