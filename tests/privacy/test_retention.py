import pytest

from memoryconsole.audit import batches, verification
from memoryconsole.tenants.isolation import tenant_scope
from tests.privacy.desk import DESK, configure, subject_id
from tests.support import columns_holding, in_days, pass_days, sweep


def test_expired_memories_go_after_the_grace_period_and_the_lag_shows(host, officer):
    bees = host.remember("Keeps zzbees", expires_at=in_days(1))
    host.remember("In sum, zzbees", "summary", derived_from=[bees["id"]])
    host.remember("Keeps hens")
    pass_days(30)
    sweep()
    assert {each["status"] for each in host.list() if "zzbees" in each["content"]} == {"expired"}
    pass_days(3)
    assert "2\xa0days" in officer.page(f"{DESK}/retention")
    sweep()
    assert columns_holding("zzbees") == set()
    assert "2\xa0days" not in officer.page(f"{DESK}/retention")
    assert host.recall() == ["Keeps hens"]


def test_what_is_not_used_expires(tenant, host):
    configure(tenant, disuse_days=60)
    host.remember("Keeps bees")
    host.remember("Drives a van")
    pass_days(40)
    assert host.recall("bees", limit=1) == ["Keeps bees"]
    pass_days(40)
    sweep()
    assert {m["content"]: m["status"] for m in host.list()} == {
        "Keeps bees": "active",
        "Drives a van": "expired",
    }


def test_closing_a_project_expires_its_memory_for_everyone(tenant, officer, host):
    for subject in ("mira", "tom"):
        host.remember("Wants oak zzdoors", subject=subject, scope="project:kitchen")
    host.remember("Wants a pond", scope="project:garden")
    closing = {"scope": "project:kitchen", "subject": "mira"}
    assert host.ok("POST", "scope-closures", closing) == {"expired": 1}
    assert host.recall(subject="tom", scopes=["project:kitchen"])
    assert "1 memory expired" in officer.submit(
        f"{DESK}/retention/close", name="project:kitchen", act="close"
    )
    assert host.recall(scopes=["project:kitchen", "project:garden"]) == ["Wants a pond"]
    pass_days(31)
    sweep()
    assert columns_holding("zzdoors") == set()


def old_things(host, subject):
    [message] = host.say("t", ("user", f"zzsaid{subject}"), subject=subject)
    host.remember("Learned", "summary", subject=subject, derived_from=[message], kind="fact")
    origin = {"type": "user", "quote": f"zzversion{subject}"}
    host.edit(host.remember(f"zzversion{subject}", origin, subject=subject), "Corrected")
    host.remember(f"zzreplaced{subject}", subject=subject, key="k")
    host.remember("Current", subject=subject, key="k")
    host.remember(f"zzexpired{subject}", subject=subject, expires_at=in_days(1))
    recall = host.ask(subject=subject)["id"]
    host.ok("POST", "actions", {"recall": recall, "name": f"zzaction{subject}"})
    return [f"zz{each}{subject}" for each in ("said", "version", "replaced", "expired", "action")]


@pytest.mark.parametrize("stop", ["hold", "restriction"])
def test_lifetimes_delete_unless_a_hold_or_a_restriction_stops_them(tenant, host, officer, stop):
    configure(tenant, thread_days=90, revision_days=90, recall_log_days=90)
    toms, miras = old_things(host, "tom"), old_things(host, "mira")
    if stop == "hold":
        officer.hold()
    else:
        officer.submit(f"{DESK}/people/{subject_id('mira')}/restriction")
    pass_days(20)
    sweep()
    assert all(map(columns_holding, toms))
    pass_days(71)
    sweep()
    assert [marker for marker in toms + miras if columns_holding(marker)] == miras
    assert sorted(host.recall(subject="tom")) == ["Corrected", "Current", "Learned"]


def test_old_requests_and_whole_audit_batches_go(tenant, officer):
    officer.submit(f"{officer.take_in('access', name='zzasker')}/withdraw")
    pass_days(1100)
    with tenant_scope(tenant.id):
        batches.sign_next()
    assert columns_holding("zzasker")
    assert columns_holding("request.changed")
    sweep()
    assert columns_holding("zzasker") == columns_holding("request.changed") == set()
    with tenant_scope(tenant.id):
        assert verification.verify().ok
