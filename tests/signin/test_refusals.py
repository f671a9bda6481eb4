"""Failed sign-ins in the audit trail."""

from memoryconsole.signin import refusals
from memoryconsole.tenants.setup import create_tenant
from tests.signin.steps import KIM, is_in, outcomes, sign_in
from tests.support import Staff, as_owner, columns_holding

REFUSED = "sign_in.refused"


def test_failures_are_recorded_as_codes_up_to_a_daily_limit(tenant, provider, kim, monkeypatch):
    monkeypatch.setattr(refusals, "MOST_A_DAY", 2)
    provider.set_up(kim)
    elsewhere = Staff(create_tenant("other"), "reviewer", email=KIM)
    lee = Staff(tenant, "reviewer", email="lee@example.com")
    sign_in("zznobody@example.com", "zzguess")
    assert is_in(sign_in())
    assert outcomes(REFUSED) == []

    for number in range(4):
        sign_in(KIM.upper(), "zzguess", address=f"192.0.2.{number + 10}")
    sign_in("lee@example.com", "zzguess")
    query = "SELECT object_ids[1], actor_id, reasons FROM audit_event WHERE outcome = %s"
    twice = [
        (each.member.id, None, reasons)
        for each in (kim, elsewhere)
        for reasons in ([], ["daily_limit_reached"])
    ]
    assert sorted(as_owner(query, "wrong_password")) == sorted([*twice, (lee.member.id, None, [])])
    shown = kim.page("/staff/audit", action=REFUSED).partition("<tbody")[2]
    assert "lee@example.com" in shown
    assert "Daily limit reached" in shown

    for _ in range(3):
        provider.staff("zzaccount", email="zzstranger@example.com")
    provider.alterations["/jwks"] = lambda _: {}
    provider.staff()
    assert outcomes(REFUSED) == ["no_member"] * 2 + ["provider_fault"] + ["wrong_password"] * 5
    for text in ("zznobody", "zzguess", "zzaccount", "zzstranger", "192.0.2."):
        assert columns_holding(text) == set()

    as_owner("UPDATE audit_event SET created_at = created_at - interval '25 hours'")
    sign_in(KIM, "zzguess")
    assert outcomes(REFUSED).count("wrong_password") == 7
