"""Text in, search terms out.

`terms` gives each word one term, whatever surrounds it, so that two texts can be compared.
`index_terms` is what an index stores: those, whole identifiers, and stems in other languages.
Nothing here remembers a word: a cache of stems would outlive an erasure.
"""

import re
import unicodedata
from collections import Counter
from functools import cache

import regex
from py_rust_stemmers import SnowballStemmer

from memoryconsole.search import languages

LONGEST_TERM = 64
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
TOKEN = regex.compile(rf"([{UNSPACED}]+)|({LETTER}+)", regex.V1)
ASCII_WORD = re.compile(rf"([a-z0-9]{{1,{LONGEST_TERM}}})[a-z0-9]*")
ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}]\p{Mn}{0,3})\p{Mn}+")
# Letters that Unicode does not take apart, as people type them without the key.
PLAIN = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "\u0131": "i"})
# Scripts that have one stemmer, so that nothing needs guessing.
SCRIPT = regex.compile(
    r"(?P<russian>\p{Cyrillic})|(?P<greek>\p{Greek})|(?P<arabic>\p{Arabic})|(?P<tamil>\p{Tamil})"
)
JOINED = regex.compile(rf"{LETTER}++(?:[-_.@+]{LETTER}++)*+", regex.V1)
CODE_SIGN = regex.compile(r"[\d_@]")
# INC-20931 is also written INC20931, and v2.3.1 as 2.3.1.
OPTIONAL = regex.compile(r"(?<=\p{L})[-_](?=\d)|^v(?=\d+\.\d)")
# Numbers that are quantities, years, ordinals or times of day.
ORDINARY = regex.compile(r"(?:19|20)\d\ds?|\d{1,3}(?:-?\p{L}+(?:-\p{L}+)*)?|.{,2}")
STOP_WORDS = languages.LITTLE_WORDS[languages.ENGLISH]
# Marks a stem that rests on a guess at the language, so that English queries never meet it.
GUESSED = "~"
# A longer text with no little word in it is a list, or in a language that has no stemmer.
MOST_WORDS_WITHOUT_A_CLUE = 12


def terms(text: str) -> Counter[str]:
    """Count stemmed words. Scripts written without spaces give their characters and pairs."""
    return _stemmed(Counter(word for word in words(text) if word not in STOP_WORDS))


def length(text: str) -> int:
    """Return a text's length for ranking, which is the total of its `terms`."""
    return sum(word not in STOP_WORDS for word in words(text))


def _stemmed(counts: Counter[str]) -> Counter[str]:
    stems: Counter[str] = Counter()
    for word, count in counts.items():
        stems[stem(word)] += count
    return stems


def index_terms(text: str) -> Counter[str]:
    """Count the terms to store."""
    found = words(text)
    clues = languages.votes(found)
    clueless = not clues and len(found) > MOST_WORDS_WITHOUT_A_CLUE
    likely = () if clueless else languages.likely(clues)
    dropped = languages.little_words(clues) - languages.AMBIGUOUS
    kept = [word for word in found if word not in STOP_WORDS and word not in dropped]
    counts = _stemmed(Counter(kept))
    if likely:
        counts.update(GUESSED + other for word in kept for other in other_stems(word, likely))
    return counts | Counter(identifiers(text))


def words(text: str) -> list[str]:
    """Return the words in order and in lower case, with their accents."""
    if text.isascii():
        return ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for run, word in TOKEN.findall(_lower(text)):
        found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))] if run else [word]
    return [word[:LONGEST_TERM] for word in found]


def identifiers(text: str) -> list[str]:
    """Return the ticket numbers, error codes, versions and addresses, each as one term."""
    if not CODE_SIGN.search(text):
        return []
    found = []
    for whole in filter(CODE_SIGN.search, JOINED.findall(_lower(text))):
        # "net.ERR_CONN_RESET" and "INC-20931.pdf" hold an identifier as well as being one.
        inner = [part for part in whole.split(".") if "_" in part or "-" in part]
        for each in dict.fromkeys([whole] if "@" in whole else [whole, *inner]):
            if CODE_SIGN.search(each) and not ORDINARY.fullmatch(each):
                found.append(_unaccented(OPTIONAL.sub("", each))[:LONGEST_TERM])
    return found


def stem(word: str) -> str:
    # A number or a code is matched as it stands.
    if not word.isalpha() and CODE_SIGN.search(word):
        return _unaccented(word)[:LONGEST_TERM]
    return _stem(word)


def other_stems(word: str, names: tuple[str, ...]) -> tuple[str, ...]:
    """Return these languages' stems of a Latin word, where they differ from its `stem`."""
    if not word.isalpha() or word[0] > "\u024f":
        return ()
    guesses = {_stemmer(name).stem_word(word) for name in names} - {word}
    if not guesses:
        return ()
    # Stemmed again as English, so that a word with no ending to lose needs no second term.
    stems = set(map(_stem, guesses)) - {_stem(word)}
    return tuple(sorted(each for each in stems if 2 < len(each) < LONGEST_TERM))


def _stem(word: str) -> str:
    if word.isascii():
        return str(_stemmer(languages.ENGLISH).stem_word(word) or word)[:LONGEST_TERM]
    script = SCRIPT.match(word)
    stemmer = _stemmer((script and script.lastgroup) or languages.ENGLISH)
    plain = _unaccented(word).replace("\u0451", "\u0435")  # Russian's dots are optional
    return str(stemmer.stem_word(plain) or plain)[:LONGEST_TERM]


@cache
def _stemmer(language: str) -> SnowballStemmer:
    return SnowballStemmer(language)


def _lower(text: str) -> str:
    # Turkish İ would leave a dot behind.
    return unicodedata.normalize("NFKC", text).replace("İ", "i").casefold()


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    bare = ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(PLAIN)
