from hypothesis import given
from hypothesis import strategies as st

from memoryconsole.search import passages

PARTS = st.sampled_from(["word", " ", "\n", "\n\n", ". ", "。", "猫", "🐝", "x" * 90])


@given(st.lists(st.tuples(PARTS, st.integers(1, 60)), max_size=30))
def test_passages_join_to_give_the_text_and_none_is_long(runs):
    text = "".join(part * times for part, times in runs)
    parts = passages.split(text)
    assert "".join(parts) == text
    assert max(map(len, parts)) < 400


def test_a_text_is_cut_after_sentences_and_a_heading_stays_with_what_follows():
    sentences = [
        "# Hens\n\n1. They need feeding twice a day, with 1.5 cups of grain. ",
        "Shut them in at dusk, or the fox will be sure to have them!\n",
        "鶏は毎朝卵を産むので、忘れずに集めてください。",
        "The water freezes in winter, so look at it every morning.",
    ]
    assert passages.split("".join(sentences)) == sentences
    assert passages.split("".join(sentences[:2])) == ["".join(sentences[:2])]
