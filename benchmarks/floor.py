"""The least that any system must do: run the model, and scan or insert vectors.

Of the product's code, only the encoder is used here, so that tuning search cannot move the floor.
"""

from collections.abc import Sequence

import numpy as np
import psycopg
from pgvector import HalfVector
from pgvector.psycopg import register_vector

from memoryconsole.text import encoder

DIMENSIONS = 384


def embed(texts: Sequence[str]) -> np.ndarray:
    """The built-in encoder, on one thread. Call `installation.use_home` first."""
    return np.array([encoder.encode(text).vector for text in texts], np.float32)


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
