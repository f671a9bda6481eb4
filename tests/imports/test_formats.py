"""What is read from each format. All the files are invented."""

import json
from datetime import UTC, datetime

import pytest

from memoryconsole.imports.entries import Format
from memoryconsole.lib.errors import Invalid
from tests.imports.steps import read, taken, zipped

MARCH = datetime(2025, 3, 14, tzinfo=UTC)
SUMMARY = {
    "account_uuid": "a1",
    "conversations_memory": "**Work context**\n\nMira keeps bees. "
    "She sells honey. It goes to Porto.",
    "project_memories": {"p1": "A label for the jars."},
}


def why(reading):
    return [(each.place, each.skipped or each.fault) for each in reading.entries if not fit(each)]


def fit(entry):
    return not entry.skipped and not entry.fault


@pytest.mark.parametrize(
    "text",
    [
        "Saved memories\n\nKeeps bees.\n\nHas a dog. He is old.\n\nDelete all",
        "1. Keeps bees.\n2) Has a dog. He is old.",
        "• Keeps bees.\n• Has a dog. He is old.",
        "Sure, here is the list:\n```text\n[unknown] - Keeps bees.\n[n/a] - Has a dog. He is old.\n"
        "```\nI hope that helps.",
        "## Identity\n- Keeps bees.\n---\n**Career**\n- Has a dog. He is old.",
    ],
)
def test_a_pasted_list_gives_its_memories_and_nothing_else(text):
    assert taken(read(text)) == ["Keeps bees.", "Has a dog. He is old."]


def test_a_list_keeps_its_dates_and_headings():
    reading = read(
        "Preferences\n1. [2025-03-14]. Tea - no milk\nCareer\n[work] Sells honey\n[2025-13-45] Hums"
    )
    label, tea, _career, honey, _wrong = reading.entries
    assert label.left_out
    assert (tea.text, tea.kind, tea.observed_at) == ("Tea - no milk", "preference", MARCH)
    assert (honey.text, honey.kind, honey.observed_at) == ("[work] Sells honey", "fact", None)
    [(place, fault)] = why(reading)
    assert place == "line 5"
    assert "is not a date" in fault


def test_chatgpts_export_gives_each_trace_once():
    def conversation(*messages):
        nodes = {str(n): {"message": each} for n, each in enumerate([None, *messages])}
        return {"create_time": MARCH.timestamp(), "mapping": nodes}

    def note(text):
        return {"recipient": "bio", "content": {"parts": [text]}}

    snapshot = {"content": {"model_set_context": "1. [2024-01-02]. Keeps bees.\n\n2. Hums."}}
    chat = {"recipient": "all", "content": {"parts": ["Hello"]}}
    export = [
        conversation(snapshot, chat, note("Has a dog.")),
        conversation(snapshot, note("Forget that the user has a cat.")),
    ]
    reading = read(zipped({"conversations.json": json.dumps(export), "user.json": "{}"}))
    assert (reading.format, reading.needs_review) == (Format.CHATGPT, True)
    assert taken(reading) == ["Keeps bees.", "Hums.", "Has a dog."]
    assert [each.observed_at.year for each in reading.entries[:2]] == [2024, 2025]
    with pytest.raises(Invalid, match="Manage memories"):
        read([conversation(chat)])


def test_claudes_export_is_split_into_sentences_and_projects_get_their_names():
    projects = json.dumps([{"uuid": "p1", "name": "Honey  shop"}])
    members = {"memories.json": json.dumps([SUMMARY]), "projects.json": projects}
    reading = read(zipped(members | {"conversations.json": "never opened"}))
    assert [(each.text, each.scope) for each in reading.entries] == [
        ("Mira keeps bees.", ""),
        ("She sells honey. It goes to Porto.", ""),
        ("A label for the jars.", "project:Honey shop"),
    ]
    with pytest.raises(Invalid, match=r"memories\.json"):
        read([{"uuid": "c1", "chat_messages": []}])


def test_claudes_memory_files_win_over_a_summary_that_repeats_them():
    file = {"path": "/areas/x.md", "content": "- Sells honey\n- Hums", "updated_at": "2025-03-14"}
    export = {"conversations_memory": "She sells honey. She rows.", "memory_files": [file]}
    reading = read(zipped({"memories/a1.json": json.dumps(export)}))
    assert taken(reading) == ["She rows.", "X: Sells honey", "X: Hums"]
    assert (reading.entries[-1].id, reading.entries[-1].observed_at) == ("areas/x.md", MARCH)


