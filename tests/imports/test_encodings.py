"""A file's text arrives as it was written, or the file is refused with the cause."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from memoryconsole.lib.errors import Invalid
from tests.evaluation.steps import PAGES, stored
from tests.imports.steps import bring, read, send, taken, zipped
from tests.support import as_owner

ARROW = "Commutes Ghent→Bruges by train."
RUSSIAN = "Живёт в Москве"
LEGACY = f"content\r\nSings\r\n{RUSSIAN}\r\n".encode("cp1251")


def contents(agent):
    return sorted(each["content"] for each in agent.list())


@pytest.mark.parametrize("text", [ARROW, "Paid 5€×2", "Likes ☕", "Zoë", "Wrote Ã© by mistake"])
def test_utf_8_is_read_as_it_is(text):
    assert taken(read(text.encode())) == [text]


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("chosen", ["", "windows-1252"])
def test_a_byte_order_mark_decides(codec, chosen):
    assert taken(read(f"\ufeff{ARROW}".encode(codec), encoding=chosen)) == [ARROW]


@pytest.mark.parametrize(
    ("text", "codec", "name"),
    [
        ("Café “Zoë” costs 5 €", "cp1252", "windows-1252"),
        ("Café “Zoë” costs 5 €", "cp1252", "latin1"),
        (RUSSIAN, "cp1251", "CP1251"),
        ("髙橋さんは①番", "cp932", "shift_jis"),
        ("Café", "utf-16-le", "utf-16le"),
    ],
)
def test_another_encoding_is_read_only_when_it_is_named(text, codec, name):
    with pytest.raises(Invalid) as refused:
        read(text.encode(codec))
    assert refused.value.field == "encoding"
    assert taken(read(text.encode(codec), encoding=name)) == [text]


@pytest.mark.parametrize(
    ("data", "encoding", "cause"),
    [
        (LEGACY, "", "not UTF-8 at line 3, column 1"),
        ("Sings\rCafé".encode("mac-roman"), "", "not UTF-8 at line 2, column 4"),
        ("Zoë\nZoë".encode() + b"\xff", "", "not UTF-8 at line 2, column 4"),
        (b"Sings\n\x81", "windows-1252", "not WINDOWS-1252 at line 2, column 1"),
        ("Sings\nHums".encode("utf-16")[:-1], "", "not UTF-16-LE at line 2, column 4"),
        ("Sings".encode("utf-16-le"), "", "UTF-16 with no byte-order mark"),
        ("Sings".encode("utf-32"), "", "not a text file"),
        (zipped({"a/m.csv": LEGACY}), "", "a/m.csv: The text is not UTF-8 at line 3"),
        (b"Sings\nHu\0ms", "", "NUL character at line 2, column 3"),
        (b"Sings", "rot13", "no encoding of this name"),
    ],
    ids=range(10),
)
def test_a_refusal_says_where(data, encoding, cause):
    with pytest.raises(Invalid, match=cause):
        read(data, encoding=encoding)


@pytest.mark.parametrize("who", ["admin", "mira"])
def test_a_page_asks_for_the_encoding_and_takes_it(request, who, agent):
    visitor, data = request.getfixturevalue(who), zipped({"m.txt": RUSSIAN.encode("cp1251")})
    refused = send(visitor, data, name="m.zip", subject="mira")
    assert refused.status_code == 400
    assert "not UTF-8 at line 1" in refused.text
    assert '<option value="windows-1251">' in refused.text
    assert as_owner("SELECT id FROM transfer_import") == []

    bring(visitor, data, name="m.zip", subject="mira", encoding="windows-1251")
    # Pasted text has no encoding to choose.
    bring(visitor, ARROW, subject="mira", encoding="windows-1251")
    assert contents(agent) == [ARROW, RUSSIAN]


def test_the_command_asks_for_the_encoding_and_takes_it(agent, tmp_path):
    (path := tmp_path / "m.csv").write_bytes(LEGACY)
    with pytest.raises(CommandError, match=r"line 3, column 1.*--encoding"):
        call_command("import_memories", "acme", path, "--subject=mira")
    call_command("import_memories", "acme", path, "--subject=mira", "--encoding=windows-1251")
    assert contents(agent) == ["Sings", RUSSIAN]


def test_evaluation_cases_take_an_encoding_by_page_and_by_command(agent, reviewer, tmp_path):
    agent.remember("Keeps bees")

    def cases(query):
        return f"subject,query,should_return\nmira,{query},Keeps bees\n".encode("cp1251")

    def upload(**fields):
        file = SimpleUploadedFile("cases.csv", cases("Пчёлы?"))
        return reviewer.post(f"{PAGES}/cases/upload", {"file": file, **fields}).text

    assert "not UTF-8 at line 2, column 6" in upload()
    assert "New cases: 1." in upload(encoding="windows-1251")

    (path := tmp_path / "cases.csv").write_bytes(cases("Ульи?"))
    with pytest.raises(CommandError, match=r"line 2, column 6.*--encoding"):
        call_command("import_cases", "acme", path)
    call_command("import_cases", "acme", path, "--encoding=windows-1251")
    assert stored("query") == [("Пчёлы?",), ("Ульи?",)]
