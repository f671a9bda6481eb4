import numpy as np

from memoryconsole.search import crowding, embedder
from tests.search.scope import ranked

CROWD = [
    f"{verb} {thing}"
    for verb in ("Plays", "Enjoys playing", "Is keen on", "Loves", "Often plays")
    for thing in ("tennis", "the sport of tennis", "tennis at the sports club")
]
OTHER = "Swims in races each summer"


def places(asked, texts):
    """The texts by score, before crowding and after."""
    ranking = ranked(asked, texts)
    order = ranking.best()
    before = [texts[at] for at in order]
    scores = ranking.total[order] * (1 - crowding.share_lost(np.array(embedder.embed(before))))
    return before, [before[at] for at in np.argsort(-scores)]


def test_something_different_gets_past_fifteen_paraphrases():
    before, after = places("Which sports does she play?", [*CROWD, OTHER])
    assert OTHER in before[10:]
    assert OTHER in after[:5]
    assert after[0] == before[0]


def test_a_few_results_on_one_subject_lose_nothing():
    embedder.fetch()
    texts = ["Plays tennis on Fridays", "Hurt her wrist at tennis", "Has a new tennis coach"]
    assert not crowding.share_lost(np.array(embedder.embed(texts))).any()
