from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryconsole.text.extracts import summarise
from memoryconsole.text.values import SECTIONS, Said

PLACED = [
    ("user", "I want to sleep earlier", "facts"),
    ("user", "My budget is 900 euros.", "facts"),
    ("user", "Can you book a table for four on Friday?", "facts"),
    ("user", "Where is my parcel from the shoe shop?", "facts"),
    ("user", "Don't touch the public API.", "facts"),
    ("user", "My order number is 48213.", "identifiers"),
    ("user", "It breaks in app/views.py", "identifiers"),
    ("user", "Restarting the router didn't help.", "failed"),
    ("user", "That worked, thanks!", "worked"),
    ("user", "Let's go with the cheaper plan.", "worked"),
    ("user", "I'll send the photos tonight.", "next"),
    ("user", "Ich möchte meinen Vertrag kündigen.", "facts"),
    ("user", "我想取消我的订单。", "facts"),
    ("assistant", "I opened ticket SUP-1042.", "identifiers"),
    ("assistant", "I've issued a full refund.", "worked"),
    ("assistant", "Your parcel is still in transit.", "status"),
    ("assistant", "I'll check with the warehouse.", "next"),
    ("tool", "ConnectionError: connection refused", "failed"),
    ("tool", "Installed django 5.2.1", "identifiers"),
]
SMALL_TALK = [
    ("user", "Hi!"),
    ("user", "Thanks, that's great. Have a nice day!"),
    ("user", "Hello there, how are you?"),
    ("user", "I'm fine, thanks"),
    ("user", "Perfect, much appreciated!"),
    ("user", "谢谢"),
    ("assistant", "Happy to help! Let me know if you need anything else."),
    ("assistant", "If that fails, try another cable."),
    ("tool", '{"ok": true, "error": null}'),
    ("tool", "Finished with 0 errors"),
]


def read(role, text):
    said = Said(number=3, role=role, text=text, at=datetime(2023, 5, 8, tzinfo=UTC))
    return [(line.section, line.text) for line in summarise(said)]


@pytest.mark.parametrize(("role", "text", "section"), PLACED)
def test_a_line_goes_to_its_section(role, text, section):
    assert read(role, text) == [(section, text)]


@pytest.mark.parametrize(("role", "text"), SMALL_TALK)
def test_small_talk_gives_nothing(role, text):
    assert read(role, text) == []


def test_what_the_assistant_suggests_is_not_the_persons():
    assert read("assistant", "Aim for 00:30. I want you to keep to a budget.") == []


def test_json_is_quoted_by_the_member():
    text = '{"id": "a7", "colour": "red", "status": "shipped", "error": "card declined"}'
    assert read("tool", text) == [
        ("identifiers", '"id": "a7"'),
        ("status", '"status": "shipped"'),
        ("failed", '"error": "card declined"'),
    ]


def test_the_error_at_the_end_of_a_long_log_is_found():
    log = "compiling\n" * 20_000 + "fatal: out of memory"
    assert read("tool", log) == [("failed", "fatal: out of memory")]


PIECES = st.sampled_from([*(text for _, text, _ in PLACED), " ", "\n", "{", '"', "long " * 60])


@settings(max_examples=80)
@given(
    role=st.sampled_from(["user", "assistant", "tool", "system"]),
    text=st.lists(PIECES | st.text(max_size=9), max_size=12).map("".join),
)
def test_lines_are_few_short_and_quoted(role, text):
    lines = read(role, text)
    assert len(lines) <= 4
    for section, line in lines:
        assert section in SECTIONS
        assert section != "facts" or role == "user"
        assert line in text
        assert 0 < len(line) <= 240
