import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryconsole.api.serializers.writes import MemoryInput
from memoryconsole.api.views.recall import RecallInput
from memoryconsole.gate.vocabulary import Reason
from memoryconsole.lib import limits
from tests.support import columns_holding, in_days, item


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


BAD_WRITES = [
    ({"content": 5}, "content", "string"),
    ({"content": ["x"]}, "content", "string"),
    ({"content": None}, "content", "required"),
    ({"content": ""}, "content", "blank"),
    ({"content": " \n"}, "content", "blank"),
    ({"content": "x" * 10_001}, "content", "10000"),
    ({"content": "a\x00b"}, "content", "NUL"),
    ({"content": "a\ud800b"}, "content", "surrogate"),
    ({"subject": 7}, "subject", "string"),
    ({"subject": ""}, "subject", "blank"),
    ({"subject": "x" * 256}, "subject", "255"),
    ({"user_id": "x"}, "user_id", "Unknown"),
    ({"\ud800": 1}, "\ud800", "Unknown"),
    ({"kind": "rumour"}, "kind", "fact"),
    ({"kind": ["fact"]}, "kind", "fact"),
    ({"source": "user"}, "source", "dictionary"),
    ({"source": {}}, "source.type", "required"),
    ({"source": {"type": "user", "url": "x"}}, "source.url", "Unknown"),
    ({"source": {"type": "user", "ref": "x" * 2001}}, "source.ref", "2000"),
    ({"metadata": []}, "metadata", "object"),
    ({"metadata": nested(11)}, "metadata", "10 levels"),
    ({"metadata": {"a": "x" * 20_000}}, "metadata", "16384"),
    ({"metadata": {"a\x00": 1}}, "metadata", "NUL"),
    ({"metadata": {"a": ["\udfff"]}}, "metadata", "surrogate"),
    ({"observed_at": "yesterday"}, "observed_at", "ISO 8601"),
    ({"observed_at": "2026-02-30"}, "observed_at", "ISO 8601"),
    ({"observed_at": 1700000000}, "observed_at", "ISO 8601"),
    ({"observed_at": in_days(30)}, "observed_at", "future"),
    ({"observed_at": "0001-01-01T00:00:00+23:00"}, "observed_at", "1900"),
    ({"expires_at": "9999-12-31T23:59:59-23:00"}, "expires_at", "9000"),
    ({"importance": "high"}, "importance", "0 to 1"),
    ({"importance": True}, "importance", "0 to 1"),
    ({"confidence": 10**400}, "confidence", "0 to 1"),
    ({"derived_from": "abc"}, "derived_from", "list"),
    ({"derived_from": [1]}, "derived_from.0", "UUID"),
]


def refusal(response, status=400):
    assert response.status_code == status, response.content
    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


@pytest.mark.parametrize(("change", "field", "words"), BAD_WRITES, ids=range(len(BAD_WRITES)))
def test_a_bad_write_names_the_field_and_the_limit_and_stores_nothing(agent, change, field, words):
    [error] = refusal(agent.send("POST", "memories", item("Keeps bees") | change))["errors"]
    assert error["field"] == field
    assert words in error["detail"]
    assert columns_holding("mira") == set()


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("recall", {"limit": 0}, "limit"),
        ("recall", {"limit": "5"}, "limit"),
        ("recall", {"limit": 201}, "limit"),
        ("recall", {"token_budget": 1.5}, "token_budget"),
        ("recall", {"query": "x" * 10_001}, "query"),
        ("recall", {"scopes": "team:support"}, "scopes"),
        ("recall", {"scopes": ["kitchen"]}, "scopes"),
        ("recall", {"search": ["files"]}, "search.0"),
        ("threads/t/messages", {"messages": []}, "messages"),
        ("threads/t/messages", {"messages": [{"role": "x", "content": "y"}]}, "messages.0.role"),
        ("threads/t/messages", {"messages": [None]}, "messages.0"),
        ("threads/%00/messages", {"messages": [{"role": "user", "content": "y"}]}, "thread"),
        ("console-links", {"return_url": "javascript:alert(1)"}, "return_url"),
        ("switches", {"may_use": "no"}, "may_use"),
    ],
    ids=range(14),
)
def test_other_routes_are_as_strict(host, path, body, field):
    problem = refusal(host.send("POST", path, {"subject": "mira", **body}))
    assert [error["field"] for error in problem["errors"]] == [field]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"\xff", b'{"a": NaN}', b"[" * 100_000, b"9" * 5000],
    ids=range(8),
)
def test_a_body_that_is_not_a_json_object_is_refused(agent, body):
    refusal(agent.send("POST", "memories", body))


def test_an_infinite_number_is_refused(agent):
    body = json.dumps(item("x", metadata={"a": 1})).replace(": 1}", ": 1e999}").encode()
    assert "finite" in refusal(agent.send("POST", "memories", body))["detail"]


def test_too_large_a_body_or_batch_is_refused_whole(agent):
    huge = b" " * (limits.BODY_BYTES + 1)
    assert str(limits.BODY_BYTES) in refusal(agent.send("POST", "memories", huge), 413)["detail"]
    for items in ([item("x")] * 501, [], None):
        assert "items" in refusal(agent.send("POST", "memories/batch", {"items": items}))["detail"]
    assert agent.list() == []


def test_input_at_the_limits_and_odd_text_is_stored_as_it_came(agent):
    for content in ["ab " * 3333 + "c", "x" * 10_000, "<|endoftext|> [SEP]", "🐝", "%s {x} '; --"]:
        memory = agent.remember(content, subject="é" * 255, key="🐝" * 255, metadata=nested(10))
        assert memory["content"] == content
        assert agent.recall(content, subject="é" * 255, token_budget=9999) == [content]


def test_a_byte_order_mark_is_ignored(agent):
    assert agent.ok("POST", "memories", json.dumps(item("Keeps bees")).encode("utf-8-sig"))


def test_wrong_routes_methods_and_filters_are_problems_too(agent):
    refusal(agent.send("GET", "memories/"), 404)
    refusal(agent.send("GET", "memories/not-an-id"), 404)
    refusal(agent.send("PUT", "recall"), 405)
    for query in ({"status": "gone"}, {"cursor": "x"}, {"limit": 501}, {"q": "\x00"}):
        refusal(agent.send("GET", "memories", subject="mira", **query))
    refusal(agent.send("GET", "memories", subject=["mira", "tom"]))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=9),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize(
    ("path", "shape", "body"),
    [("memories", MemoryInput, item("x")), ("recall", RecallInput, {"subject": "mira"})],
)
@settings(max_examples=150)
@given(data=st.data())
def test_no_value_in_any_field_is_a_server_error(agent, path, shape, body, data):
    change = {data.draw(st.sampled_from(list(shape().fields))): data.draw(VALUES)}
    assert agent.send("POST", path, body | change).status_code < 500


def test_every_limit_and_reason_is_documented():
    docs = "".join(path.read_text() for path in Path(__file__).parents[2].glob("docs/*.md"))
    for name in filter(str.isupper, dir(limits)):
        assert f"{getattr(limits, name):,}" in docs, name
    for code in Reason.values:
        assert f"`{code}`" in docs
