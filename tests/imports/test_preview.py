"""Choosing a table's columns, and editing a row, in the preview."""

import pytest
from django.core.management import CommandError, call_command

from memoryconsole.imports import imports
from tests.console.forms import Browser
from tests.imports.steps import act, preview, read, results, rows, taken
from tests.privacy.desk import erase
from tests.support import as_owner, columns_holding, run_jobs

TOKEN = "ghp_" + "a1B2" * 9
TABLE = f"""Kunden;;;
Kunde;Bemerkung;Stand;Intern
mira;Keeps bees;02.03.2025;zzcell {TOKEN}
mira;Rows on Sundays;;
mira;Sings;30.02.2025;
mira;Hums;;
"""
COLUMNS = {"text_column": "bemerkung", "subject_column": "kunde", "date_column": "-"}


def people(admin):
    listed = admin.get("/staff/browse/people").context["page"]
    assert admin.get("/staff").context["people"] == len(listed)
    return [each.external_id for each in listed]


@pytest.mark.parametrize("who", ["admin", "mira"])
def test_columns_are_chosen_and_rows_edited_once_and_on_what_was_shown(request, who, agent):
    visitor = request.getfixturevalue(who)
    path, browser = preview(visitor, TABLE, name="k.csv"), Browser(visitor)
    assert "Choose the column that holds the text" in visitor.page(path)
    assert "Bemerkung: Keeps bees" in rows(visitor, path)[0]
    assert columns_holding("zzcell")
    assert columns_holding(TOKEN) == set()

    choice = browser.form(path, "Use these columns", **COLUMNS)
    for answer in browser.send_twice(choice, lose_first=False):
        assert "The preview has been updated" in answer.text
    early_start = browser.form(path, "Import 4 rows")
    act(visitor, path, "leave_out", number=4)

    typed = {"content": f"Rows on Mondays with {TOKEN}", "day": ""}
    edit = browser.form(f"{path}?edit=2", "Save", **typed)
    for answer in browser.send_twice(edit, lose_first=True):
        assert "Rows on Mondays with [removed]" in answer.text
    assert "A password, key or token was removed" in rows(visitor, path)[1]
    assert columns_holding(TOKEN) == set()

    # Each as after Back, from a page that showed something else.
    edit.fields["content"], choice.fields["text_column"] = "Rows at night", "intern"
    for stale in (early_start, choice, edit):
        assert "The preview has changed since" in (page := browser.send(stale).text)
    assert "Rows at night" in page

    dated = COLUMNS | {"date_column": "stand"}
    browser.send(browser.form(path, "Use these columns", **dated))
    assert results() == ["stored", "stored", "invalid", "stored"]
    for typed, said in [
        ({"content": "Sings", "day": "2999-01-01"}, "in the future"),
        ({"content": f"My key is {TOKEN}", "day": ""}, "Nothing worth keeping"),
        ({"content": "Has type 2 diabetes", "day": "2025-02-28"}, "sensitive topic"),
        ({"content": "Sings", "day": "2025-02-28"}, "has been updated"),
        ({"content": "Sings", "day": "2025-02-28"}, "Nothing was changed"),
    ]:
        assert said in browser.send(browser.form(f"{path}?edit=3", "Save", **typed)).text

    late = browser.form(f"{path}?edit=1", "Save", content="Keeps wasps")
    browser.send(browser.form(path, "Import 3 rows"))
    run_jobs()
    assert "can no longer be edited" in browser.send(late).text
    known = {each["content"]: each["observed_at"][:10] for each in agent.list()}
    assert known.keys() == {"Keeps bees", "Rows on Mondays with [removed]", "Sings"}
    assert (known["Keeps bees"], known["Sings"]) == ("2025-03-02", "2025-02-28")
    assert not any(map(columns_holding, ["zzcell", "Sundays", "diabetes", "Hums"]))


def choose(visitor, path, **columns):
    version = visitor.get(path).context["upload"].version
    return act(visitor, path, "choose", version=version, **COLUMNS | columns)


def test_people_count_once_something_is_stored_for_them(host, admin, monkeypatch):
    monkeypatch.setattr(imports, "CHECKED_AT_ONCE", 0)
    table = "Kunde,Bemerkung,user\nada,Keeps bees,zzclerk\nbo,Sings,zzclerk"
    path = preview(admin, table, name="k.csv")
    assert ("zzclerk",) in as_owner("SELECT external_id FROM tenants_subject")
    choose(admin, path)
    assert results() == ["stored", "stored"]
    assert sorted(as_owner("SELECT external_id FROM tenants_subject")) == [("ada",), ("bo",)]
    assert people(admin) == []
    assert host.send("GET", "subjects/ada").status_code == 404
    host.remember("Hums", subject="bo")
    assert people(admin) == ["bo"]
    act(admin, path, "start")
    assert people(admin) == ["ada", "bo"]


def test_cells_go_with_an_erasure_or_a_deletion(agent, host, mira, admin):
    host.remember("Hums", subject="zzgone")
    memory = agent.remember("Owns a zzkayak")
    table = "Kunde,Bemerkung\nzzgone,Keeps zzbees\ntom,Sings"
    path = preview(admin, table, name="k.csv")
    preview(mira, "Was,Wann\nOwns a zzkayak,", name="k.csv")
    assert "transfer_row.cells" in columns_holding("zzbees") & columns_holding("zzkayak")
    mira.forget(memory)
    erase(host, subject="zzgone")
    preview(admin, table, name="k.csv")
    preview(admin, "Was,Wann\nKeeps zzbees,", name="k.csv", subject="zzgone")
    assert not any(map(columns_holding, ["zzgone", "zzbees", "zzkayak"]))
    choose(admin, path)
    gone, tom = rows(admin, path)
    assert ("was not kept" in gone, tom.startswith("Sings New")) == (True, True)


def test_the_command_takes_the_columns_by_name(agent, tmp_path):
    (path := tmp_path / "k.csv").write_text(
        "Kunde,Bemerkung,Stand,kind\nmira,Sings,2025-03-02,fact"
    )
    with pytest.raises(CommandError, match="--text-column"):
        call_command("import_memories", "acme", path)
    chosen = ["--text-column=Bemerkung", "--subject-column=Kunde", "--date-column=Stand"]
    call_command("import_memories", "acme", path, *chosen)
    assert [(e["content"], e["observed_at"][:10]) for e in agent.list()] == [
        ("Sings", "2025-03-02")
    ]
    for name in ("pasted", "k.csv"):
        assert taken(read("Name\tNotes\nMira\tSings, loudly", name=name)) == ["Sings, loudly"]