def test_a_claude_code_folder_gives_its_topics_and_not_its_index():
    folder = {
        "MEMORY.md": "# Memory\n- [Mira](who.md) — her\n- [Old](gone.md)\n-\xa0The VPN is slow.",
        "who.md": "---\nname: Mira\ntype: user\n---\nRuns the apiary.",
        "tabs.md": "---\nmetadata:\n  type: feedback\n  modified: 2025-03-14\n---\n"
        "Use tabs.\n\n**Why:** [[who]] said so.\n\nNever do these:\n- force push\n- skip tests",
        "broken.md": "---\nname: a: b: [\n---\nStill read.",
        "CLAUDE.md": "Always be brief.",
    }
    reading = read(zipped({f"memory/{name}": text for name, text in folder.items()}))
    assert taken(reading) == [
        "The VPN is slow.",
        "Still read.",
        "Use tabs.\n**Why:** Mira said so.",
        "Never do these:\n- force push\n- skip tests",
        "Runs the apiary.",
    ]
    tabs = next(each for each in reading.entries if "tabs" in each.text)
    assert (tabs.kind, tabs.observed_at, tabs.place) == ("preference", MARCH, "line 6")
    assert len(why(reading)) == 2
    assert "not valid YAML" in reading.notes[0]


def test_mem0_rows_keep_their_owner_ids_and_dates():
    rows = [
        {"memory": "Keeps bees", "user_id": "mira", "session_id": "r", "metadata": {"a": 1}},
        {"memory": "Quotes in euros", "agent_id": "bot", "expiration_date": "2999-01-01"},
        {"memory": "Kept wasps", "user_id": "mira", "replaced_by": "0"},
        {"memory": "Is away", "user_id": "mira", "expiration_date": "2020-01-01"},
        {"memory": "Nobody's", "run_id": "r"},
    ]
    rows = [{"id": n, "created_at": "2025-03-13T17:00:00-07:00"} | r for n, r in enumerate(rows)]
    reading = read({"count": 9, "next": "page-2", "results": rows}, subject="")
    bees, quotes, *_rest = reading.entries
    assert taken(reading) == ["Keeps bees", "Quotes in euros"]
    assert (bees.subject, bees.id, bees.observed_at) == ("mira", "0", MARCH)
    assert bees.metadata == {"a": 1, "mem0": {"run_id": "r"}}
    assert (quotes.subject, quotes.scope) == ("", "agent:bot")
    assert quotes.expires_at.isoformat() == "2999-01-01T23:59:59+00:00"
    assert why(reading)[-1] == ("item 5 of results", "It names no subject.")
    assert "one page of several" in reading.notes[0]
    assert "exactly 20" in read({"results": rows[:1] * 20}).notes[0]


def test_langgraph_items_and_table_rows_read_alike():
    items = [
        {"namespace": ["notes", "mira"], "key": "1", "value": {"content": "Keeps bees"}},
        {"namespace": ["a/b", "tom", "50%"], "key": "k/1", "value": {"size": 3}},
    ]
    table = (
        'prefix,key,value\nnotes.mira,1,"{""content"": ""Keeps bees""}"\n'
        'a/b.tom.50%,k/1,"{""size"": 3}"'
    )
    for given in (items, table):
        with pytest.raises(Invalid, match="2 for “mira”"):
            read(given, name="store.csv", subject="")
        bees, size = read(given, name="store.csv", subject="", subject_label=2).entries
        assert (bees.subject, bees.text, bees.path) == ("mira", "Keeps bees", "")
        assert (size.subject, size.path) == ("tom", "/store/a%2Fb/50%25/k%2F1")
        assert size.value == {"size": 3}
        assert taken(read(given, name="store.csv")) == ["Keeps bees"]


def test_the_mcp_servers_graph_reads_as_a_file_or_as_its_tools_answer():
    entity = {"name": "Mira_O", "entityType": "person", "observations": ["Keeps bees"]}
    relation = {"from": "Mira_O", "to": "Acme", "relationType": "works_at"}
    lines = f"{json.dumps({'type': 'entity'} | entity)}\n{json.dumps(relation)}"
    for given in (lines, {"entities": [entity], "relations": [relation]}):
        reading = read(given, name="memory.json")
        assert taken(reading) == ["Mira O: Keeps bees", "Mira O works at Acme"]


def test_lettas_blocks_go_to_the_person_or_the_agent():
    blocks = [
        {"id": "block-0", "label": "human", "value": "Name: Mira"},
        {"id": "block-1", "label": "persona", "value": "I coach."},
        {"id": "block-2", "label": "work/hives", "value": "Four."},
    ]
    agent_file = json.dumps({"agents": [], "blocks": blocks, "tools": [{"source_code": "x"}]})
    for given in (blocks, agent_file, json.dumps(agent_file)):
        paths = [each.path for each in read(given, name="a.af").entries if fit(each)]
        assert paths == ["/letta/human", "/letta/work/hives"]
    assert taken(read(blocks, subject="", scope="agent:coach")) == ["I coach.", "Four."]


