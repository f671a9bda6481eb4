"""Rows as NumPy columns. Making a Python object of each value would cost more than the query."""

import uuid

import numpy as np

from memoryconsole.search.rows import Array

TIMESTAMP = 1184
# By the oid of the type, as PostgreSQL sends it.
TYPES = {20: ">i8", 21: ">i2", 23: ">i4", 701: ">f8", TIMESTAMP: ">i8", 2950: "V16"}
POSTGRES_EPOCH = 946_684_800
NO_IDS = np.zeros(0, "V16")


def array(sent: bytes) -> Array:
    """Decode an array in PostgreSQL's binary form. Times come out in epoch seconds."""
    oid = int.from_bytes(sent[8:12])
    values: Array = np.frombuffer(sent, [("size", ">i4"), ("at", TYPES[oid])], offset=20)["at"]
    if oid == TIMESTAMP:
        return values / 1e6 + POSTGRES_EPOCH
    return values.astype(values.dtype.newbyteorder("="))


def keys(ids: Array) -> Array:
    """Return the random half of each id, which sorts far faster and is as good as unique."""
    return ids.view(np.uint64)[1::2]


def uuids(ids: Array) -> list[uuid.UUID]:
    return [uuid.UUID(bytes=each) for each in ids.tolist()]


class Lookup:
    """Finds where ids stand in a column of ids."""

    def __init__(self, ids: Array) -> None:
        self.order = np.argsort(keys(ids))
        self.sorted = keys(ids)[self.order]

    def __call__(self, ids: Array) -> tuple[Array, Array]:
        """Return which of the ids are there, and where those are."""
        wanted = keys(ids)
        at = np.searchsorted(self.sorted, wanted).clip(max=len(self.sorted) - 1)
        there = self.sorted[at] == wanted
        return there, self.order[at[there]]
