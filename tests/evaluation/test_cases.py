import json
import secrets

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from memoryconsole.evaluation import files
from memoryconsole.evaluation.cases import NewCase
from memoryconsole.lib.errors import Invalid
from tests.evaluation.steps import PAGES, mark, run, stored, write
from tests.privacy.desk import DESK, erase, export, subject_id
from tests.support import as_owner, columns_holding

CLEAN = 'subject,scopes,query,should_return\nmira,team:a b|tenant,"Café, or tea?",drink|Likes tea\n'


def test_clicks_on_one_question_make_one_case(agent, reviewer, bees):
    tea = agent.remember("Drinks tea")
    case = mark(reviewer, bees, agent="Coach", scopes="team:support tenant")
    same = {"query": " Any  bees?", "agent": "Coach", "scopes": "tenant team:support"}
    assert mark(reviewer, tea, **same) == mark(reviewer, tea, "out", **same) == case
    assert stored("wanted::text[], unwanted::text[]") == [([bees["id"]], [tea["id"]])]
    assert mark(reviewer, bees) != case
    assert "Drinks tea" in reviewer.page(f"{PAGES}/cases/{case}")
    assert "Drinks tea" not in reviewer.submit(f"{PAGES}/cases/{case}/remove", memory=tea["id"])
    assert as_owner(
        "SELECT 1 FROM audit_event WHERE action = 'evaluation.case_read' AND subject_id = %s",
        subject_id("mira"),
    )
    reviewer.submit(f"{PAGES}/cases/{case}/delete")
    assert len(stored("id")) == 1


def test_a_case_holds_no_secret_and_nothing_of_a_deleted_memory(agent, reviewer, bees):
    password = f"{secrets.token_urlsafe(12)}1a"
    query = f"My password is {password}, so what do I keep?"
    write(reviewer, query=query, should_return="keeps bees\nmusic", answer="zzhives")
    assert stored("cardinality(wanted), answer") == [(2, "zzhives")]
    assert columns_holding(password) == set()
    assert not [name for name in columns_holding("Keeps bees") if name.startswith("evaluation")]
    agent.ok("DELETE", f"memories/{bees['id']}")
    assert stored("cardinality(wanted), answer") == [(1, "")]


def test_cases_are_exported_and_erased_and_mentions_in_them_are_found(
    host, reviewer, officer, bees
):
    host.ok("PATCH", "subjects/mira", {"name": "Zzmira"})
    mark(reviewer, bees, query="zzown bees")
    theirs = host.remember("Has a ladder", subject="tom")
    mark(reviewer, theirs, subject="tom", query="A ladder? For Zzmira.")
    path, _page = run(reviewer)
    assert bees["id"] in export(host)["records/evaluation_case.json"]
    assert "zzown" in officer.page(f"{DESK}/mentions"), "Staff wrote it, so it waits for review."
    assert erase(host)["receipt"]["mentions"]["waiting"] == 1
    assert "An evaluation case" in officer.page(f"{DESK}/mentions")
    officer.decide("removed")
    assert stored("query") == [("A ladder? ███████████",)]
    assert "2 of 2" in reviewer.page(path), "The figures stay."


def test_bad_rows_are_listed_by_line_and_the_rest_go_in(agent, reviewer, bees):
    other = agent.remember("Has a ladder", subject="tom")
    rows = [
        "subject,query,should_return,agent,notes",
        f"mira,Bees?,{bees['id'].upper()},coach,fine",
        "",
        "Mira,Bees?,music",
        "mira,Bees?,Keeps wasps",
        f"mira,Ladders?,{other['id']}",
        'mira,"Bees" or wasps?,music',
        "mira,Bees?,music,Nobody",
        "mira,Nothing to check",
        "mira,One, two, three, four,music",
        "mira,Bees?,music,Coach",
    ]
    for made, joined in ((1, 1), (0, 2)):
        file = SimpleUploadedFile("cases.csv", "\r\n".join(rows).encode("utf-8-sig"))
        page = reviewer.post(f"{PAGES}/cases/upload", {"file": file}).text
        assert f"New cases: {made}. Rows that joined a case: {joined}." in page
    assert "Columns ignored: notes" in page
    causes = "no such subject|Keeps wasps|No memory|quotation|no such agent|to check|more cells"
    for line, cause in enumerate(causes.split("|"), 4):
        assert cause in page.partition(f"Line {line}<")[2].partition("</dd>")[0]
    assert stored("query, cardinality(wanted)") == [("Bees?", 2)]


