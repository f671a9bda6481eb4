"""The words by which "Don't learn this again" knows a text. Nothing here may ever change.

A block keeps only a digest of them, so it cannot be made again in another way. This began as a copy
of `search.terms`, which is free to improve. To block more, add another form in `tombstones.py`.
"""

import unicodedata
from functools import cache
from importlib.metadata import version

import regex
from django.core.exceptions import ImproperlyConfigured
from py_rust_stemmers import SnowballStemmer

# Change it, and pyproject.toml, only for a version that passes tests/releases/test_digests.py.
STEMMERS = "0.1.8"
LONGEST = 64
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
TOKEN = regex.compile(rf"([{UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+)", regex.V1)
ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}]\p{Mn}{0,3})\p{Mn}+")
PLAIN = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "\u0131": "i"})
SCRIPT = regex.compile(
    r"(?P<russian>\p{Cyrillic})|(?P<greek>\p{Greek})|(?P<arabic>\p{Arabic})|(?P<tamil>\p{Tamil})"
)
DIGIT = regex.compile(r"\d")
_LITTLE_WORDS = """
    a about am an and any are as at be been but by can could d did do does for from had has have he
    her hers him his how i if in into is it its ll m me my of on or our re s she should so t that
    the their them then there these they this those to us ve was we were what when where which who
    whom why will with would you your
"""
LITTLE_WORDS = frozenset(_LITTLE_WORDS.split())

if version("py-rust-stemmers") != STEMMERS:
    raise ImproperlyConfigured(
        f"Install py-rust-stemmers=={STEMMERS}. Another version may stem words differently, and "
        "what people asked never to be learned again would then get through."
    )


def of(text: str) -> list[str]:
    """Return the text's stems, sorted and once each."""
    stems = {_stem(word)[:LONGEST] for word in _words(text) if word not in LITTLE_WORDS}
    return sorted(stems - {"user", "person"})


def _words(text: str) -> list[str]:
    """Split the text into words. Scripts without spaces give their characters and pairs."""
    lower = unicodedata.normalize("NFKC", text).replace("İ", "i").casefold()
    found: list[str] = []
    for run, word in TOKEN.findall(lower):
        found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))] if run else [word]
    return [word[:LONGEST] for word in found]


def _stem(word: str) -> str:
    plain, language = word, "english"
    if not word.isascii():
        bare = ACCENTS.sub("", unicodedata.normalize("NFD", word))
        plain = unicodedata.normalize("NFC", bare).translate(PLAIN)
        script = SCRIPT.match(word)
        language = (script and script.lastgroup) or language
    if not word.isalpha() and DIGIT.search(word):
        return plain
    plain = plain.replace("\u0451", "\u0435")
    return str(_stemmer(language).stem_word(plain) or plain)


@cache
def _stemmer(language: str) -> SnowballStemmer:
    return SnowballStemmer(language)
