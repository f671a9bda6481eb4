"""The format of a tenant's file: what it refuses, and what later versions must still open."""

import json
import uuid
import zipfile
from pathlib import Path

import pytest

from memoryconsole.catalogue.registry import tables
from memoryconsole.maintenance.moving import contents
from memoryconsole.maintenance.moving.file import FORMAT
from memoryconsole.memories import seals
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Revision
from memoryconsole.tenants import erased_ids, tokens
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Scope, Tenant
from tests.maintenance.commands import refusal, run
from tests.maintenance.moving import copy_of, read, rewritten
from tests.support import as_owner

# Every column that a file in this format may hold, with "?" after the type of one that came later
# than its table. Once a release has written the format, this is only ever added to.
RECORD = Path(__file__).with_name(f"tenant_format_{FORMAT}.json")
RECORDED = json.loads(RECORD.read_text())


@pytest.fixture
def file(host, tmp_path, started):
    host.remember("Keeps bees")
    run("export_tenant", "acme", tmp_path / "acme.zip")
    return tmp_path / "acme.zip"


def test_every_file_in_this_format_still_fits_the_schema():
    misfits = set()
    for name, columns in RECORDED.items():
        oldest = {column: type for column, type in columns.items() if not type.endswith("?")}
        newest = {column: type.rstrip("?") for column, type in columns.items()}
        misfits |= {
            contents.incompatibility(name, oldest),
            contents.incompatibility(name, newest),
        } - {""}
    assert not misfits, (
        f"An earlier export {'; '.join(misfits)}. Give a new column a default. For any other "
        "change, raise FORMAT in moving/file.py and translate the older rows as they are read."
    )


def test_every_column_that_is_exported_is_on_record():
    """So that the test above protects it too."""
    additions = []
    for table in contents.carried():
        columns, known = contents.columns(table), RECORDED.get(table.name)
        if known is None:
            additions.append(f'"{table.name}": {json.dumps(columns)}')
        elif later := {name: f"{type}?" for name, type in columns.items() if name not in known}:
            additions.append(f"to {table.name}, {json.dumps(later)[1:-1]}")
    assert not additions, (
        f"A tenant's export now holds more. Add this to {RECORD.name}, or leave it out of exports "
        "in moving/contents.py and docs/backups.md:\n" + "\n".join(additions)
    )


def test_every_table_and_secret_is_carried_or_left_behind_on_purpose():
    carried = contents.carried()
    left = {table.model.__name__ for table in tables.values() if table not in carried}
    assert left == {
        *(model.__name__ for model in contents.TABLES_LEFT_OUT),
        *["Session", "EmailAddress", "EmailConfirmation", "Authenticator", "Attempts"],
        *["Applied", "Fingerprint", "Host", "Scrub", "Sealed"],
        *["Migration", "ContentType", "Permission", "Group", "Group_permissions"],
    }, "A table with no tenant is in no export. If that is right, name it here."
    secrets = {(t.name, name) for t in carried for name in t.secret & contents.columns(t).keys()}
    digested = ("tenants_fence", "memories_rule", "signin_identity")
    searches = {("privacy_erasure", "names"), ("privacy_export", "searched_for")}
    assert secrets == {(name, "digest") for name in digested} | searches, (
        "Name a credential in COLUMNS_LEFT_OUT, and anything that must be carried here."
    )
    for table in carried:
        for name, field in contents.fields(table).items():
            if target := field.related_model:
                where = f"{table.name}.{name}"
                assert tables[target._meta.db_table] in carried, f"Export what {where} refers to."
                assert contents.columns(table)[name] == "uuid", f"Make {where} refer to a UUID."


def test_digests_are_made_as_they_were_for_the_first_files(db):
    """Their text is gone, so a file's digests can never be made again in another way."""
    id, key = uuid.UUID("00112233-4455-4677-8899-aabbccddeeff"), "ab" * 32
    Tenant.objects.create(id=id, slug="first", key_offset=tokens.offset(id, key))
    with tenant_scope(id):
        text = tombstones.text_digest("Keeps bees.")
        made = [
            erased_ids.digest("mira"),
            tombstones.rule_digest(text),
            tombstones.for_thread(Scope(id=id), id, "t", False).digest,
            seals.make(Revision(memory_id=id, number=1, content="Bees"), Scope(name="tenant")),
        ]
    assert [each[:8] for each in made] == ["d33bc746", "bcbe496e", "c70206e2", "e5c2d4b5"]


def test_a_file_from_before_a_column_or_a_table_was_added(file):
    def older(manifest, rows):
        for table, column in (("memories_memory", "importance"), ("tenants_subject", "name")):
            del manifest["tables"][table]["columns"][column], rows[table][0][column]
        del manifest["tables"]["tenants_hold"], rows["tenants_hold"]

    [memory] = copy_of(rewritten(file, older)).list()
    assert (memory["content"], memory["importance"]) == ("Keeps bees", 0.5)