def test_the_command_reads_json_lines(bees, tmp_path):
    good = {"format": 1, "subject": "mira", "query": "Bees?", "should_return": ["Keeps bees"]}
    rows = [good, good | {"format": 2}, good | {"query": ["a"]}, good | {"query": "\0"}, []]
    (path := tmp_path / "cases").write_text("\n".join(map(json.dumps, rows)))
    with pytest.raises(CommandError, match=r"(?s)line 2: format.*3: query.*4: query.*5: This is"):
        call_command("import_cases", "acme", path)
    assert stored("query") == [("Bees?",)]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("utf-16"),
        "Our cases\n;;;\nSubject;SCOPES; Query ;Should return;\n;;;\n"
        "mira ;team:a b tenant;Café, or tea?;drink | Likes tea;\n".encode("utf-8-sig"),
        'subject\tscopes\tquery\tshould-return\nmira\tteam:a b, tenant\tCafé, or tea?\t"drink\r\n'
        'Likes tea"'.encode(),
        f"Here they are:\n```csv\n{CLEAN}\n```\nGood luck!".encode(),
        '[{"subject": "mira", "scopes": "team:a b tenant", "query": "Café, or tea?",\n'
        '  "shouldReturn": ["drink", "Likes tea"]}]'.encode(),
    ],
    ids=["clean", "windows", "utf-16", "spreadsheet", "tabs", "fenced", "array"],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    contents = files.read(data)
    expected = NewCase(
        subject="mira",
        scopes=["team:a b", "tenant"],
        query="Café, or tea?",
        should_return=["drink", "Likes tea"],
    )
    assert ([case for _line, case in contents.cases], contents.problems) == ([expected], [])


def test_a_file_that_cannot_be_read_says_why():
    for data, cause in [
        (b"mira,Bees?,music", "No header"),
        (b"subject,query\n", "no cases"),
        (b"subject,query,Query\n", "query twice"),
        (b"PK\3\4\x14\0", "Save it as CSV"),
        (b"subject,query\n" + b"a,b\n" * 1001, "at most 1000 rows"),
    ]:
        with pytest.raises(Invalid, match=cause):
            files.read(data)


def test_a_case_keeps_the_limits_that_it_was_asked_with(agent, reviewer, bees):
    agent.remember("Has built three hives for her bees behind the shed in the orchard")
    second = agent.ask("Any bees?")["results"][1]
    case = mark(reviewer, second, "out", limit=1, search="memories")
    assert reviewer.get("/staff/recall", {"case": case}).context["form"].options() == {"limit": 1}
    assert "Limit: 1" in reviewer.page(f"{PAGES}/cases/{case}")
    assert mark(reviewer, second, "out") == mark(reviewer, second, "out", limit=10) != case
    run(reviewer)
    states = as_owner("SELECT case_id = %s, state FROM evaluation_result", case)
    assert dict(states) == {True: "passed", False: "failed"}


def test_the_chart_places_each_run_by_its_time(reviewer, bees):
    mark(reviewer, bees)
    for day in (1, 2, 11):
        id = run(reviewer)[0][-36:]
        as_owner("UPDATE evaluation_run SET created_at = %s WHERE id = %s", f"2020-01-{day}", id)
    [line] = reviewer.get(PAGES).context["chart"]["lines"]
    assert [point.x for point in line.points] == ["0.0%", "10.0%", "100.0%"]
