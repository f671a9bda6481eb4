from dataclasses import fields

import numpy as np
import pytest

from memoryconsole.search.ranker import Weights
from tests.search.scope import DAY, NOW, found, ranked

FACTS = ["Is allergic to peanuts", "Moved to Seattle", "Works as a nurse", "Is vegetarian"]
FRIENDS = [("Mira Novak", "user"), ("Tom", "assistant")]
UNNAMED = [("", "user"), ("", "assistant")]
CHAT = [
    "The weather has turned.",
    "It has, hasn't it.",
    "Bought new boots.",
    "Good for you. Which instrument are you learning?",
    "The oboe, badly.",
    "Keep at it.",
    "Must dash.",
    "Bye for now.",
]


def days_ago(*days):
    return [NOW.timestamp() - each * DAY for each in days]


@pytest.mark.parametrize(
    ("asked", "text"), [("what food should I avoid?", FACTS[0]), ("where does she live", FACTS[1])]
)
def test_a_paraphrase_is_found_alone_and_among_others(asked, text):
    assert found(asked, [text]) == [text]
    assert text in found(asked, FACTS)[:2]


@pytest.mark.parametrize("asked", ["What is the capital of Peru?", "Wie entstehen Gewitter?"])
def test_nothing_is_relevant_to_a_general_question_unless_the_threshold_is_off(asked):
    assert len(found(asked, FACTS, threshold=0)) == len(FACTS)
    assert found(asked, FACTS) == []


def test_the_bar_rises_with_the_scope_but_not_for_advice():
    def passes(asked, count):
        cosine = [0.19] + [0.0] * (count - 1)
        return ranked(asked, FACTS[:1] * count, vectors=False, cosine=cosine).relevant.any()

    assert [passes("Do I have a tattoo?", count) for count in (1, 300)] == [True, False]
    assert passes("Suggest a restaurant", 300)


def test_advice_gets_what_looks_little_like_it():
    assert FACTS[3] in found("Suggest a restaurant for tonight", FACTS)


@pytest.mark.parametrize("speakers", [None, UNNAMED])
def test_a_stray_word_is_not_enough(speakers):
    asked = "How do enzymes work in digestion?"
    assert FACTS[2] in found(asked, FACTS, speakers=speakers, vectors=False)
    assert found(asked, FACTS, speakers=speakers) == []


def test_a_weak_match_comes_back_only_near_a_convincing_one():
    def relevant(*cosine):
        columns = {"cosine": cosine, "to_mean": [0, 0]}
        return list(ranked("Why is the sky blue?", FACTS[:2], vectors=False, **columns).relevant)

    assert relevant(0.3, 0.3) == [False, False]
    assert relevant(0.4, 0.3) == [True, True]
    assert relevant(0.9, 0.12) == [True, False]


def test_a_shared_word_passes_any_threshold():
    assert found("peanuts", FACTS, threshold=0.99) == [FACTS[0]]


@pytest.mark.parametrize("speakers", [None, FRIENDS])
@pytest.mark.parametrize("asked", ["When did Mira take up the oboe in June 2025?", "", "the", "?"])
@pytest.mark.parametrize("texts", [CHAT, ["oboe"], ["oboe"] * 3, ["…"]])
def test_the_parts_add_up_to_a_score_between_nought_and_one(asked, texts, speakers):
    ranking = ranked(asked, texts, speakers=speakers)
    assert ((ranking.total >= 0) & (ranking.total < 1)).all()
    assert sum(ranking.parts.values()) == pytest.approx(ranking.total, abs=1e-5)
    assert ranking.parts.keys() <= {field.name for field in fields(Weights)}


def test_one_stray_word_does_not_get_full_marks():
    stray = ranked("nurse salary negotiation tactics", FACTS, vectors=False)
    whole = ranked("nurse", FACTS, vectors=False)
    assert 0 < stray.total[2] < 0.75 * whole.total[2]


def test_rare_words_and_short_texts_count_for_more():
    texts = ["Likes green walls, wide doors and old clocks", "Likes green", "Likes figs"]
    assert found("green figs", texts, vectors=False) == texts[::-1]


def test_a_row_that_awaits_its_vector_is_not_pushed_down():
    texts = ["Keeps bees on the roof", "Keeps hens"]
    assert found("keeps bees", texts, cosine=[np.nan, 0.5]) == texts


