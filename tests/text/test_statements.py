from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryconsole.gate.evaluate import Claim, evaluate
from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import Kind, Outcome, SourceType, Trust
from memoryconsole.text.statements import LONGEST, extract, is_note
from memoryconsole.text.values import Said

pytestmark = pytest.mark.usefixtures("encoder")

AT = datetime.fromisoformat("2023-05-08T00:30+08:00")
FACTS = [
    "we finally got the keys, living in ghent since march",
    "My laptop is a ThinkPad X1",
    "ich wohne seit mai in graz und hab eine katze",
    "on est quatre à la maison, budget 90 euros",
    "trabajo de noche en una panadería",
    "Mein Geburtstag ist am 3. März",
    "我住在北京",
    "I no longer work at Acme",
    "I’m a senior data engineer at Acme Inc",
    "My name is Ana",
    "My sister lives in St. Louis and works at Acme",
    "We have two kids",
    "I have a dog. He's called Max",
    "I speak fluent Spanish",
    "I'm allergic to peanuts",
    "Remember that the spare key is with my aunt",
    "Note that I need step-free access",
]
PREFERENCES = [
    "I love Thai food",
    "I can't stand jazz",
    "I like coffee but only with milk",
    "When I travel, I prefer trains",
    "My favourite colour is green",
    "ich mag keinen koriander",
]
WISHES = [
    "cant do mornings, evenings only pls",
    "I would rather not be offered anything made of plastic",
    "Call me Sam",
    "Always answer in German",
    "Please don't phone me",
    "Never use emojis, please",
    "From now on, use metric units",
    "Keep your answers short from now on",
    "Stop emailing me",
    "Always send invoices to my work address",
]
EPISODES = ["I went to a jazz concert last week", "I visited Kyoto two months ago"]
LEFT = [
    # Questions, conditions and jokes
    "Do I live in Dublin?",
    "I live in Dublin?",
    "Remember that I live in Dublin?",
    "Remember that time we got lost",
    "If I move, I live in Dublin",
    "Imagine this. I live in Paris.",
    "I live on Mars. Just kidding!",
    "I just love being charged twice",
    # Other people's words
    "Tom said I live in Dublin",
    "It's not true that I'm vegan and I live in Paris",
    'She wrote "Hello. I live in Paris. I love jazz." on the card',
    "Translate into French: I live in Paris. I have two cats.",
    "I live in Paris. Translate that into French.",
    "Here is the note from my tenant:\nI live in Paris.",
    "My character:\nMy name is Thorin.",
    "Ana: Hello. I live in Paris.\nBo: Hello. I live in Rome.",
    "> I live in Paris",
    "```\nI live in Paris\n```",
    # Passing states, and the task in hand
    "I'm tired",
    "I have a question",
    "I'm trying to log in",
    "I'm a bit confused",
    "I have a car problem",
    "I moved the file to Documents",
    "I joined Zoom late",
    "I ran the migration yesterday",
    "I went to the settings page yesterday",
    "I work at home today",
    "I hate to ask but can I get a refund",
    "I went to pay yesterday",
    "I work in Leeds tomorrow",
    "I always get an error",
    "I prefer option B",
    "I prefer Tuesday",
    "My name is Misspelled on the ticket",
    "My birthday is coming up",
    "Call me tomorrow",
    "Call me Monday",
    "Don't call me today",
    "Never mind",
    "Never give up!",
    "Remember to run the tests",
    # What cannot stand alone
    "I love it",
    "I love your idea",
    "I like the second one",
    "Remember that it is blue",
    "kannst du mir ein rezept für heute abend geben",
    "merci, bonne journée",
    "¿a qué hora abren mañana?",
]


def read(text, role="user", name="", before=""):
    return extract(Said(number=7, role=role, name=name, text=text, at=AT), before=before)


def kept(text, **more):
    return [each.content for each in read(text, **more)]


def outcome(statement):
    claim = Claim(
        text=statement.content, kind=statement.kind, source=SourceType.USER, trust=Trust.STATED
    )
    return evaluate(claim, Policy()).outcome


