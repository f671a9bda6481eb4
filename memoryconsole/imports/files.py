"""Finds the files that hold memories, in an upload, a ZIP or a folder. No other is opened."""

import io
import os
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from django.utils.translation import gettext as _

from memoryconsole.lib import decoding, limits, tabular
from memoryconsole.lib.errors import Invalid, TooLarge

MIB = 1024 * 1024
DATA = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".af"}
# Python's reader for the others would unpack a bomb whole.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# Of an archive's list of contents, which is read into memory before it can be counted.
LISTING_BYTES = 400 * limits.IMPORT_ARCHIVE_ENTRIES
PASTED = "pasted"
CONVERSATIONS = "conversations*.json"


@dataclass(frozen=True)
class File:
    name: str
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def of(cls, name: str, data: bytes) -> "File":
        return cls(name, len(data), partial(io.BytesIO, data))

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def folded(self) -> PurePosixPath:
        return PurePosixPath(str(self.path).casefold())

    def text(self, encoding: str) -> str:
        data = b"".join(self._chunks())
        with self._named():
            return decoding.decode(data, encoding)

    def items(self, encoding: str) -> Iterator[object]:
        """Yield the items of a JSON array, holding only one in memory at a time."""
        with self._named():
            yield from tabular.json_items(decoding.decode_chunks(self._chunks(), encoding))

    def _chunks(self) -> Iterator[bytes]:
        try:
            stream, left = self.open(), self.size
            while left and (chunk := stream.read(min(left, MIB))):
                left -= len(chunk)
                yield chunk
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError):
            raise Invalid(_("The ZIP is damaged. Download it again.")) from None

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except Invalid as problem:
            name = tabular.storable(self.name[-limits.NAME_CHARS :])
            raise Invalid(f"{name}: {problem.detail}", field=problem.field) from None


def name_of(files: Sequence[File]) -> str:
    """Return what to call an upload: its files' names, or their folder's."""
    names = (each.path.parts[0] for each in files if each.path.parts and each.name != PASTED)
    return ", ".join(dict.fromkeys(names))


def on_disk(path: Path) -> list[File]:
    """List a file, or a folder's files. Links in a folder are skipped: they lead anywhere."""
    paths = _walk(path) if path.is_dir() else iter([path])
    found = list(islice(paths, limits.IMPORT_ARCHIVE_ENTRIES + 1))
    _check_entries(len(found))
    return [
        File(str(each.relative_to(path.parent)), each.stat().st_size, partial(_read, each))
        for each in sorted(found)
    ]


def _walk(folder: Path) -> Iterator[Path]:
    for parent, _folders, names in os.walk(folder):
        paths = (Path(parent, name) for name in names)
        yield from (each for each in paths if each.is_file() and not each.is_symlink())


def _read(path: Path) -> IO[bytes]:
    return path.open("rb")


def unpacked(files: Sequence[File]) -> list[File]:
    """Replace a ZIP, or the several of one export, with the members. Drop what macOS adds."""
    files = _without_litter(files)
    if len(files) > 1 and any(each.folded.suffix not in (".zip", ".json") for each in files):
        return list(files)
    found: list[File] = []
    for file in files:
        stream = file.open()
        zipped = stream.read(4) in (b"PK\3\4", b"PK\5\6")
        found += _members(stream, file.size) if zipped else [file]
        _check_entries(len(found))
    return _without_litter(found)


def _without_litter(files: Sequence[File]) -> list[File]:
    return [f for f in files if not f.path.name.startswith("._") and f.path.name != ".DS_Store"]


def _members(stream: IO[bytes], size: int) -> list[File]:
    stream.seek(max(size - 2**17, 0))
    tail = stream.read()
    # The end record gives the listing's size, and so does the longer one for large archives.
    for mark, layout in ((b"PK\6\6", "<40xQ"), (b"PK\5\6", "<12xI")):
        at = tail.rfind(mark)
        whole = 0 <= at <= len(tail) - struct.calcsize(layout)
        if whole and LISTING_BYTES < struct.unpack_from(layout, tail, at)[0] != 2**32 - 1:
            _check_entries(limits.IMPORT_ARCHIVE_ENTRIES + 1)
    try:
        archive = zipfile.ZipFile(stream)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        raise Invalid(_("The ZIP is damaged. Download it again.")) from None
    _check_entries(len(archive.filelist))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise Invalid(_("This is a spreadsheet or a document. Save it as CSV or as plain text."))
    members = (each for each in archive.filelist if each.filename and not each.is_dir())
    return [File(each.filename, each.file_size, partial(_open, archive, each)) for each in members]


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1 or member.compress_type not in METHODS:
        raise Invalid(_("The ZIP has a password, or is packed in an unusual way. Unpack it first."))
    return archive.open(member)


def _check_entries(count: int) -> None:
    if count > limits.IMPORT_ARCHIVE_ENTRIES:
        limit = f"{limits.IMPORT_ARCHIVE_ENTRIES:,}"
        raise TooLarge(_("A ZIP or a folder has at most %s files.") % limit)


def holding_memories(files: Sequence[File]) -> list[File]:
    """Choose the files to read: those of the first kind that is there."""
    indexed = {f.folded.parent for f in files if f.folded.name == "memory.md"}
    markdown = [f for f in files if f.folded.suffix == ".md"]
    data = [f for f in files if f.folded.suffix in DATA | {".txt"}]
    kinds = [
        list(files) if len(files) == 1 else [],
        [f for f in files if f.folded.match("memories.json") or f.folded.match("memories/*.json")],
        [f for f in files if f.folded.match(CONVERSATIONS)],
        [f for f in markdown if indexed.intersection(f.folded.parents)],
        data if len(data) == 1 else [],
        [] if data else markdown,
    ]
    if not (chosen := next(filter(None, kinds), None)):
        several = _("There are several files that could hold memories. Import them one at a time.")
        raise Invalid(several if data else _("No file here holds memories in a known format."))
    return sorted(chosen, key=lambda each: each.name)


def check_bytes(files: Sequence[File], most: int) -> None:
    if sum(each.size for each in files) > most:
        raise TooLarge(
            _("An import reads at most %d MB. Split the file, or paste a list of the memories.")
            % (most // MIB)
        )


def naming_projects(files: Sequence[File]) -> list[File]:
    """Return Claude's project files, or none if they are too large. They only give names."""
    found = [f for f in files if f.folded.match("projects.json") or f.folded.match("projects/*")]
    return found if sum(each.size for each in found) <= limits.IMPORT_BYTES else []
