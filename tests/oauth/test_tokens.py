from memoryconsole.privacy.merge import merge
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Subject
from tests.desk import SHARED
from tests.integrations.test_mcp import rpc, save
from tests.ledger.test_replay import back_up
from tests.oauth.steps import CALLBACK, Assistant, disconnect
from tests.privacy.desk import erase
from tests.support import as_owner, at_once, columns_holding, pass_days, tidy

REFUSED = "invalid_grant"


def search(assistant, **headers):
    params = {"name": "search_memory", "arguments": {"query": "bees"}}
    return rpc(assistant, "tools/call", params, headers).text


def test_a_token_reaches_no_more_than_a_persons_key(assistant, mira, agent):
    agent.remember("The office has bees", "system", **SHARED)
    agent.remember("Fears bees", subject="tom")
    assert assistant.connect(mira, scope="read write link privacy")["scope"] == "read write"
    save(assistant, "Keeps bees", {})
    found = search(assistant, **{"Memory-Scopes": "team:support"})
    assert ("Keeps bees" in found, "office" in found, "Fears" in found) == (True, False, False)
    assert save(assistant, "Sails", {"Memory-Subject": "tom"}).status_code == 403
    assert assistant.send("GET", "memories").status_code == 403
    assert "Helper zzname noted this" in mira.page("/me")


def test_it_gets_only_what_was_agreed(assistant, mira):
    assert assistant.connect(mira, scope="read")["scope"] == "read"
    assert assistant.refresh(scope="read write")["scope"] == "read"
    assert save(assistant, "Sails", {}).json()["result"]["isError"]
    assistant.connect(mira, {"asks_person": "on"})
    result = save(assistant, "Keeps bees", {}).json()["result"]
    assert result["structuredContent"]["outcome"] == "proposed"


def test_a_code_needs_all_that_it_was_bound_to(assistant, mira):
    code = assistant.code_from(mira)
    for change, error in [
        ({"code_verifier": ""}, REFUSED),
        ({"code_verifier": "x" * 43}, REFUSED),
        ({"client_id": Assistant(client_name="Other").client_id}, REFUSED),
        ({"client_id": ""}, "invalid_request"),
        ({"redirect_uri": "https://other.example/"}, REFUSED),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
        ({"grant_type": "refresh_token", "refresh_token": code}, REFUSED),
    ]:
        assert assistant.redeem(code, **change)["error"] == error, change
    assistant.token = code
    assert not assistant.works()
    assistant.redeem(code, redirect_uri=CALLBACK, resource="http://testserver/mcp")
    assert assistant.works()
    for secret in (code, assistant.token, *assistant.refresh_token.split(".")):
        assert columns_holding(secret[-30:]) == set()


def test_a_code_expires(assistant, mira):
    code = assistant.code_from(mira)
    pass_days(0.01)
    assert assistant.redeem(code)["error"] == REFUSED
    assert "zzname" not in mira.page("/me/assistants")


def test_a_code_used_twice_ends_the_connection(assistant, mira):
    code = assistant.code_from(mira)
    assistant.redeem(code)
    # The code alone, as in a browser's history, is not enough to end it.
    assert assistant.redeem(code, code_verifier="x" * 43)["error"] == REFUSED
    assert assistant.works()
    assert assistant.redeem(code)["error"] == REFUSED
    assert assistant.is_ended()


def test_of_two_exchanges_at_once_one_fails(assistant, mira):
    code = assistant.code_from(mira)
    answers = at_once(*[lambda: assistant.redeem(code)] * 2)
    assert sorted("error" in each for each in answers) == [False, True]


def test_a_token_lasts_an_hour_and_an_idle_connection_90_days(assistant, mira):
    assistant.connect(mira)
    for days in (0.05, 89, 89):
        pass_days(days)
        assert not assistant.works()
        assistant.refresh()
        assert assistant.works()
    pass_days(91)
    assert assistant.is_ended()


def test_a_token_works_only_at_its_resource(assistant, mira, settings):
    assistant.connect(mira)
    settings.PUBLIC_URL = "https://moved.example"
    assert assistant.is_ended()


def test_refreshing_replaces_both_tokens_and_may_be_retried(assistant, mira):
    first = assistant.connect(mira)
    assert assistant.refresh(client_id="another")["error"] == REFUSED
    second, again = at_once(*[lambda: assistant.refresh(first["refresh_token"])] * 2)
    assert second == again
    assert second["refresh_token"] != first["refresh_token"]
    assert assistant.works()
    for assistant.token in (first["access_token"], second["refresh_token"]):
        assert not assistant.works()


def test_a_spent_refresh_token_ends_the_connection(assistant, mira):
    for later in (assistant.refresh, lambda: pass_days(0.001)):
        spent = assistant.connect(mira)["refresh_token"]
        assistant.refresh()
        later()
        assert assistant.works()
        assert assistant.refresh(spent)["error"] == REFUSED
        assert assistant.is_ended()


def test_the_client_can_revoke_either_token(assistant, mira):
    for kind in ("access_token", "refresh_token"):
        token = assistant.connect(mira)[kind]
        assert assistant.call("/oauth/revoke", token=token, client_id="another") == {}
        assert assistant.works()
        assistant.call("/oauth/revoke", token=token)
        assert assistant.is_ended()


def test_turning_it_off_ends_tokens_and_codes_for_good(assistant, mira, admin):
    assistant.connect(mira)
    code = assistant.code_from(mira)
    for on in ("false", "true"):
        admin.submit("/staff/connect/personal-keys", on=on)
        assert assistant.is_ended()
        assert assistant.redeem(code)["error"] == REFUSED


def test_a_disconnection_outlasts_a_restore(assistant, mira):
    assistant.connect(mira)
    restore = back_up()
    disconnect(mira)
    restore()
    assert assistant.is_ended()
    assert columns_holding("assistant.example") == {"oauth_connection.redirect_uri"}
    tidy()
    assert columns_holding("assistant.example") == set()


def test_a_key_whose_connection_was_left_out_of_a_backup_ends(assistant, mira):
    assistant.connect(mira)
    tidy()
    assert assistant.works()
    as_owner("DELETE FROM oauth_connection")
    assert assistant.is_ended()
    assert "zzname" in mira.page("/me/assistants")
    tidy()
    assert "zzname" not in mira.page("/me/assistants")


def test_it_goes_with_the_person(assistant, mira, host):
    assistant.connect(mira)
    assert columns_holding("zzname") == {"tenants_key.label"}
    erase(host, subject="mira")
    assert columns_holding("zzname") | columns_holding("assistant.example") == set()
    assert assistant.is_ended()


def test_it_follows_the_person_through_a_merge(assistant, mira, host, tenant):
    host.remember("Keeps bees", subject="mira2")
    assistant.connect(mira)
    assert "Keeps bees" not in search(assistant)
    with tenant_scope(tenant.id):
        ids = dict(Subject.objects.values_list("external_id", "id"))
        merge(Actor(tenant), keep=ids["mira2"], other=ids["mira"])
    assistant.refresh()
    assert "Keeps bees" in search(assistant)
    erase(host, subject="mira2")
    assert assistant.is_ended()
