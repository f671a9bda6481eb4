"""No export delivers what was withdrawn before its download, with or without a worker."""

import json
import re

import pytest
from django.test import Client

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.privacy import archive
from tests.imports.steps import preview
from tests.privacy.desk import DESK, summary, unzip
from tests.support import Person, as_owner, at_once, columns_holding, run_jobs


class Copy:
    """One export of Mira's, and every way of fetching it."""

    def __init__(self, host, officer):
        self.host, self.officer, self.person = host, officer, Person(host, "mira")
        self.id = host.ok("POST", "exports", {"subject": "mira"})["id"]
        run_jobs()
        self.shared = host.ok("POST", f"exports/{self.id}/shares")

    def by(self, road):
        return {
            "api": lambda: self.host.send("GET", f"exports/{self.id}/download"),
            "person": lambda: self.person.get(f"/me/data/copy/{self.id}"),
            "officer": lambda: self.officer.get(f"{DESK}/exports/{self.id}/download"),
            "link": lambda: Client().post(self.shared["url"], {"code": self.shared["code"]}),
        }[road]()

    def files(self):
        """As the officer checks it, which is no delivery."""
        return unzip(self.by("officer"))


ROADS = ["api", "person", "officer", "link"]


def run_only(kind):
    """One step of each job of this kind that waits now, as if the others were behind it."""
    for job in list(Job.objects.filter(kind=kind)):
        queue.run(job.tenant_id, job.id)


def set_state(host, goal, version, subject="mira"):
    body = {"subject": subject, "state": {"goal": goal}}
    host.ok("PUT", "threads/t/state", body, headers={"If-Match": str(version)})


def test_what_is_deleted_during_the_build_is_not_delivered(host, mira, monkeypatch):
    bees = host.remember("Keeps zzbees")
    id, write = host.ok("POST", "exports", {"subject": "mira"})["id"], archive.write

    def write_and_delete(export):
        size = write(export)
        at_once(lambda: mira.forget(bees))
        return size

    with monkeypatch.context() as patched:
        patched.setattr(archive, "write", write_and_delete)
        run_only(kinds.EXPORT)
    assert as_owner("SELECT count(*) FROM privacy_part") == [(1,)]
    assert host.send("GET", f"exports/{id}/download").status_code == 409
    assert host.ok("GET", f"exports/{id}")["state"] == "running"
    run_jobs()
    assert "zzbees" not in str(unzip(host.send("GET", f"exports/{id}/download")))


def test_every_file_shows_the_same_moment(host, monkeypatch):
    host.remember("Keeps hens")
    id, write_list = host.ok("POST", "exports", {"subject": "mira"})["id"], archive._write_list

    def write_and_add(file, documents):
        count = write_list(file, documents)
        monkeypatch.undo()
        at_once(lambda: host.remember("Keeps zzbees"))
        return count

    monkeypatch.setattr(archive, "_write_list", write_and_add)
    run_jobs()
    assert columns_holding("zzbees")
    files = unzip(host.send("GET", f"exports/{id}/download"))
    assert "Keeps hens" in files["report.html"]
    assert "zzbee" not in str(files)


@pytest.mark.parametrize("road", ROADS)
def test_a_correction_holds_by_every_road(host, officer, road):
    wasps = host.remember("Keeps wasps")
    copy = Copy(host, officer)
    host.edit(wasps, "Keeps bees")
    assert copy.by(road).status_code in (409, 410)
    run_jobs()
    versions = json.loads(unzip(copy.by(road))["memories.json"])
    assert {each["content"]: each["current"] for each in versions} == {
        "Keeps bees": True,
        "Keeps wasps": False,
    }


def test_a_refused_share_starts_the_new_build(host, officer):
    wasps = host.remember("Keeps wasps")
    copy = Copy(host, officer)
    host.edit(wasps, "Keeps bees")
    assert host.send("POST", f"exports/{copy.id}/shares").status_code == 409
    run_jobs()
    assert host.send("POST", f"exports/{copy.id}/shares").status_code == 201


