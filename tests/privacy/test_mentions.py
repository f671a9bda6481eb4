import pytest
from django.contrib.postgres.fields import ArrayField
from django.db.models import CharField

from memoryconsole.catalogue.registry import tables
from memoryconsole.privacy import disclosure, findings, mentions, names
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Subject
from tests.privacy.desk import DESK, erase, summary, unzip
from tests.support import as_owner, columns_holding, run_jobs


def test_names_wait_for_the_officer_and_go_without_their_neighbours(host, officer):
    host.ok("PATCH", "subjects/mira", {"name": "Zzmira Okafor", "aliases": ["Zoë", "米拉"]})

    def tom(text, source="user", **fields):
        return host.remember(text, source, subject="tom", **fields)

    tom("His sister ZZMIRA OKAFOR keeps bees")
    tom("他的朋友米拉养蜂")
    host.edit(tom("Lives with Zoe\u0308"), "Lives alone")
    quote = "I drive a van. Zzmira Okafor sold it to me."
    tom("Drives a van", {"type": "user", "quote": quote}, metadata={"from": "Zoë"})
    tom("Reads Zoëlla’s blog, and admires mirages")
    host.remember("Ask Zzmira Okafor about hives", "system", subject=None, scope="team:support")
    host.say("t", ("user", "Hello. I met Zzmira Okafor today! It rained."), subject="tom")
    run_jobs()  # which learns of the meeting, and quotes it

    done = erase(host)
    assert done["state"] == "done"
    assert done["receipt"]["mentions"] == {"found": 9, "removed": 0, "not_them": 0, "waiting": 9}
    assert not [
        each for each in columns_holding("zzmira") if each.startswith(("privacy", "tenants"))
    ]
    assert "Delete this memory" in officer.page(f"{DESK}/mentions", erasure=done["id"])

    officer.decide("removed")
    assert [columns_holding(name) for name in ("zzmira", "米拉", "Zoe\u0308")] == [set()] * 3
    left = {each["content"]: each for each in host.list(subject="tom")}
    assert set(left) == {"Lives alone", "Drives a van", "Reads Zoëlla’s blog, and admires mirages"}
    assert left["Drives a van"]["sources"][0]["quote"].startswith("I drive a van. █")
    [message] = host.ok("GET", "threads/t/messages", subject="tom")["results"]
    assert message["content"] == f"Hello. {'█' * 26} It rained."
    receipt = host.ok("GET", f"erasures/{done['id']}")["receipt"]
    assert receipt["mentions"] == {"found": 9, "removed": 9, "not_them": 0, "waiting": 0}


def test_a_namesake_is_left_alone_and_so_is_what_a_hold_keeps(host, officer):
    host.ok("PATCH", "subjects/mira", {"name": "Mira"})
    host.remember("Has a cat called Mira", subject="tom")
    assert as_owner("SELECT declared FROM memories_mention") == [(False,)]
    erase(host)
    officer.hold("tom")
    assert "legal hold" in officer.decide("removed")
    officer.decide("not_them")
    assert host.recall(subject="tom") == ["Has a cat called Mira"]


def test_a_released_mention_goes_with_the_person_whose_text_it_was(host, officer):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Okafor"})
    host.remember("Owes Mira Okafor a zzladder", subject="tom")
    id = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs()
    officer.decide("released", text="Owes Mira Okafor a zzladder")
    run_jobs()
    assert "zzladder" in str(unzip(officer.get(f"{DESK}/exports/{id}/download")))
    erase(host, subject="tom")
    assert columns_holding("zzladder") == set()
    assert "zzladder" not in str(unzip(host.send("GET", f"exports/{id}/download")))


def test_their_own_unmatched_letter_is_found(host, officer):
    host.ok("PATCH", "subjects/mira", {"emails": ["zzmira@example.com"]})
    officer.take_in("access", email="zzmira@example.com", details="Write to zzmira@example.com")
    assert erase(host)["receipt"]["mentions"]["waiting"] == 1
    officer.decide("removed")
    assert columns_holding("zzmira") == set()


def test_every_column_of_free_text_is_searched_or_is_known_not_to_be():
    unsearched = {
        f"{table.name}.{column}"
        for table in tables.values()
        for column in table.content - set(mentions.SEARCHED.get(table.model, ()))
        if not isinstance(table.model._meta.get_field(column), CharField | ArrayField)
    }
    assert unsearched == {
        "memories_embedding.code",
        "memories_embedding.signs",
        "memories_embedding.vector",
        "memories_memory.claims",
        "memories_memory.core",
        "memories_memory.matter",
        "memories_revision.use_limits",
        "privacy_finding.released",
        "tenants_consent.wording",
        "tenants_name.text",
        "threads_attachment.data",
        "threads_message.blanks",
        "threads_messageembedding.code",
        "threads_messageembedding.signs",
        "threads_messageembedding.vector",
        "transfer_import.columns",
    }


def test_every_place_that_is_searched_or_reviewed_has_a_name_for_the_officer():
    reviewed = {name for name, rule in disclosure.RULES.items() if rule.reviewed}
    searched = {model._meta.db_table for model in mentions.SEARCHED}
    assert searched | reviewed == findings.PLACES.keys()


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Fay Whitlock", "To: Whitlock, Fay.", ["Whitlock, Fay"]),
        ("Whitlock, Fay", "Ask FAY\r\n> Whitlock", ["FAY\r\n> Whitlock"]),
        ("Fay Whitlock", "Fay A. Whitlock's bees", ["Fay A. Whitlock"]),
        ("Fay Ann Whitlock", "fay whitlock", ["fay whitlock"]),
        ("Fay Whitlock", "Fay met Ben Whitlock, and Faye Whitlock", []),
        ("山田 花子", "昨日山田花\n子に会った", ["山田花\n子"]),
        ("علي", "مع لينا", []),
    ],
)
def test_a_name_is_found_as_people_write_it(tenant, host, name, text, found):
    host.ok("PATCH", "subjects/mira", {"name": name})
    with tenant_scope(tenant.id):
        known = names.of(Subject.objects.get())
        assert [text[start:end] for start, end in names.spans(known, text)] == found


