"""A row keeps what gives it its meaning, in any language. All the files are invented."""

import json
import tracemalloc

import pytest

from memoryconsole.imports import checks, files
from memoryconsole.imports.entries import Options
from memoryconsole.imports.files import File
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from tests.imports.steps import bring, read, taken, zipped

PACKING = "User wants packing lists to leave out:"


@pytest.mark.parametrize("start", ["", "1. "])
@pytest.mark.parametrize("mark", ["- ", "  - ", "    * ", "\t• ", "◦ ", "  ", ""])
def test_an_entry_keeps_its_sub_items_and_its_date(start, mark):
    text = f"[2025-03-02]. {PACKING}\n{mark}Formal shoes\n{mark}A laptop"
    packing, hens = read(f"{start}{text}\n\n{start.replace('1', '2')}Keeps hens.").entries
    assert [line.strip("-* ") for line in packing.text.split("\n")] == [
        PACKING,
        "Formal shoes",
        "A laptop",
    ]
    assert (packing.observed_at.day, hens.text, hens.place) == (2, "Keeps hens.", "line 5")


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            "Surveys Ghent and keeps hens:\n- Ada\n- Bo\n- Cy\nPrefers trains to planes.",
            ["Surveys Ghent and keeps hens:\n- Ada\n- Bo\n- Cy", "Prefers trains to planes."],
        ),
        ("Likes hiking\niPhone user\neBay seller", ["Likes hiking", "iPhone user", "eBay seller"]),
        ("- Sings\n- Hums\nThat is all she eats.", ["Sings", "Hums", "That is all she eats."]),
        ("## Mag nicht\n- Koriander\n## Career\n- Nurse", ["Mag nicht: Koriander", "Nurse"]),
        ("1. **Évite**\n   - Le café\n2. Chante", ["Évite: Le café", "Chante"]),
        ("嫌いなもの：\n・納豆\n・セロリ", ["嫌いなもの：\n- 納豆\n- セロリ"]),
        (
            "Singt\n3. März ist frei\n[45210] Ticket",
            ["Singt", "3. März ist frei", "[45210] Ticket"],
        ),
        ("Sings\n---\n**Never call after six**", ["Sings", "Never call after six"]),
        ("Avoids:\n" + "- Nuts\n" * 9, ["Avoids: Nuts"] * 9),
        (
            "Voici la liste :\n\n[2025-03-02] - Chante\n[?] - Rame",
            ["Voici la liste :", "Chante", "Rame"],
        ),
        (
            '- Starts it with:\n```\n{"a": 1}\n```\n- Sings\n- Hums',
            ['Starts it with:\n```\n{"a": 1}\n```', "Sings", "Hums"],
        ),
        ("I know this:\n\n- Sings\n- Rows", ["I know this: Sings", "I know this: Rows"]),
    ],
    ids=range(12),
)
def test_no_line_of_a_list_is_dropped_or_joined_on_a_guess(text, rows):
    assert taken(read(text)) == rows


def test_a_date_is_read_in_each_language_of_the_console():
    spelled = ["1. März 2025", "1er mars 2025", "1 de marzo de 2025", "2025年3月1日"]
    entries = read("\n".join(f"[{each}] - Sings" for each in spelled)).entries
    assert [(each.text, str(each.observed_at)[:10]) for each in entries] == [
        ("Sings", "2025-03-01")
    ] * 4


def claude_file(path, *lines):
    head = "---\nname: x\nsources: [chat]\n---\n"
    return {"path": path, "content": head + "\n".join(f"- {each}" for each in lines)}


CLAUDE = {
    "conversations_memory": "**Work context**\n\nShe works as a nurse.\n\n"
    "**Quote from Holt Mills:**\nDelivery is free. Oak costs more.\n\n"
    "**Top of mind**\n\n**Roof:** Slates are loose. Work starts soon.",
    "memory_files": [
        claude_file("/profile.md", "[stated] Lives in Ghent", "[inferred] Rises early"),
        claude_file("/people/tom-r.md", "[stated] Works as a nurse", "[stated] Lives in Porto"),
        claude_file("/preferences.md", "[stated] Short answers"),
        claude_file("/projects/p1/areas/oak-table.md", "[stated] Is for [[tom-r]]"),
    ],
}


def test_claudes_rows_keep_their_heading_person_and_project():
    parts = {
        "memories-000.zip": zipped({"memories/a1.json": json.dumps(CLAUDE)}),
        "projects-000.zip": zipped({"projects/p1.json": '{"uuid": "p1", "name": "Workshop"}'}),
    }
    reading = checks.read([File.of(*each) for each in parts.items()], Options(subject="mira"))
    assert taken(reading) == [
        "She works as a nurse.",
        "Quote from Holt Mills: Delivery is free.",
        "Quote from Holt Mills: Oak costs more.",
        "Roof: Slates are loose.",
        "Roof: Work starts soon.",
        "Lives in Ghent",
        "[inferred] Rises early",
        "Tom R: Works as a nurse",
        "Tom R: Lives in Porto",
        "Short answers",
        "Oak table: Is for tom-r",
    ]
    assert (reading.entries[-2].kind, reading.entries[-1].scope) == (
        "preference",
        "project:Workshop",
    )
    manifest = {"data_files": [{"category": "memories", "export_url": "https://example.com/1"}]}
    with pytest.raises(Invalid, match=r"open its links to memories-000\.zip"):
        read(manifest, name="manifest-1.json")


def test_a_brothers_fact_does_not_replace_the_persons_own(agent, mira):
    agent.remember("Works as a surveyor")
    bring(mira, json.dumps({"memory_files": CLAUDE["memory_files"][:2]}), name="memories.json")
    known = {each["content"] for each in agent.list(status="active")}
    assert known >= {"Works as a surveyor", "Lives in Ghent", "Tom R: Works as a nurse"}


def conversation(*parts, recipient="all"):
    return {"mapping": {"a": {"message": {"recipient": recipient, "content": {"parts": parts}}}}}


def test_chatgpts_shards_are_read_a_conversation_at_a_time(tmp_path):
    chats = [conversation("é" * 150_000)] * 62
    for number, fact in enumerate(["Keeps bees", "Rows"]):
        shard = json.dumps([*chats, conversation(fact, recipient="bio")], ensure_ascii=False)
        (tmp_path / f"conversations-00{number}.json").write_text(shard, "utf-8-sig")
    shards = files.on_disk(tmp_path)
    assert sum(each.size for each in shards) > limits.IMPORT_BYTES
    tracemalloc.start()
    try:
        assert taken(checks.read(shards, Options(subject="mira"))) == ["Keeps bees", "Rows"]
        assert tracemalloc.get_traced_memory()[1] < shards[0].size / 2
    finally:
        tracemalloc.stop()
    whole = json.dumps([conversation("Hums", recipient="bio")] * 2)
    for text, cause in [(whole[:-9], "Item 2"), (whole[:-1], "Item 3"), (whole * 2, "more after")]:
        with pytest.raises(Invalid, match=cause):
            read(text, name="conversations.json")