def erasing_a_memory(host, officer):
    memory = host.remember("Keeps zzgone")
    return lambda: host.ok("POST", "erasures", {"memory": memory["id"]})


def erasing_a_thread(host, officer):
    host.say("t", ("user", "Hello zzgone"))
    return lambda: host.ok("POST", "erasures", {"subject": "mira", "thread": "t"})


def erasing_one_source_of_two(host, officer):
    host.remember("Keeps hens", {"type": "system", "ref": "crm", "quote": "zzgone"})
    return lambda: host.ok("POST", "erasures", {"source": {"ref": "crm"}})


def erasing_someone_who_waits_for_a_copy(host, officer):
    host.ok("PATCH", "subjects/tom", {})
    host.remember("Lent zzgone a ladder", mentions=["tom"])
    officer.take_in("access", "tom")
    return lambda: host.ok("POST", "erasures", {"subject": "tom"})


def releasing_a_hold_on_what_was_deleted(host, officer):
    memory = host.remember("Keeps zzgone")
    hold = officer.hold()
    host.ok("DELETE", f"memories/{memory['id']}")
    return lambda: officer.submit(f"{DESK}/holds/{hold}/release")


def replacing_a_threads_state(host, officer):
    host.say("t", ("user", "Hello"))
    set_state(host, "zzgone", 0)
    return lambda: set_state(host, "Rest", 1)


def correcting_a_name(host, officer):
    host.ok("PATCH", "subjects/mira", {"name": "Zzgone"})
    return lambda: host.ok("PATCH", "subjects/mira", {"name": "Mira"})


def discarding_an_upload(host, officer):
    person = Person(host, "mira")
    page = preview(person, "Keeps zzgone")
    return lambda: person.submit(page, action="discard")


@pytest.mark.parametrize(
    "plant",
    [
        erasing_a_memory,
        erasing_a_thread,
        erasing_one_source_of_two,
        erasing_someone_who_waits_for_a_copy,
        releasing_a_hold_on_what_was_deleted,
        replacing_a_threads_state,
        correcting_a_name,
        discarding_an_upload,
    ],
)
def test_a_withdrawal_holds_before_any_worker_has_seen_it(host, officer, plant):
    withdraw = plant(host, officer)
    host.remember("Keeps hens")
    copy = Copy(host, officer)
    assert "zzgone" in str(copy.files()).lower()
    withdraw()
    assert copy.by("api").status_code == 409
    run_only(kinds.EXPORT)
    early = copy.by("officer")
    assert early.status_code == 409 or "zzgone" not in str(unzip(early)).lower()
    run_jobs()
    assert "Keeps hens" in copy.files()["report.html"]
    assert "zzgone" not in str(copy.files()).lower()


def test_what_a_hold_keeps_is_delivered_as_deleted(host, officer):
    memory = host.remember("Keeps bees")
    host.say("t", ("user", "Hello"))
    officer.hold()
    copy = Copy(host, officer)
    host.ok("DELETE", "threads/t/messages", subject="mira")
    assert copy.by("api").status_code == 409
    host.ok("DELETE", f"memories/{memory['id']}")
    run_jobs()
    assert json.loads(copy.files()["memories.json"])[0]["deleted_at"]
    assert json.loads(copy.files()["records/threads_thread.json"])[0]["hidden_at"]


def test_an_erasure_ends_their_exports_at_once(host, officer):
    host.remember("Keeps bees")
    copy = Copy(host, officer)
    assert copy.files()
    host.ok("POST", "erasures", {"subject": "mira"})
    assert [copy.by(road).status_code for road in ("link", "api", "officer")] == [410, 404, 404]


def test_an_export_that_is_not_built_yet_does_not_hold_up_an_erasure(host):
    host.remember("Keeps zzbees")
    host.ok("POST", "exports", {"subject": "mira"})
    erasure = host.ok("POST", "erasures", {"subject": "mira"})["id"]
    run_only(kinds.ERASE)
    run_jobs()
    assert host.ok("GET", f"erasures/{erasure}")["state"] == "done"


