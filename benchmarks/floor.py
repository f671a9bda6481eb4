"""The least that any system must do: run the model, and scan or insert vectors.

Neither the product's search code nor its encoder is used, so that tuning cannot move the floor.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import psycopg
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from huggingface_hub import snapshot_download
from pgvector import HalfVector
from pgvector.psycopg import register_vector

from memoryconsole.server.embedded.home import Home

MODEL, GRAPH = "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"
DIMENSIONS = 384
BATCH = 16


def model_folder() -> Path:
    """It is downloaded once, beside the product's own models."""
    folder = Home.from_environment().cache / "models" / MODEL.replace("/", "--")
    if not (folder / GRAPH).exists():
        snapshot_download(MODEL, local_dir=folder, allow_patterns=["*.json", GRAPH])
    return folder


@cache
def _model() -> TextEmbedding:
    name, folder = f"floor/{MODEL}", str(model_folder())
    TextEmbedding.add_custom_model(
        name,
        pooling=PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=MODEL),
        dim=DIMENSIONS,
        model_file=GRAPH,
    )
    return TextEmbedding(
        name, cache_dir=folder, specific_model_path=folder, local_files_only=True, threads=1
    )


def embed(texts: Sequence[str]) -> np.ndarray:
    """The fp32 file on one thread. Like lengths go together, since a batch is padded."""
    order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    vectors[order] = list(_model().embed([texts[at] for at in order], batch_size=BATCH))
    return vectors


class Floor:
    """A table that holds nothing but one scope's vectors, with no index, filter or policy."""

    def __init__(self, address: str, rows: int) -> None:
        self.sql = psycopg.connect(address, autocommit=True)
        self.sql.execute("CREATE EXTENSION IF NOT EXISTS vector")
        register_vector(self.sql)
        self.sql.execute(
            f"""CREATE TABLE item (id serial PRIMARY KEY, content text,
                                   vector halfvec({DIMENSIONS}) STORAGE PLAIN)"""
        )
        vectors = np.random.default_rng(0).normal(0, DIMENSIONS**-0.5, (rows, DIMENSIONS))
        with self.sql.cursor().copy("COPY item (vector) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(["halfvec"])
            for vector in vectors:
                copy.write_row([HalfVector(vector)])
        self.sql.execute("VACUUM ANALYZE item")

    def search(self, query: str) -> list:
        scan = "SELECT id FROM item ORDER BY vector <#> %b LIMIT 10"
        return self.sql.execute(scan, [HalfVector(embed([query])[0])]).fetchall()

    def write(self, text: str) -> None:
        insert = "INSERT INTO item (content, vector) VALUES (%s, %b)"
        self.sql.execute(insert, [text, HalfVector(embed([text])[0])])
