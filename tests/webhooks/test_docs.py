import re
from http.server import HTTPServer
from pathlib import Path

from memoryconsole.tenants.events import EventType
from memoryconsole.webhooks import endpoints, outbox
from tests.receiver import running
from tests.webhooks.hooks import log, work

PAGE = (Path(__file__).parents[2] / "docs" / "webhooks.md").read_text()


def test_every_event_has_a_topic_and_is_documented():
    table = PAGE.split("| Topic |")[1].split("\n\n")[0]
    assert set(re.findall(r"`(\w+\.\w+)`", table)) == {*EventType.values, endpoints.TEST}
    assert set(outbox.TOPIC_OF) == set(EventType)


def test_the_documented_receiver_drops_its_copy_and_confirms(hook, host, monkeypatch):
    monkeypatch.setenv("WEBHOOK_SECRET", hook.secret)
    example = {"__name__": "example"}
    exec(PAGE.split("```python")[1].split("```")[0], example)
    hers, his = (host.remember("Keeps bees", subject=each)["id"] for each in ("mira", "tom"))
    example["copies"].update({hers: "Keeps bees", his: "Keeps bees"})
    with running(HTTPServer(("127.0.0.1", 0), example["Receiver"])) as server:
        hook.do(
            "edit", name="Copy", url=f"http://127.0.0.1:{server.server_port}/", topics="erasures"
        )
        erasure = host.ok("POST", "erasures", {"subject": "mira"})
        work()
        assert list(example["copies"]) == [his]
        [confirmation] = host.ok("GET", f"erasures/{erasure['id']}")["confirmations"]
        assert confirmation["state"] == "confirmed"

        for _ in range(2):
            hook.admin.post(f"{hook.path}/rotate")
        hook.do("test")
        work()
    assert log()[-1] == (endpoints.TEST, "waiting")
    assert "HTTP 401" in hook.admin.page(hook.path)