@pytest.fixture
def fay(host):
    host.ok("PATCH", "subjects/mira", {"name": "Fay Whitlock"})


def state(host, version, text):
    body = {"subject": "tom", "state": {"note": text}}
    return host.ok("PUT", "threads/t/state", body, headers={"If-Match": str(version)})


def receipt_of(host, done):
    return host.ok("GET", f"erasures/{done['id']}")["receipt"]


@pytest.mark.parametrize("keeps_name", [True, False])
def test_a_mention_is_found_again_in_text_that_has_changed(host, officer, fay, keeps_name):
    host.say("t", ("user", "Hello"), subject="tom")
    state(host, 0, "Ring Whitlock,\nFay today.")
    done = erase(host)
    assert "names" in [each["code"] for each in done["receipt"]["kept"]]
    state(host, 1, "Buy milk on the way home." + " Ring Fay Whitlock." * keeps_name)
    officer.decide("removed")
    left = host.ok("GET", "threads/t/state", subject="tom")["state"]["note"]
    assert (left[:25], columns_holding("Whitlock")) == ("Buy milk on the way home.", set())
    receipt = receipt_of(host, done)
    assert receipt["mentions"]["removed"] == keeps_name != receipt["mentions"].get("gone", 0)
    assert "names" not in [each["code"] for each in receipt["kept"]]
    assert as_owner("SELECT names FROM privacy_erasure") == [(None,)]


def test_a_memory_that_was_edited_meanwhile_does_not_keep_the_name(host, officer, fay):
    memory = host.remember("Owes Fay Whitlock a ladder", subject="tom")
    done = erase(host)
    host.edit(memory, "Since May he owes Fay Whitlock two ladders")
    assert "two ladders" in officer.page(f"{DESK}/mentions")
    assert host.recall(subject="tom")
    officer.decide("removed")
    assert (columns_holding("Whitlock"), receipt_of(host, done)["mentions"]["waiting"]) == (
        set(),
        0,
    )


def test_what_was_copied_from_a_mention_meanwhile_waits_too(host, officer, fay):
    host.say("t", ("assistant", "Fay Whitlock rang."), subject="tom")
    done = erase(host)
    host.remember("Was rung by Fay Whitlock", subject="tom")
    officer.decide("removed")
    assert receipt_of(host, done)["mentions"]["waiting"] == 1
    officer.decide("removed")
    assert columns_holding("Whitlock") == set()


def test_a_removal_is_refused_if_it_has_come_to_take_a_whole_memory(host, officer, fay):
    memory = host.remember("Owes a ladder", subject="tom", metadata={"to": "Fay Whitlock"})
    erase(host)
    host.edit(memory, "Owes a ladder to Fay Whitlock")
    assert "changed since you opened it" in officer.decide("removed", seen=0)
    assert host.recall(subject="tom")


def test_withheld_mentions_rebuild_the_copy_and_are_final_once_delivered(host, officer, fay):
    host.remember("Owes Fay Whitlock a ladder", subject="tom")
    id = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs()
    [(finding,)] = as_owner("SELECT id FROM privacy_finding")
    undo = f"{DESK}/mentions/decide?only={finding}"
    officer.decide("released", text="Is owed a ladder")
    officer.submit(undo, decision="undo")
    run_jobs()
    assert "Is owed a ladder" in officer.page(f"{DESK}/mentions")
    assert "ladder" not in officer.page(f"{DESK}/exports/{id}/report")
    officer.decide("withheld")
    run_jobs()
    files = unzip(host.send("GET", f"exports/{id}/download"))
    assert summary(files)["mentions"] == {"released": [], "withheld": 1, "waiting": 0}
    assert "no longer be undone" in officer.submit(undo, decision="undo")


@pytest.mark.parametrize("names", [("Zoë Marsh", "zoe marsh"), ("Zoe Marsh", "ZOE\u0308 Marsh")])
def test_a_name_is_found_with_and_without_its_accents(host, names):
    host.ok("PATCH", "subjects/mira", {"name": names[0]})
    host.remember(f"Owes {names[1]} a ladder", subject="tom")
    assert erase(host)["receipt"]["mentions"]["found"] == 1


def test_a_mention_that_is_edited_before_its_release_waits_in_its_new_words_too(host, officer, fay):
    memory = host.remember("Fay Whitlock fixes the boiler", subject="tom")
    host.ok("POST", "exports", {"subject": "mira"})
    run_jobs()
    host.edit(memory, "Fay Whitlock fixes the lift")
    assert "An old version" in officer.page(f"{DESK}/mentions")
    assert "fixes the lift" in officer.decide("released", text="Fixes the boiler")


def test_an_export_from_before_a_merge_is_searched_for_the_other_name(host, officer, fay):
    host.ok("PATCH", "subjects/guest", {"name": "Fay Okafor"})
    host.remember("Owes Fay Okafor a ladder", subject="tom")
    id = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs()
    assert host.ok("GET", f"exports/{id}")["mentions_waiting"] == 0
    officer.merge("mira", "guest")
    run_jobs()
    assert host.ok("GET", f"exports/{id}")["mentions_waiting"] == 1
