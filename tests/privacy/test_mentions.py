from django.contrib.postgres.fields import ArrayField
from django.db.models import CharField

from memoryconsole.catalogue.registry import tables
from memoryconsole.privacy import disclosure, findings, mentions
from tests.privacy.desk import DESK, erase, unzip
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
        "threads_message.blanks",
        "threads_messageembedding.code",
        "threads_messageembedding.signs",
        "threads_messageembedding.vector",
    }


def test_every_place_that_is_searched_or_reviewed_has_a_name_for_the_officer():
    reviewed = {name for name, rule in disclosure.RULES.items() if rule.reviewed}
    searched = {model._meta.db_table for model in mentions.SEARCHED}
    assert searched | reviewed == findings.PLACES.keys()
