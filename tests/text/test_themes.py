import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryconsole.text import classifier, themes
from memoryconsole.text.themes import Theme

pytestmark = pytest.mark.usefixtures("encoder")

THEMES = {
    "Name is Ana": Theme.IDENTITY,
    "Their brother's name is Tom": Theme.PEOPLE,
    "Lives in Dublin": Theme.HOME,
    "Works at Acme": Theme.WORK,
    "Loves Thai food": Theme.FOOD,
    "Prefers the aisle seat": Theme.TRAVEL,
    "Went hiking on 7 May 2023": Theme.INTERESTS,
    "Favourite band is Wilco": Theme.INTERESTS,
    "Is allergic to peanuts": Theme.HEALTH,
    "Pays by bank transfer": Theme.MONEY,
    "Wants the assistant to always answer in German": Theme.COMMUNICATION,
    "住在北京": Theme.HOME,
    "je bosse dans une usine": Theme.WORK,
}
SHARED = [
    (["Went hiking on 7 May 2023", "Went on a hike with Tom on 9 May 2023"], ["hiking"]),
    (["Hiked in Wicklow", "Wicklow hiking trip", "Hikes near Wicklow"], ["Wicklow", "Hiked"]),
    (["Took two days off last Friday", "Took two days off last Friday"], []),
    (["Baked bread", "Baked a cake", "Sold a cake"], []),
    ([], []),
]


@pytest.mark.parametrize(("text", "theme"), THEMES.items())
def test_a_memory_has_a_theme(text, theme):
    assert classifier.read(text).theme == theme


@pytest.mark.parametrize(("texts", "words"), SHARED)
def test_shared_words_are_meaningful_and_in_every_text(texts, words):
    assert themes.shared_words(texts) == words


@settings(max_examples=40)
@given(text=st.text())
def test_any_text_has_a_theme_and_shares_only_its_own_words(text):
    assert classifier.read(text).theme in Theme
    words = themes.shared_words([text, text])
    assert len(words) <= 3
    assert all(word in text for word in words)