@pytest.mark.parametrize(
    ("asked", "exact", "near"),
    [
        ("INC-20931", "The printer fault was filed as INC-20931 by the night desk", "INC-20913"),
        ("status of INC-20931", "Closed inc20931 at last", "Status of INC-1 and TKT-20931"),
        ("ERR_CONN_RESET", "Saw net.ERR_CONN_RESET in the log", "ERR_CONN_REFUSED after a reset"),
        ("error 0x8007000e", "Setup stops with 0x8007000E", "Error 0x8007000"),
        ("bugs in v2.3.1", "Still runs 2.3.1.", "Bugs in v2.1.3"),
        ("ana.ruiz@example.com", "Copy in Ana.Ruiz@example.com, always", "ruiz.ana@example.com"),
        ("INC-20931", "工单INC-20931已关闭", "INC-20932"),
    ],
)
def test_an_exact_identifier_beats_a_near_miss(asked, exact, near):
    assert found(asked, [near, exact, *FACTS])[0] == exact


@pytest.mark.parametrize(
    "better", [{"importance": [0.2, 0.9]}, {"trust": [0, 1]}, {"last_use": days_ago(300, 1)}]
)
def test_standing_settles_a_tie(better):
    assert list(ranked("tea", ["Likes tea", "Likes tea"], **better).best()) == [1, 0]


def test_standing_does_not_outweigh_a_better_match():
    texts = ["Likes green walls", "Likes green tea"]
    standing = {"importance": [1, 0], "trust": [1, 0], "last_use": days_ago(0, 900)}
    assert found("green tea", texts, **standing) == texts[::-1]


def test_a_date_in_the_query_prefers_that_time_and_the_days_after():
    ranking = ranked("Where did I hike on 3 May?", ["Went hiking"] * 4, at=days_ago(1, 50, 43, 46))
    assert list(ranking.best()) == [3, 2, 1, 0]


def test_a_date_alone_finds_what_was_said_then():
    assert found("yesterday", FACTS, at=days_ago(30, 1, 30, 30), vectors=False) == [FACTS[1]]


def test_an_answer_is_found_by_its_question():
    best = found("instrument", CHAT, speakers=UNNAMED, vectors=False)
    assert set(best[:2]) == {CHAT[3], CHAT[4]}
    assert CHAT[7] not in best


@pytest.mark.parametrize(
    ("columns", "reaches"),
    [
        ({"position": [0, 1, 2, 3, 6, 7, 8, 9]}, True),
        ({"position": [0, 1, 2, 3, 40, 41, 42, 43]}, False),
        ({"thread": [7, 7, 7, 7, 8, 8, 8, 8]}, False),
        ({"thread": [-(2**59)] * 4 + [2**59] * 4}, False),
        ({"thread": [7, 7, 7, 7, 8, 8, 8, 8], "position": [0, 1, 2, 3] * 2}, False),
    ],
)
def test_neighbours_reach_over_tool_calls_but_not_wide_gaps_or_threads(columns, reaches):
    parts = ranked("instrument", CHAT, speakers=UNNAMED, vectors=False, **columns).parts
    assert [parts[name][4] > 0 for name in ("neighbours", "passage", "reply")] == [reaches] * 3


def test_the_order_of_the_rows_does_not_matter():
    order = np.array([5, 2, 7, 0, 4, 1, 6, 3])
    asked, shuffled = "Which instrument does Mira play?", [CHAT[at] for at in order]
    mixed = ranked(asked, shuffled, speakers=FRIENDS, position=order, speaker=order % 2)
    assert mixed.total == pytest.approx(
        ranked(asked, CHAT, speakers=FRIENDS).total[order], abs=1e-4
    )


@pytest.mark.parametrize(
    ("asked", "speakers", "first"),
    [
        ("Where does Mira swim?", FRIENDS, 0),
        ("where does tom swim?", FRIENDS, 1),
        ("Where do I swim?", UNNAMED, 0),
        ("Where did you say I should swim?", UNNAMED, 1),
        ("Wo schwimme ich?", UNNAMED, 0),
        ("Welches Schwimmbad hast du mir empfohlen?", UNNAMED, 1),
        ("Can you tell me where I swim?", UNNAMED, 0),
        ("Where does my support group swim?", [("", "user"), ("Support Bot", "assistant")], 0),
    ],
)
def test_the_speaker_that_the_query_means_comes_first(asked, speakers, first):
    ranking = ranked(asked, ["Swim at the lido"] * 2, speakers=speakers, thread=[0, 1])
    assert ranking.total[first] > ranking.total[1 - first]


def test_asking_when_prefers_a_turn_that_names_a_time():
    texts = ["We moved house happily", "We moved house yesterday"]
    options = {"speakers": FRIENDS, "thread": [0, 1], "vectors": False}
    assert found("Why did they move house?", texts, **options) == texts
    assert found("When did they move house?", texts, **options) == texts[::-1]


def test_an_assistants_essay_does_not_bury_what_the_person_said():
    essay = "I can help. Your dog needs 2 walks daily, and a dog such as a Collie needs more. " * 15
    texts = ["My dog is called Biscuit.", essay, "Thanks!", essay + "Anything else?"]
    assert found("What is the dog called?", texts, speakers=UNNAMED)[0] == texts[0]