def test_ordinary_use_leaves_an_export_as_it_is(host, officer):
    host.remember("Keeps bees")
    host.say("t", ("user", "Hello"))
    copy = Copy(host, officer)
    built = copy.files()
    host.remember("Lives in Ghent")
    host.say("t", ("assistant", "Hello"), ("user", "I work at Oak"))
    host.recall("bees")
    Person(host, "mira").page("/me/data")
    run_jobs()
    assert unzip(copy.by("api")) == built


def test_their_page_starts_the_new_build(host, officer):
    wasps = host.remember("Keeps wasps")
    copy = Copy(host, officer)
    copy.person.correct(wasps, "Keeps bees")
    assert "Being prepared" in copy.person.page("/me/data")


def test_a_zip_that_an_earlier_release_built_is_built_again(host, officer):
    host.remember("Keeps bees")
    copy = Copy(host, officer)
    as_owner("UPDATE privacy_part SET marks = NULL, data = 'unreviewed'")
    assert copy.by("link").status_code == 409
    run_jobs()
    assert "Keeps bees" in unzip(copy.by("link"))["report.html"]


def released(host, officer, text="Owes Mira Okafor a zzladder"):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Okafor"})
    copy = Copy(host, officer)
    officer.decide("released", text=text)
    run_jobs()
    assert "zzladder" in str(copy.files())
    return copy


def correcting(host, officer, memory):
    host.edit(memory, "Owes nothing")


def erasing_its_owner(host, officer, memory):
    host.ok("POST", "erasures", {"subject": "tom"})


def deleting_under_a_hold(host, officer, memory):
    officer.hold("tom")
    host.ok("DELETE", f"memories/{memory['id']}")


@pytest.mark.parametrize("withdraw", [correcting, erasing_its_owner, deleting_under_a_hold])
def test_a_released_mention_goes_when_its_owner_withdraws_it(host, officer, withdraw):
    memory = host.remember("Owes Mira Okafor a zzladder", subject="tom")
    copy = released(host, officer)
    withdraw(host, officer, memory)
    assert copy.by("api").status_code == 409
    run_jobs()
    assert "zzladder" not in str(copy.files())
    assert "privacy_finding.released" not in columns_holding("zzladder")


def test_a_released_mention_waits_again_when_its_text_changes(host, officer):
    host.say("t", ("user", "Hello"), subject="tom")
    set_state(host, "Repay Mira Okafor her zzladder", 0, "tom")
    copy = released(host, officer)
    set_state(host, "Thank Mira Okafor", 1, "tom")
    assert copy.by("api").status_code == 409
    run_jobs()
    assert "zzladder" not in str(copy.files())
    assert summary(copy.files())["mentions"] == {"released": [], "withheld": 0, "waiting": 1}


def test_a_mention_that_changed_while_the_officer_read_it_is_not_released(host, officer):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Okafor"})
    host.say("t", ("user", "Hello"), subject="tom")
    set_state(host, "Repay Mira Okafor her zzladder", 0, "tom")
    Copy(host, officer)
    seen = re.search(r'name="seen-.+?" value="(.+?)"', officer.page(f"{DESK}/mentions"))[1]
    set_state(host, "Thank Mira Okafor", 1, "tom")
    assert "has changed" in officer.decide("released", text="zzladder", seen=seen)
    assert columns_holding("zzladder") == set()


def test_a_mention_that_an_earlier_release_let_out_waits_with_its_redaction(host, officer):
    host.remember("Owes Mira Okafor a zzladder", subject="tom")
    copy = released(host, officer, "Someone owes her a zzladder")
    as_owner("UPDATE privacy_finding SET mark = NULL; UPDATE privacy_part SET marks = NULL")
    assert copy.by("api").status_code == 409
    run_jobs()
    assert "zzladder" not in str(copy.files())
    assert "Someone owes her a zzladder</textarea>" in officer.page(f"{DESK}/mentions")