CLEAN = "subject,content,kind,date\nmira,Café owner,fact,2025-03-14\ntom,Likes tea,preference,\n"
RECORDS = [
    {"userId": "mira", "Text": "Café owner", "createdAt": "2025-03-14"},
    {"userId": "tom", "Text": "Likes tea", "kind": "Preference", "createdAt": None},
]
DATES = "14/03/2025|3/14/25|14.03.2025|14 March 2025|Mar 14, 2025|45730|1741910400|1741910400000"
DATES += "|20250314|2025-03-14T01:00+01:00|2025-03-14 02:00 GMT+2"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode(),
        "My memories,,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace(" ", "\xa0"),
        "sep=;\n" + CLEAN.replace(",", " ; "),
        CLEAN.replace("subject,content,kind,date", "User ID,MEMORY,Kind,Created At"),
        *(CLEAN.replace("2025-03-14", f'"{each}"') for each in DATES.split("|")),
        json.dumps(RECORDS, indent=2),
        json.dumps({"memories": RECORDS}),
        "\n\n".join(map(json.dumps, RECORDS)),
        zipped({"export/m.csv": CLEAN, "__MACOSX/export/._m.csv": "\0"}),
    ],
    ids=lambda saved: ascii(saved[:12] + saved[42:60]) if saved[:2] != b"PK" else "zip",
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(saved):
    entries = read(saved, name="m.csv", subject="").entries
    assert [(e.subject, e.text, e.kind, e.observed_at, e.fault) for e in entries] == [
        ("mira", "Café owner", "fact", MARCH, ""),
        ("tom", "Likes tea", "preference", None, ""),
    ]


def test_a_doubtful_date_is_settled_by_the_others_or_asked_about():
    table = "content,date\nSings,03/04/2025\n"
    with pytest.raises(Invalid, match="“03/04/2025”, at line 2"):
        read(table)
    assert read(table, dates="mdy").entries[0].observed_at.month == 3
    assert read(f"{table}Hums,25/04/2025").entries[0].observed_at.month == 4
    assert read(f"{table}Hums,04/25/2025").entries[0].observed_at.month == 3


def test_bad_rows_are_listed_by_line_and_the_rest_are_read():
    lines = ["subject,content,kind,date", "mira,Sings,,", "mira,,,", ",Hums,,", "mira,Hums,tune,"]
    lines += ["mira,Hums,,2999-01-01", "mira,Hums,,,loudly", f"mira,{'a' * 10_001},,"]
    reading = read("\n".join([*lines, 'mira,"Hum"s,,', "tom,Rows,,"]), subject="", scope="team:a")
    assert taken(reading) == ["Sings", "Rows"]
    causes = ["no text", "no subject", "Choose one of", "future", "more cells", "10,000", "closed"]
    for (place, fault), (line, cause) in zip(why(reading), enumerate(causes, 3), strict=True):
        assert place == f"line {line}"
        assert cause in fault


def test_whose_they_are_is_said_by_the_file_or_by_the_importer():
    def owners(text, **options):
        entries = read(text, name="m.csv", **options).entries
        return [(each.subject, each.scope) for each in entries if fit(each)]

    table = "Customer No,content\n7,Sings\n8,Hums"
    assert owners(table, subject="", subject_column="customer no") == [("7", ""), ("8", "")]
    assert owners(table, subject="8", subject_column="Customer No") == [("8", "")]
    assert owners(table, subject="", scope="team:a") == [("", "team:a")] * 2
    for options, cause in [
        ({"subject": ""}, "whose memories"),
        ({"subject_column": "client"}, "no such column"),
        ({"subject_column": "customer_no"}, "several people"),
    ]:
        with pytest.raises(Invalid, match=cause):
            owners(table, **options)


def test_a_row_that_begins_like_a_comment_is_a_row():
    assert taken(read("content,date\n# of hives is 4,\n// is her divider,", name="m.csv")) == [
        "# of hives is 4",
        "// is her divider",
    ]


def test_no_line_around_json_is_dropped_in_silence():
    reading = read('Keeps bees\n{"content": "Sings"}\n# Rows\n{"content": "Hums"}')
    assert taken(reading) == ["Sings", "Hums"]
    assert [place for place, _fault in why(reading)] == ["line 1", "line 3"]
    for text, place in [
        ('Keeps bees\n[{\n"content": "Sings"}]', "line 1, column 1"),
        ('[{"content": "Sings\n# in a choir"}]', "line 1, column 20"),
    ]:
        with pytest.raises(Invalid, match=place):
            read(text)


def test_json_in_an_assistants_code_block_is_read():
    assert taken(read('Here it is:\n```json\n[{"content": "Sings"}]\n```\nEnjoy!')) == ["Sings"]


def test_the_lines_of_a_cell_that_was_cut_off_are_not_taken_for_rows():
    reading = read('subject,content\nmira,Sings\nmira,"Her notes:\ntom,owes me\n', subject="")
    assert taken(reading) == ["Sings"]
    [(place, fault)] = why(reading)
    assert (place, "up to line 4" in fault) == ("line 3", True)
