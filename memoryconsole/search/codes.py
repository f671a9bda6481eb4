"""Smaller forms of a vector.

A code has one byte a dimension, and PostgreSQL hands it over four times faster than the vector.
Cosines between codes are within about 0.002 of the true ones. Signs have one bit a dimension.
"""

from typing import Any

import numpy as np
from django.db import models

from memoryconsole.search.rows import Array


def encode(vector: Any) -> bytes:
    values = np.asarray(vector.to_numpy() if hasattr(vector, "to_numpy") else vector, np.float32)
    return bytes(np.rint(values * (127 / np.abs(values).max())).astype(np.int8))


def decode(joined: bytes, count: int) -> Array:
    """Turn that many codes, joined end to end, into vectors of length 1."""
    vectors = np.frombuffer(joined, np.int8).reshape(count, -1).astype(np.float32)
    vectors *= (np.einsum("ij,ij->i", vectors, vectors) ** -0.5)[:, None]
    return vectors


class CodeField(models.BinaryField):
    """Fills itself in from the row's `vector`."""

    def pre_save(self, model_instance: Any, add: bool) -> bytes:
        return encode(model_instance.vector)


class BitsField(models.Field):
    def db_type(self, connection: Any) -> str:
        return "varbit"


def signs_field() -> models.GeneratedField:
    """Return a column of signs. It fits an index, so a large scope is scanned without its table."""
    signs = models.Func("vector", function="binary_quantize", output_field=BitsField())
    return models.GeneratedField(expression=signs, output_field=BitsField(), db_persist=True)


def signs(vector: Array) -> str:
    return ((vector > 0) + ord("0")).astype(np.uint8).tobytes().decode()