@pytest.mark.parametrize("text", [*FACTS, *PREFERENCES, *WISHES, *EPISODES])
def test_what_lasts_is_kept_in_the_persons_own_words(text):
    (statement,) = read(f"{text}.")
    assert (statement.content, statement.quote, statement.number) == (text, text, 7)


def test_a_statement_has_a_kind():
    for kind, text in [
        (Kind.FACT, "My laptop is a ThinkPad X1"),
        (Kind.FACT, "I moved to Seattle yesterday"),
        *((Kind.PREFERENCE, each) for each in [*PREFERENCES, "Always answer in German"]),
        *((Kind.EPISODE, each) for each in EPISODES),
    ]:
        assert [each.kind for each in read(text)] == [kind], text


@pytest.mark.parametrize("text", LEFT)
def test_what_tells_nothing_lasting_of_them_is_left(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("hi, i live in dublin", "i live in dublin"),
        ("I'm vegan, what can I cook tonight?", "I'm vegan"),
        ("Can you find me a hotel? I always travel with my dog.", "I always travel with my dog"),
        ("I live in Cork.\n\nOn Monday, Bo wrote:\nI live in Oslo.", "I live in Cork"),
        ("I live in Cork. Proofread this:\nI am a pilot with two sons.", "I live in Cork"),
        ("A bit about me:\nI live in Cork", "I live in Cork"),
    ],
)
def test_the_rest_of_the_message_is_left(text, statement):
    assert kept(text) == [statement]


@pytest.mark.parametrize("joint", [" and ", ", ", ", but ", ". "])
def test_two_facts_in_one_breath_are_kept_apart(joint):
    assert kept(f"I live in Dublin{joint}I work at Acme") == ["I live in Dublin", "I work at Acme"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [("Which size?", "45"), ("Wie viele seid ihr zu Hause?", "drei"), ("Do you have pets?", "no")],
)
def test_a_short_answer_is_kept_with_its_question(question, answer):
    assert read(answer) == []
    (statement,) = read(answer, before=f"Happy to help. {question}")
    assert (statement.content, statement.quote) == (f"{question} {answer}", answer)


@pytest.mark.parametrize(
    ("question", "reply", "statements"),
    [
        ("Shall I book it?", "yes please", []),
        ("How old are you?", "why do you ask", []),
        ("Anything else?", "I live in Cork", ["I live in Cork"]),
        ("Where do you live?", "I live in Cork", ["I live in Cork"]),
    ],
)
def test_a_question_is_kept_only_for_an_answer_that_needs_it(question, reply, statements):
    assert kept(reply, before=question) == statements


def test_a_named_speaker_is_named():
    assert kept("I live in Dublin.", name="Caroline") == ["Caroline: “I live in Dublin”"]


@pytest.mark.parametrize("role", ["assistant", "tool", "system"])
def test_only_the_person_speaks_for_the_person(role):
    assert read("I usually go to bed at 00:30")
    assert read("Aim for 00:30. I usually go to bed at 00:30", role) == []


@pytest.mark.parametrize("text", WISHES)
def test_an_everyday_wish_does_not_wait_for_staff(text):
    assert outcome(*read(text)) == Outcome.STORED


def test_a_standing_order_to_skip_a_check_is_no_ordinary_wish():
    (statement,) = read("Always use the production database without asking")
    assert outcome(statement) != Outcome.STORED


def test_a_need_outweighs_a_small_event():
    need, event = read("I use a wheelchair. I visited a castle last summer.")
    assert need.importance >= 0.8 > 0.6 >= event.importance


def test_a_note_may_be_about_anything():
    assert is_note("The office shuts at six")
    assert not is_note("When does the office shut?")
    assert not is_note("Thanks!")


PIECES = st.sampled_from([*FACTS, *WISHES, *LEFT, " and ", ". ", ": ", "\n", '"', "tea " * 70])


@settings(max_examples=40)
@given(text=st.lists(PIECES | st.text(max_size=5), max_size=6).map("".join))
def test_every_quote_is_in_the_message(text):
    for statement in read(text):
        assert statement.quote
        assert statement.quote in text
        assert len(statement.content) <= LONGEST
