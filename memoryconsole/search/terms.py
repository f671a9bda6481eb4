"""Text in, search terms out."""

import unicodedata
from collections import Counter

import regex
from py_rust_stemmers import SnowballStemmer

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
TOKEN = regex.compile(rf"([{UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+)", regex.V1)
ACCENTS = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
LONGEST_TERM = 64
_COMMON = """
    a about am an and any are as at be been but by can could d did do does for from had has have
    he her hers him his how i if in into is it its ll m me my of on or our re s she should so t
    that the their them then there these they this those to us ve was we were what when where
    which who whom why will with would you your
"""
STOP_WORDS = frozenset(_COMMON.split())

_stemmer = SnowballStemmer("english")


def terms(text: str) -> Counter[str]:
    """Count stemmed words. Scripts written without spaces give their characters and pairs."""
    folded = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    counts: Counter[str] = Counter()
    for run, word in TOKEN.findall(unicodedata.normalize("NFC", folded)):
        if run:
            counts.update(run)
            counts.update(run[at : at + 2] for at in range(len(run) - 1))
        elif word not in STOP_WORDS:
            counts[_stemmer.stem_word(word[:LONGEST_TERM])] += 1
    return counts
