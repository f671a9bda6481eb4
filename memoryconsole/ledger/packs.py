"""Packs: ZIP files that hold many of the ledger's entries, byte for byte, and never change."""

import hashlib
import io
import re
import zipfile
from functools import cache, lru_cache

from django.core.files.base import ContentFile
from django.core.files.storage import storages

from memoryconsole.ledger.storage import LedgerFault

FOLDER = "packs"
NAME = re.compile(r"\d{8}T\d{12}Z-\d{8}T\d{12}Z-[0-9a-f]{64}\.zip")


def listed() -> list[str]:
    return sorted(filter(NAME.fullmatch, storages["ledger"].listdir(FOLDER)[1]))


def names() -> set[str]:
    """Return the names of the entries in all packs."""
    return {name for pack in listed() for name in names_in(pack).split()}


@cache
def names_in(pack: str) -> str:
    """Return its entries' names, a line each. Cached, as one text, which takes less memory."""
    with _open(pack) as archive:
        return "\n".join(archive.namelist())


def find(name: str) -> str | None:
    """Return a pack that holds the entry."""
    for pack in listed():
        first, last, _checksum = pack.split("-")
        if first <= _stamp_of(name) <= last and name in names_in(pack):
            return pack
    return None


def load(pack: str) -> dict[str, bytes]:
    """Read a pack from the storage, check it, and return its entries by name."""
    with _open(pack) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


# A replay reads entries in order, and so asks for the same pack many times running.
load_cached = lru_cache(maxsize=1)(load)


def write(entries: dict[str, bytes]) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in entries.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    checksum = hashlib.sha256(packed.getvalue()).hexdigest()
    pack = f"{_stamp_of(min(entries))}-{_stamp_of(max(entries))}-{checksum}.zip"
    storages["ledger"].save(f"{FOLDER}/{pack}", ContentFile(packed.getvalue()))


def _open(pack: str) -> zipfile.ZipFile:
    with storages["ledger"].open(f"{FOLDER}/{pack}") as file:
        data = file.read()
    if not pack.endswith(f"-{hashlib.sha256(data).hexdigest()}.zip"):
        raise LedgerFault(
            f"The ledger's file {FOLDER}/{pack} is damaged. Put back a good copy.",
            cause="is damaged",
        )
    return zipfile.ZipFile(io.BytesIO(data))


def _stamp_of(name: str) -> str:
    return name.partition("-")[0]
