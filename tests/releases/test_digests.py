"""Known answers from the first release, for what is stored once its text is gone.

None of them may ever change. tests/maintenance/test_moving_format.py pins the keyed step.
"""

import hashlib
import itertools
import json
from datetime import UTC, datetime
from importlib import reload
from types import SimpleNamespace

import pytest
from django.core.exceptions import ImproperlyConfigured

from memoryconsole.imports import writing
from memoryconsole.integrations.mem0 import adding
from memoryconsole.memories.delete import block_words, tombstones
from memoryconsole.memories.references import origin_of
from memoryconsole.search import terms
from tests.support import codes

WORDS = {
    "The user is keeping wasps in her gardens": "garden keep wasp",
    "Skied generously in the dying light": "die generous light ski",
    "It is what it was": "",
    "Züchtet Wespen in den Gärten an der Straße": "den der garten strass wespen zuchtet",
    "Élève des guêpes à Orléans": "a des elev guep orlean",
    "¿Dónde están las canciones?": "cancion dond estan las",
    "İstanbul'da kitapları, Łódź, smørrebrød": "da istanbul kitaplari lodz smorrebrod",
    "Разводит пчёл в деревнях": "в деревн пчел развод",
    "Εκτρέφει μέλισσες στην Κρήτη": "εκτρεφ κρητ μελισσ στην",
    "يُرَبِّي النحل في الحديقة": "حديق في نحل يرب",
    "தேனீக்களை வளர்க்கிறேன்": "தேனீ வளர்",
    "שָׁלוֹם, दिल्ली में": "שלום दिल्ली में",
    "养蜜蜂 コーヒー": "コ コー ヒ ヒー ー ーヒ 养 养蜜 蜂 蜜 蜜蜂",
    "Ｆｕｌｌ ﬁles: INC-20931, 3things, café2": "20931 3things cafe2 file full inc",
}
# Stems, and pieces of endings. Every word that they make is tried.
STEMS = {
    "english": (
        "gener commun arsen inter organ univers past hop sk d agre relat geolog even",
        "s es ed ing ly y ie e al ation ize ness ful ous ive iti ment er ist ic able",
    ),
    "russian": ("пчел красив чита бега", "а я и ы ов ами ого ему ейш ость ть ся ла вш ющ нн ь"),
    "greek": ("μελισσ αγαπ γραφ παιδ", "α ες ων ος ου ια ιζ ουμε ησ ηκ ματ οτερ ακι ονται ει"),
    "arabic": ("كتب الكتاب والمدرس سيكتب", "ة ات ون ين ان ها هم كم نا ي وا ت"),
    "tamil": ("மர வளர்க்க தேனீ அவன", "கள் ை ில் ுக்கு ிறேன் ும் ின் ான் ோடு ா"),
}


def inflected(stems, endings):
    pieces = ["", *endings.split()]
    return map("".join, itertools.product(stems.split(), pieces, pieces))


def test_the_words_of_a_block():
    assert {text: " ".join(block_words.of(text)) for text in WORDS} == WORDS
    assert block_words.of("x" * 70 + " person") == ["x" * 64]
    little = " ".join(sorted(block_words.LITTLE_WORDS))
    assert hashlib.sha256(little.encode()).hexdigest()[:16] == "09265759f63a8d3f"


def test_the_stemmers_under_them():
    def digest(words):
        forms = [["words:" + each for each in block_words.of(word)] for word in words]
        return hashlib.sha256(json.dumps(forms).encode()).hexdigest()[:16]

    assert {language: digest(inflected(*parts)) for language, parts in STEMS.items()} == {
        "english": "83d4ab9239545fc8",
        "russian": "d51e2b38b27854bf",
        "greek": "4ff54d4c8a509d28",
        "arabic": "261583f0a9ca963f",
        "tamil": "3b736063482c382a",
    }


def test_an_untried_version_of_the_stemmers_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("importlib.metadata.version", lambda name: "0.2.0")
        with pytest.raises(ImproperlyConfigured, match="Install py-rust-stemmers=="):
            reload(block_words)
    reload(block_words)


def test_a_block_outlasts_a_change_to_search(host, mira, monkeypatch):
    mira.forget(host.remember("Keeps wasps in the garden"), block="on")
    monkeypatch.setattr(terms, "STOP_WORDS", terms.STOP_WORDS - {"the"})
    monkeypatch.setattr(terms, "_stem", lambda word: word[:4])
    assert codes(host.write("In the gardens, keeps a wasp").json()) == ["blocked"]


def test_the_digest_of_a_text():
    """Tombstones, reviewers' rules, duplicates, declined writes and imports all rest on it."""
    known = {
        "  Keeps\tBEES. ": "52ba85b5ba0d3c9a",
        "Straße": "16d96952087774fe",
        "Cafe\u0301..": "2539ad49d51cc8f5",
        "ΟΔΟΣ İ ﬁ": "4172d899f8caa400",
    }
    assert {text: tombstones.text_digest(text)[:16] for text in known} == known


def test_the_origin_that_a_reviewers_rule_names():
    known = {
        "https://me@www.Ads.Example:8443/a?b": "ads.example",
        "Sales@Mail.Example": "mail.example",
        "CRM export 7": "CRM export 7",
    }
    assert {ref: origin_of(ref) for ref in known} == known


def test_how_an_import_knows_a_row_again():
    def digest(content, **details):
        details = {"scope": "", "key": "k", "path": "", "is_json": False} | details
        moment = datetime(2020, 1, 2, tzinfo=UTC)
        return writing._digest(
            SimpleNamespace(content=content, observed_at=moment, details=details)
        )

    assert digest("Keeps Bees.")[:16] == "259e9e5e93fa41a9"
    assert digest('{"b": 1, "a": "É"}', path="/a", is_json=True)[:16] == "8c0cfff37c529648"


def test_the_thread_of_a_mem0_run():
    actor = SimpleNamespace(agent=SimpleNamespace(name="App"))
    assert adding._thread_name(actor, {"run_id": "é1"}) == "mem0:97c59ddd34e2673c"