def test_other_software_reads_plain_values(file):
    manifest, rows = read(file)
    assert (manifest["format"], manifest["slug"]) == (1, "acme")
    assert {name: each["rows"] for name, each in manifest["tables"].items()} == {
        name: len(found) for name, found in rows.items()
    }
    [embedding], [revision] = rows["memories_embedding"], rows["memories_revision"]
    assert (len(embedding["vector"]), revision["metadata"]) == (384, {})
    assert revision["created_at"].endswith("+00:00")


def test_the_documented_example_reads_the_file(file, monkeypatch, capsys):
    page = Path(__file__).parents[2] / "docs" / "formats.md"
    monkeypatch.setattr("sys.argv", ["example", str(file)])
    exec(page.read_text().split("```python")[1].split("```")[0], {})
    assert capsys.readouterr().out == "Keeps bees\n"


def column(table, name, type, value=None):
    def change(manifest, rows):
        columns = manifest["tables"][table]["columns"]
        columns.update({name: type}) if type else columns.pop(name)
        for row in rows[table]:
            row.update({name: value}) if type else row.pop(name)

    return change


def new_table(manifest, rows):
    manifest["tables"]["memories_dream"], rows["memories_dream"] = {"columns": {}}, [{}]


def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(tenant, file):
    theirs = as_owner("SELECT id::text FROM tenants_scope")[0][0]
    refused = {
        "is from a newer": lambda manifest, rows: manifest.update(format=FORMAT + 1),
        "names no known format": lambda manifest, rows: manifest.update(format="1"),
        "is not a tenant's export": lambda manifest, rows: manifest.pop("type"),
        "in its manifest, digest_key": lambda manifest, rows: manifest.update(digest_key="x"),
        "in its manifest, tables": lambda manifest, rows: manifest["tables"].update(x=3),
        "tenants_hold.jsonl is missing": lambda manifest, rows: rows.pop("tenants_hold"),
        "has the table memories_dream": new_table,
        "has the column memories_memory.mood": column("memories_memory", "mood", "text"),
        "column tenants_agent.tenant_id": column("tenants_agent", "tenant_id", "uuid", theirs),
        "has the column tenants_key.digest": column("tenants_key", "digest", "text", "x"),
        "holds memories_memory.trust as text": column("memories_memory", "trust", "text"),
        "lacks the column memories_memory.kind": column("memories_memory", "kind", None),
        "line 1 of memories_term.jsonl": lambda manifest, rows: rows["memories_term"].insert(0, 1),
        "memories_memory is refused": column("memories_memory", "trust", "integer", "high"),
        "memories_revision is refused": column("memories_revision", "content", "text", "\0"),
        "tenants_subject is refused": column("tenants_subject", "name", "text", "\ud800"),
        "tenants_scope is refused": lambda m, rows: rows["tenants_scope"].extend(
            rows["tenants_scope"]
        ),
        "do not fit together": lambda manifest, rows: rows["tenants_scope"].clear(),
        "it holds no tenant": lambda manifest, rows: rows["tenants_tenant"].clear(),
    }
    for cause, change in refused.items():
        assert cause in refusal("import_tenant", rewritten(file, change), "--slug", "copy")

    edited = rewritten(file, column("memories_revision", "content", "text", "x"), checksums=False)
    assert "does not match its checksum" in refusal("import_tenant", edited)
    data, other = file.read_bytes(), file.with_name("other")
    middle = zipfile.ZipFile(file).getinfo("memories_embedding.jsonl").header_offset + 200
    for cause, written in (
        ("cut short", data[:-100]),
        ("damaged", data[:middle] + bytes(8) + data[middle + 8 :]),
        ("use `restore`", b"PGDMP"),
    ):
        other.write_bytes(written)
        assert cause in refusal("import_tenant", other)
    for cause, member in (("at its top", "acme/manifest.json"), ("line 2", "manifest.json")):
        with zipfile.ZipFile(other, "w") as archive:
            archive.writestr(member, '{"format": 1,\nx}')
        assert cause in refusal("import_tenant", other)
    assert "There is no file" in refusal("import_tenant", file.with_name("missing"))
    assert "'acme' is taken" in refusal("import_tenant", file)
    assert "will not do" in refusal("import_tenant", file, "--slug", "two words")
    assert "will not do" in refusal("import_tenant", file, "--slug", "")
    assert (Tenant.objects.count(), as_owner("SELECT count(*) FROM tenants_key")) == (1, [(1,)])
