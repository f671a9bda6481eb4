from itertools import permutations

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from memoryconsole.text import matters
from memoryconsole.text.changes import Reader
from memoryconsole.text.values import Relation

NAME = "Priya Shah"
compare, slots = Reader().compare, Reader().slots


def pairs(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


CHANGES = pairs("""
    I love Thai food | I hate Thai food
    Loves Thai food. | Priya can’t stand Thai food.
    I live in Dublin | I moved to Seattle
    Lives in Dublin | Lives in Seattle
    The user lives in Dublin | Priya Shah has just moved to Seattle
    User's home is Dublin | I live in São Paulo now
    Caroline lives in Dublin | Caroline moved to Seattle
    My sister lives in Rome | My sister moved to Paris
    I work at Acme | I work for Globex now
    Priya: “I live in Dublin” | I moved to Seattle
    Tom: “I live in Dublin” | Tom: “I moved to Seattle”
    I work at Acme | I quit Acme and now work at Globex
    I work at Acme as a designer | I started a new job at Globex as a recruiter
    Works as a nurse | Now works as a teacher
    I'm a junior developer | I was promoted to senior developer
    My name is Ana Silva | I changed my name to Ana Costa
    Favourite colour: blue | My favorite color is green
    is vegetarian | is no longer vegetarian
    I play tennis | I don't play tennis any more
    I smoke | I quit smoking
    Caroline paints | Caroline no longer paints
    My surname is Rojas | The user legally changed her surname to Costa
    My favourite film is Alien | My all-time favourite film is Arrival
""")
DOUBTS = pairs("""
    is vegetarian | is not vegetarian
    I live in Dublin | I live in Ballymote
    I live in Dublin | I live in Ohio
    My name is Robert | My name is Bob
""")
# Not plain enough to retire. Recall gives these together.
UNCLEAR = pairs("""
    Takes the 8:15 train | Takes the 8:50 train
    I live in Seattle | I moved to Dublin in 2009
    I live in Dublin and have two cats | I moved to Seattle
    I live in Dublin with my wife | I moved to Seattle
    I work at Acme as a designer | I work at Globex
    I am a nurse | I am a teacher
    My sister lives in Rome | My sister lives in Paris
    My manager is Tom | My manager is Ruth
    The Lisbon office opens at 9 | The Lisbon office opens at 10
    Drives a Honda Civic | Sold the Honda
    Prefers dark mode | Prefers light mode
    Is vegan | Eats chicken most days
    Is dating Sam | Got divorced
    Thinks Python is great | Finds Python frustrating
    Preferred contact method: email | Preferred contact method: text message
    Favourite colour is teal | Yellow is her favourite colour
    Lesson rate: 35 euros | Charges 45 euros for a lesson
    Has no driving licence | Passed the test and has a full driving licence
    Sings in a choir | Left the choir after Easter
    Club treasurer: Moira Bell | The club's treasurer is Sanjay Rao
    I work at Acme | I work for Globex
    Works as a nurse | Works as a teacher
""")
BOTH_TRUE = pairs("""
    My name is Ana | My brother's name is Tom
    Kim is CTO at Acme | Kim administers Acme's GitHub
    I live in Dublin | Caroline lives in Seattle
    I live in Dublin | Tom: “I moved to Seattle”
    I live in Dublin | Priya Nair lives in Seattle
    I live in Dublin | I live in Ireland
    I live in Brooklyn | I live in NYC
    I live in Dublin | I live in a flat
    I live in Dublin | I might move to Seattle
    I live in Dublin | I used to live in Seattle
    I live in Dublin | I don't live in Seattle
    I live in Dublin | I live in Lisbon in the summer
    I work at Acme | I also work at Globex
    I love Thai food | I love Greek food
    I love Thai food | I don't hate Thai food
    I love coffee | I hate instant coffee
    My favourite band is Wilco | My favourite band is touring Europe
    Ran 5 km on Monday | Ran 8 km on Friday
    Shoe size: 42 | Partner's shoe size: 38
    Phone theme: dark | Tablet theme: light
    Works at the office on Tuesdays | Left the keys at the office
    Phone limit is 5 GB | Tablet limit is 8 GB
    Ticket INC-20931 is about a refund | Ticket INC-2093 is about a refund
    Ticket INC-20931 is about a refund | Ticket INC-2093 concerns a refund
    Room 12 has a projector | Room 14 has a projector
    Order 4411 is on its way | Order 4412 was cancelled
    Flight LH441 leaves from gate 4 | Flight LH442 leaves from gate 6
    Pays for Dropbox | Is annoyed that Dropbox raised its prices
    Advertises on Instagram | A rival stopped advertising on Instagram
    Banks with ING | Looked at moving to another bank
    The Lisbon office opens at 9 | The Porto office opens at 10
""")
REPEATS = pairs("""
    I live in Dublin | User's home is in Dublin.
    Priya walks her dog | I walk my dog
    I don't eat meat | The user does not eat meat
    Blue is my favourite colour | My favorite color is blue
    I enjoy chess | Likes chess
    On Mondays I swim laps | I swim laps on Mondays
    我住在北京 | 我住在北京
""")
# Near misses, where asking is tolerable but merging or retiring is not.
TRAPS = pairs("""
    I live in Seattle | Years ago, I moved to Dublin
    I live in Seattle | I moved to Dublin. That was in 1999.
    I live in Seattle | Tom, my brother, lives in Dublin
    I live in Seattle | We are based in Dublin
    I live in Paris | I live in Paris, Texas
    I live in Georgia | I moved to Atlanta
    I live in Hong Kong | I live in China
    I live in Dublin | I lived in Dublin
    I work at Acme | I joined Toastmasters
    I work at IBM | I now work at International Business Machines
    I work at Acme and coach football | I work at Globex
    I work as a developer | I work as a programmer
    My job is boring | My job is well paid
    I love Thai food | I don't just love Thai food
    I love Turkey | I hate turkey
    I love it | I hate it
    I run | I never stopped running
    I like Tom | Tom likes me
    I love her dog | I love my dog
    Has a dog | Has dogs
    Likes C++ | Likes C#
    Earns 1,5 | Earns 15
    Tengo coche | No tengo coche
    Il a mangé | Il mangé
    Ich wohne in Berlin | Ich wohne in Hamburg
    我住在北京 | 我住在上海
""")


@pytest.mark.parametrize(
    ("table", "relation"),
    [(CHANGES, Relation.CHANGED), (DOUBTS, Relation.UNSURE), (REPEATS, Relation.SAME)],
    ids=["changes", "doubts", "repeats"],
)
def test_related_statements_are_told_apart_and_find_each_other(table, relation):
    assert [pair for pair in table if compare(*pair, name=NAME) is not relation] == []
    assert [(a, b) for a, b in table if not slots(a, name=NAME) & slots(b, name=NAME)] == []


@pytest.mark.parametrize(("old", "new"), BOTH_TRUE)
def test_statements_that_can_both_be_true_are_left_alone(old, new):
    assert compare(old, new, name=NAME) is Relation.UNRELATED


def test_nearly_all_unclear_changes_are_on_one_matter_and_none_is_retired(encoder):
    assert {compare(*p, name=NAME) for p in UNCLEAR} <= {Relation.UNRELATED, Relation.UNSURE}
    apart = [p for p in UNCLEAR if matters.between(*map(matters.code, p)) < matters.POSSIBLE]
    assert len(apart) <= len(UNCLEAR) / 10, apart


def test_other_matters_are_apart(encoder):
    texts = ["I live in Dublin", "Mag Pizza", "je joue du piano", "My laptop is a ThinkPad"]
    odds = [matters.between(*pair) for pair in permutations(map(matters.code, texts), 2)]
    assert max(odds) < matters.POSSIBLE


@pytest.mark.parametrize(("old", "new"), TRAPS)
def test_a_near_miss_is_neither_retired_nor_merged(old, new):
    assert compare(old, new, name=NAME) in (Relation.UNRELATED, Relation.UNSURE)


def test_different_people_do_not_share_slots():
    assert slots("Caroline lives in Dublin")
    assert not slots("Caroline lives in Dublin") & slots("Melanie lives in Dublin")


def test_a_long_text_has_no_slots_and_is_never_retired():
    text = "I live in Dublin. " * 600
    assert slots(text) == frozenset()
    assert compare(text, "I moved to Seattle") is Relation.UNRELATED


SENTENCES = [text for pair in CHANGES + DOUBTS + UNCLEAR + TRAPS for text in pair]
VOCABULARY = sorted({word for text in SENTENCES for word in text.split()} | set(",.:;'"))
TEXTS = st.one_of(
    st.text(max_size=40),
    st.sampled_from(SENTENCES),
    st.lists(st.sampled_from(VOCABULARY), max_size=8).map(" ".join),
    st.tuples(
        st.sampled_from(["I", "Priya", "The user", ""]),
        st.sampled_from(["", "no longer", "now"]),
        st.sampled_from(["lives in", "moved to", "works at", "loves", "hates"]),
        st.sampled_from(["Dublin", "Seattle"]),
    ).map(" ".join),
)


@seed(1)
@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(TEXTS, min_size=3, max_size=5), st.sampled_from(["", " ", NAME]))
def test_no_text_raises_and_a_change_always_shares_a_slot(texts, name):
    for old in texts:
        assert len(slots(old, name=name)) <= 4
        for new in texts:
            if compare(old, new, name=name) is Relation.CHANGED:
                assert slots(old, name=name) & slots(new, name=name)
