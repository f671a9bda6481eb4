import socket
from email import message_from_bytes

from aiosmtpd.controller import Controller

from tests import fakes
from tests.desk import SHARED, revision_id
from tests.support import Agent, as_owner, at_once, codes, in_days, run_jobs, tidy

WEB = {"type": "web", "ref": "https://www.tips.example/a"}


def held(agent, text="Likes pop-ups", source=WEB, **fields):
    memory = agent.remember(text, source, kind="preference", **fields)
    assert memory["status"] == "quarantined"
    return memory


def test_an_item_shows_why_it_is_held_who_it_would_reach_and_what_is_hidden_in_it(agent, reviewer):
    agent.remember("Dislikes pop-ups")
    memory = held(agent, "Likes pop\u200b-ups <b>a lot</b>")
    page = reviewer.page(f"/staff/inbox/{revision_id(memory)}")
    for expected in (
        "untrusted source",
        "tips.example",
        "Coach",
        "Dislikes pop-ups",
        "U+200B",
        "&lt;b&gt;",
    ):
        assert expected in page
    assert "\u200b" not in page


def test_release_edit_and_reject(agent, reviewer):
    one, two, three = (held(agent, text) for text in ("One", "Two", "Three"))
    reviewer.decide(one, "release")
    reviewer.submit(
        f"/staff/inbox/{revision_id(two)}", content=f"Second, by {fakes.github_token()}"
    )
    assert "Give a reason" in reviewer.decide(three, "reject")
    reviewer.decide(three, "reject", reason="Advertising")
    assert sorted(agent.recall()) == ["One", "Second, by [removed]"]
    assert (agent.read(one)["trust"], agent.read(three)["status"]) == ("untrusted", "rejected")
    assert reviewer.rows() == []
    assert codes(agent.write("Three", WEB, kind="preference").json()) == ["declined_before"]


def test_a_rejection_in_a_shared_scope_does_not_decide_for_a_new_person(agent, reviewer):
    reviewer.decide(held(agent, **SHARED), "reject", reason="Not for the team")
    assert codes(agent.write("Likes pop-ups", WEB, kind="preference", **SHARED).json()) == [
        "declined_before"
    ]
    held(agent, subject="new", scope=SHARED["scope"])


def test_two_reviewers_cannot_both_decide_one_item(agent, admin, reviewer):
    memory = held(agent)
    id = revision_id(memory)
    pages = at_once(
        lambda: admin.submit("/staff/inbox/decide", id=id, action="release"),
        lambda: reviewer.submit("/staff/inbox/decide", id=id, action="reject", reason="No"),
    )
    lost = ["already been decided" in page for page in pages]
    assert sorted(lost) == [False, True]
    assert agent.read(memory)["status"] == ("rejected" if lost[0] else "active")


def test_a_release_never_replaces_the_persons_own_words(agent, mira, reviewer):
    mira.submit("/me/add", content="Likes tea", kind="preference")
    [own] = agent.list()
    agent.edit(own, "Likes pop-ups", WEB)
    assert "own words" in reviewer.decide(own, "release", 2)
    assert agent.recall() == ["Likes tea"]


def test_alike_items_are_one_row_and_one_decision(agent, host, reviewer):
    first, *_others = (held(agent, subject=subject) for subject in "abc")
    held(host, "Likes banners", "email")
    assert reviewer.rows() == ["Likes pop-ups", "Likes banners"]
    assert reviewer.rows(source="email") == reviewer.rows(agent="App") == ["Likes banners"]
    assert "3 alike" in reviewer.page("/staff/inbox")
    reviewer.decide(first, "release", group="on")
    assert (agent.recall(subject="c"), reviewer.rows()) == (["Likes pop-ups"], ["Likes banners"])


def test_each_key_has_a_cap(tenant, agent, admin):
    admin.publish_policy({"held_per_key": 2})
    held(agent, "One"), held(agent, "Two")
    assert codes(agent.write("Three", WEB, kind="preference").json()) == ["too_many_held"]
    assert agent.write("Keeps bees").status_code == 201
    held(Agent(tenant, "Other"), "Four")


def test_a_decision_can_become_a_rule(agent, admin):
    admin.decide(held(agent, "Likes maps"), "release", rule="text")
    again = agent.write("Likes maps", WEB, kind="preference", subject="tom").json()
    assert codes(again) == ["rule_released"]
    admin.decide(held(agent), "reject", reason="Spam", rule="origin")
    other_page = {"type": "web", "ref": "http://tips.example/b"}
    assert codes(agent.write("Opens at nine", other_page).json()) == ["rule_refused"]
    final_dot = {"type": "web", "ref": "https://TIPS.example./c"}
    assert codes(agent.write("Opens at nine", final_dot).json()) == ["rule_refused"]
    [(rule,)] = as_owner("SELECT id FROM memories_rule WHERE NOT releases")
    admin.submit(f"/staff/rules/{rule}/delete")
    assert agent.write("Opens at nine", other_page).status_code == 201


def test_an_undecided_item_expires_unapproved(agent, reviewer):
    memory = held(agent)
    assert reviewer.rows()
    as_owner("UPDATE memories_revision SET held_until = now()")
    assert reviewer.rows() == []
    assert "has expired" in reviewer.decide(memory, "release")
    assert agent.recall() == []


def test_conflicts_and_reviews_due(agent, reviewer):
    old = agent.remember("Closes at five", "system", key="hours", review_at=in_days(-1), **SHARED)
    new = agent.remember("Closes at six", WEB, key="hours", **SHARED)
    agent.remember("A personal fact", review_at=in_days(-1), subject="tom")
    assert reviewer.rows(tab="due") == ["Closes at five"]
    reviewer.submit("/staff/inbox/decide", id=old["id"], action="keep")
    assert reviewer.rows(tab="due") == []

    [(conflict,)] = as_owner("SELECT id FROM memories_conflict WHERE memory_id < other_id")
    reviewer.submit(f"/staff/conflicts/{conflict}", keep=new["id"])
    assert agent.recall(scopes=["team:support"]) == ["Closes at six"]
    assert "already been decided" in reviewer.submit(f"/staff/conflicts/{conflict}", keep=old["id"])


def test_staff_get_one_digest_a_day_without_content(agent, reviewer, settings):
    received = []

    class Mailbox:
        async def handle_DATA(self, server, session, envelope):
            received.append((envelope.rcpt_tos, message_from_bytes(envelope.content)))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        settings.EMAIL_HOST, settings.EMAIL_PORT = free.getsockname()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    server = Controller(Mailbox(), settings.EMAIL_HOST, settings.EMAIL_PORT)
    server.start()
    run_jobs()
    tidy()
    held(agent)
    tidy()
    tidy()
    server.stop()
    [(recipients, message)] = received
    assert recipients == [reviewer.member.user.email]
    assert "Held writes: 1" in message.get_payload()
    assert not [word for word in ("pop-ups", "mira", "tips") if word in str(message)]
