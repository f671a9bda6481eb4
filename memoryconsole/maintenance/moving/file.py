"""A tenant's file: a ZIP of JSON Lines, one for each table, and a manifest. See docs/formats.md."""

import hashlib
import json
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TypedDict, cast

from django.core.management import CommandError
from rest_framework import serializers

from memoryconsole.api import problems
from memoryconsole.maintenance.moving import contents

TYPE = "memoryconsole.tenant"
# Raise it for a change that `contents.incompatibility` would refuse. Keep the older readers.
FORMAT = 1
MANIFEST = "manifest.json"
# Of the manifest, and of any row.
LINE_BYTES = 128 * 1024 * 1024
CHUNK_BYTES = 1024 * 1024
HEX_KEY = r"\A[0-9a-f]{64}\Z"

Row = dict[str, Any]


class Listed(TypedDict):
    rows: int
    sha256: str
    columns: dict[str, str]


class Manifest(TypedDict):
    type: str
    format: int
    version: str
    exported_at: datetime
    tenant_id: uuid.UUID
    slug: str
    digest_key: str
    audit_keys: list[str]
    embedding_hosts: list[str]
    # The entries since then whose changes the rows already show. All earlier ones' do.
    ledger_since: datetime
    ledger_applied: list[str]
    tables: dict[str, Listed]


class _ListedShape(serializers.Serializer[Any]):
    rows = serializers.IntegerField()
    sha256 = serializers.CharField()
    columns = serializers.DictField(child=serializers.CharField())


class _ManifestShape(serializers.Serializer[Any]):
    version = serializers.CharField()
    exported_at = serializers.DateTimeField()
    tenant_id = serializers.UUIDField()
    slug = serializers.CharField()
    digest_key = serializers.RegexField(HEX_KEY)
    audit_keys = serializers.ListField(child=serializers.RegexField(HEX_KEY))
    embedding_hosts = serializers.ListField(child=serializers.CharField())
    ledger_since = serializers.DateTimeField()
    ledger_applied = serializers.ListField(child=serializers.CharField())
    tables = serializers.DictField(child=_ListedShape())


def _member(table: str) -> str:
    return f"{table}.jsonl"


def add_table(
    archive: zipfile.ZipFile, name: str, columns: dict[str, str], rows: Iterable[str]
) -> Listed:
    digest, count = hashlib.sha256(), 0
    with archive.open(_member(name), "w", force_zip64=True) as member:
        for row in rows:
            line = row.encode() + b"\n"
            member.write(line)
            digest.update(line)
            count += 1
    return {"rows": count, "sha256": digest.hexdigest(), "columns": columns}


def add_manifest(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    def plain(value: object) -> str:
        return value.isoformat() if isinstance(value, datetime) else str(value)

    archive.writestr(MANIFEST, json.dumps(manifest, default=plain, indent=2) + "\n")


@dataclass(frozen=True)
class TenantFile:
    path: Path
    archive: zipfile.ZipFile
    manifest: Manifest

    def damaged(self, how: str) -> CommandError:
        return CommandError(f"{self.path} is damaged: {how}. Nothing was imported.")

    def lines(self, table: str) -> Iterator[bytes]:
        if _member(table) not in self.archive.namelist():
            raise self.damaged(f"{_member(table)} is missing")
        with self.archive.open(_member(table)) as member:
            while line := member.readline(LINE_BYTES + 1):
                if len(line) > LINE_BYTES:
                    raise self.damaged(f"{_member(table)} has a line of over {LINE_BYTES} bytes")
                yield line

    def chunks(self, table: str) -> Iterator[list[Row]]:
        """Yield the table's rows, about a megabyte at a time."""
        listed = self.manifest["tables"].get(table)
        if listed is None:
            return
        chunk, size = [], 0
        for number, line in enumerate(self.lines(table), 1):
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict) or row.keys() != listed["columns"].keys():
                raise self.damaged(f"line {number} of {_member(table)} is not a row of that table")
            chunk.append(row)
            if (size := size + len(line)) >= CHUNK_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def check(self) -> None:
        for name, listed in self.manifest["tables"].items():
            if listed["rows"] and (reason := contents.incompatibility(name, listed["columns"])):
                raise CommandError(
                    f"{self.path} {reason}. It is from Memory Console {self.manifest['version']}. "
                    "If that is newer, upgrade."
                )
        for name, listed in self.manifest["tables"].items():
            digest, count = hashlib.sha256(), 0
            for line in self.lines(name):
                digest.update(line)
                count += 1
            if (count, digest.hexdigest()) != (listed["rows"], listed["sha256"]):
                raise self.damaged(f"{_member(name)} does not match its checksum and count")


def _manifest(path: Path, archive: zipfile.ZipFile) -> Manifest:
    if MANIFEST not in archive.namelist():
        raise CommandError(f"{path} is not a tenant's export: it has no {MANIFEST} at its top.")
    with archive.open(MANIFEST) as member:
        try:
            given = json.loads(member.read(LINE_BYTES))
        except (ValueError, RecursionError) as error:
            raise CommandError(f"{path} is damaged: {MANIFEST} is not JSON ({error}).") from None
    if not isinstance(given, dict) or given.get("type") != TYPE:
        raise CommandError(f"{path} is not a tenant's export: its {MANIFEST} has another type.")
    if (format := given.get("format")) != FORMAT:
        newer = isinstance(format, int) and format > FORMAT
        raise CommandError(
            f"{path} is from a newer Memory Console. Upgrade."
            if newer
            else f"{path} is damaged: its manifest names no known format."
        )
    try:
        return cast(Manifest, given | _ManifestShape().run_validation(given))
    except serializers.ValidationError as error:
        fault = problems.field_errors(error)[0]
        raise CommandError(
            f"{path} is damaged: in its manifest, {fault['field']}: {fault['detail']}"
        ) from None


@contextmanager
def opened(path: Path) -> Iterator[TenantFile]:
    """Open the file, and yield it once all of it has been checked."""
    if not path.is_file():
        raise CommandError(f"There is no file {path}.")
    with path.open("rb") as raw:
        if raw.read(2) != b"PK":
            raise CommandError(f"{path} is not a tenant's export. For a backup, use `restore`.")
        try:
            archive = zipfile.ZipFile(raw)
            file = TenantFile(path, archive, _manifest(path, archive))
            file.check()
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError) as error:
            raise CommandError(f"{path} is damaged or cut short: {error}.") from None
        except RuntimeError:
            raise CommandError(f"{path} is encrypted, or packed by an unknown method.") from None
        yield file
