import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryconsole.imports import checks, files
from memoryconsole.imports.entries import Options
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid, TooLarge
from tests.imports.steps import read, send, taken, zipped
from tests.support import as_owner, run_jobs

NAMES = """content subject date metadata scope path key kind id memory results user_id categories
    namespace value label blocks name observations relationType from to mapping message
    conversations_memory project_memories memory_files"""
TEXT = st.text(st.sampled_from('a1 \n-[]{}"/:\0\ud800é'), max_size=8)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | TEXT | st.just("Sings"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
SHAPES = [
    {"content": "Sings"},
    {"id": "1", "memory": "Sings", "hash": "h"},
    {"namespace": ["mira"], "key": "k", "value": {"a": 1}},
    {"label": "human", "value": "Sings"},
    {"name": "Mira", "observations": ["Sings"]},
    {"conversations_memory": "Sings."},
    {"mapping": {"a": {"message": {"recipient": "bio", "content": {"parts": ["Sings"]}}}}},
]


def never_read():
    raise AssertionError("It was opened.")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("m.txt", b" \n", "nothing in it"),
        ("m.json", b'[{"content": "Sings"},\n{"content": }]', "line 2, column 13"),
        ("m.json", b'[{"content": "Sings"},', "ends too soon"),
        ("m.json", b'[{"a":' * 5000, "nested too deeply"),
        ("m.json", b'[{"hobby": "bees"}]', "No column is known"),
        ("m.csv", b"mira,Sings\ntom,Hums", "No column is known"),
        ("m.pdf", b"%PDF-1.7 x", "document or a web page"),
        ("m.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d\x8f", "not a text file"),
        ("m.xlsx", zipped({"[Content_Types].xml": ""}), "Save it as CSV"),
        ("m.zip", zipped({"m.txt": "Sings" * 99})[:60], "damaged"),
        ("m.zip", zipped({"a.csv": "", "b.csv": ""}), "one at a time"),
        ("m.zip", zipped({"in.zip": zipped({"m.txt": "Sings"})}), "not a text file"),
        ("m.zip", zipped({"m.txt": "Sings"}, zipfile.ZIP_BZIP2), "Unpack it first"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(name, data, cause):
    with pytest.raises(Invalid, match=cause):
        read(data, name=name)


def test_sizes_are_checked_before_anything_is_read():
    head = lambda: io.BytesIO(b'[{"mapping": {}}]')  # noqa: E731
    half = limits.IMPORT_BYTES // 2 + 1
    for given_files, cause in [
        ([files.File("conversations.json", limits.IMPORT_CONVERSATION_BYTES + 1, head)], "2048 MB"),
        ([files.File(name, half, never_read) for name in ("a.md", "b.md")], "32 MB"),
    ]:
        with pytest.raises(TooLarge, match=cause):
            checks.read(given_files, Options(subject="mira"))


def test_an_archive_that_unpacks_to_too_much_is_refused_even_if_it_lies():
    bomb = zipped({"m.txt": b"a" * (limits.IMPORT_BYTES + 1)})
    with pytest.raises(TooLarge, match="32 MB"):
        read(bomb)
    size = (limits.IMPORT_BYTES + 1).to_bytes(4, "little")
    with pytest.raises(Invalid, match="damaged"):
        read(bomb.replace(size, (5).to_bytes(4, "little")))
    many = {f"{n}.png": "" for n in range(limits.IMPORT_ARCHIVE_ENTRIES + 1)}
    with pytest.raises(TooLarge, match="20,000 files"):
        read(zipped(many, zipfile.ZIP_STORED))


def test_too_many_rows_or_characters_are_refused():
    for header, row in [("", "Sings."), ("content,date\n", "Sings,"), ("", '{"content": "Sings"}')]:
        with pytest.raises(TooLarge, match="20,000 rows"):
            read(header + f"{row}\n" * (limits.IMPORT_ROWS + 1))
    with pytest.raises(TooLarge, match="4,000,000 characters"):
        read([{"content": "a" * 10_000}] * 401)


def test_a_shape_that_would_take_minutes_to_read_is_refused():
    for name, data, cause in [
        ("m.csv", "content,date\n" + "\n" * 200_000 + "Sings,", "100,000 lines"),
        ("MEMORY.md", "- a\n" * 200_000, "100,000 lines"),
        ("m.json", '[{"content": "a"}]' + "[]" * 2_000_000, "objects and arrays"),
        ("m.json", {"results": [{}] * 30_000}, "20,000 rows"),
        ("m.json", {"name": "a" * 1_000_000, "observations": ["b"] * 10_000}, "characters"),
        ("m.json", [{"content": "a" * 10_000, "status": "deleted"}] * 401, "characters"),
    ]:
        with pytest.raises((Invalid, TooLarge), match=cause):
            read(data, name=name)
    assert taken(read("content,date\nSings,\n" + ",\n" * 1_000_000)) == ["Sings"]


def test_a_link_in_a_folder_is_not_followed(tmp_path):
    (tmp_path / "private.md").write_text("Not a memory")
    (folder := tmp_path / "memory").mkdir()
    (folder / "MEMORY.md").write_text("- Sings")
    (folder / "link.md").symlink_to(tmp_path / "private.md")
    assert taken(checks.read(files.on_disk(folder), Options(subject="mira"))) == ["Sings"]


def test_the_page_refuses_what_is_over_a_limit_and_keeps_nothing(mira):
    rows = "Sings.\n" * (limits.PERSON_IMPORT_ROWS + 1)
    declared = {"CONTENT_LENGTH": str(2 * limits.IMPORT_ARCHIVE_BYTES)}
    for response, status, cause in [
        (send(mira, rows), 400, "at most 2,000 rows"),
        (send(mira, "a" * (limits.BODY_BYTES + 1)), 413, "too much to paste"),
        (mira.post("/me/imports", {"text": "Sings"}, **declared), 413, "1,024 MB"),
        (send(mira, file=[io.BytesIO(b"a") for _ in range(101)]), 413, "100 files"),
        (send(mira, " "), 400, "Either paste"),
        (send(mira, "Si\0ngs"), 400, "Null characters"),
    ]:
        assert (response.status_code, cause in response.text) == (status, True), cause
    assert as_owner("SELECT id FROM transfer_import") == []


@settings(max_examples=25)
@given(
    st.sampled_from(SHAPES), st.lists(st.tuples(st.sampled_from(NAMES.split()), VALUES), max_size=8)
)
def test_no_value_in_any_field_is_a_server_error(admin, shape, changes):
    records = [shape, *(shape | {name: value} for name, value in changes)]
    response = send(admin, json.dumps(records), name="m.json", subject="mira")
    assert response.status_code in (302, 400)
    run_jobs()
    if response.status_code == 302:
        assert "Not imported yet" in admin.page(response["Location"])
