import io
import re
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from memoryconsole.imports import imports, writing
from tests.support import as_owner, columns_holding, pass_days, sweep

DOCS = Path(__file__).parents[2] / "docs" / "importing.md"


def run(*arguments):
    call_command(*map(str, arguments), stdout=(output := io.StringIO()))
    return output.getvalue()


@pytest.fixture
def table(tmp_path):
    """The one in the docs."""
    (path := tmp_path / "m.csv").write_text(
        re.search(r"```csv\n(.*?)```", DOCS.read_text(), re.S)[1]
    )
    return path


def test_preview_import_and_undo_need_no_worker(agent, table):
    said = run("import_memories", "acme", table, "--preview")
    assert "[mira, fact, home.city, 2025-03-14T00:00:00+00:00] Lives in Lisbon" in said
    assert "New: 2." in said
    assert columns_holding("Lisbon") == columns_holding("tomas") == set()

    id = re.search(r"undo_import acme (\S+)", run("import_memories", "acme", table))[1]
    [home], [seat] = agent.list(), agent.list(subject="tomas")
    assert (home["content"], home["key"], seat["kind"]) == (
        "Lives in Lisbon",
        "home.city",
        "preference",
    )
    again = run("import_memories", "acme", table)
    assert "Already known: 2." in again
    assert "undo" not in again
    assert id in run("undo_import", "acme", "--list")

    assert "would go: 2." in run("undo_import", "acme", id, "--preview")
    assert agent.recall("Where do I live?") == ["Lives in Lisbon"]
    assert "removed: 2." in run("undo_import", "acme", id)
    assert agent.list() == []
    assert columns_holding("Lisbon") == set()


def test_bad_rows_fail_it_and_the_rest_go_in(agent, table):
    table.write_text("subject;content;date\nmira;Sings;\nmira;Hums;\x1b[2Jsoon\n;Rows;")
    with pytest.raises(CommandError) as raised:
        run("import_memories", "acme", table)
    _lead, date, nobody = str(raised.value).split("\n")
    assert date.startswith(r"line 3: “\x1b[2Jsoon” is not a date")
    assert nobody == "line 4: It names no subject."
    assert agent.recall() == ["Sings"]


def test_a_refusal_names_the_option_that_answers_it(tenant, table):
    table.write_text("content,date\nSings,01/02/2025")
    for arguments, cause in [
        ([table], "--subject ID"),
        ([table, "--subject", "mira"], "--dates dmy"),
        ([table, "--scope", "everyone"], "A scope is one of"),
        ([table.with_name("absent.csv")], "No such file"),
    ]:
        with pytest.raises(CommandError, match=cause):
            run("import_memories", "acme", *arguments)
    assert as_owner("SELECT id FROM transfer_import") == []


def test_the_worker_finishes_an_import_that_was_interrupted(agent, table, monkeypatch):
    def interrupt(upload):
        raise KeyboardInterrupt

    monkeypatch.setattr(writing, "BATCH", 1)
    monkeypatch.setattr(imports, "progress", interrupt)
    (terminal := io.StringIO()).isatty = lambda: True
    with pytest.raises(KeyboardInterrupt):
        call_command("import_memories", "acme", str(table), stderr=terminal)
    assert agent.list() == agent.list(subject="tomas") == []
    pass_days(2)
    sweep()
    assert (len(agent.list()), len(agent.list(subject="tomas"))) == (1, 1)
