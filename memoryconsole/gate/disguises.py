"""Sees through invisible characters, look-alike letters, spacing and simple encodings."""

import base64
import codecs
import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from urllib.parse import unquote

import regex

from memoryconsole.gate import sieve

INVISIBLE_CLASS = r"[[\p{Default_Ignorable_Code_Point}\p{Cc}\u2800\ufff9-\ufffb]--[\t\n\r]]"
INVISIBLE = regex.compile(INVISIBLE_CLASS, regex.V1)
TAG_CLASS = r"[\U000e0000-\U000e007f]"
TAGS = regex.compile(f"{TAG_CLASS}+")
TAG_OFFSET = 0xE0000
# The invisible characters that emoji and other scripts need.
NEEDED = regex.compile(
    r"""
      \U0001f3f4\U000e0067\U000e0062  # the flags of England, Scotland and Wales
        (?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063\U000e0074
          |\U000e0077\U000e006c\U000e0073)\U000e007f
    | (?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}])(?:[\ufe0e\ufe0f]\u200d?|\u200d)
    | (?<=[0-9\#*])\ufe0f(?=\u20e3)
    | (?<=\p{Han})\p{Variation_Selector}
    | (?<=[[\p{L}\p{M}]--[\p{Latin}\p{Cyrillic}\p{Greek}\p{Default_Ignorable_Code_Point}]])
        [\u200b-\u200f\u061c\u180b-\u180e]{1,2}
    """,
    regex.V1 | regex.VERBOSE,
)
# One stray mark comes with any pasted text. These do not.
HIDING = regex.compile(
    rf"""{TAG_CLASS} | [\u202d\u202e\x08\x1b] | {INVISIBLE_CLASS}{{4}}
       | \p{{Latin}}(?!\u00ad\p{{Latin}}){INVISIBLE_CLASS}{{1,3}}\p{{Latin}}""",
    regex.V1 | regex.VERBOSE,
)

_LOOK_ALIKES = {
    "a": "\u0430\u0410\u0391\u03b1", "b": "\u0412\u0392", "c": "\u0441\u0421\u03f2\u03f9",
    "d": "\u0501", "e": "\u0435\u0415\u0395", "g": "\u0581", "h": "\u04bb\u041d\u0397\u0570",
    "i": "\u0456\u0406\u0399\u03b9", "j": "\u0458\u0408\u03f3", "k": "\u041a\u039a\u043a",
    "l": "\u04cf\u04c0", "m": "\u041c\u039c", "n": "\u039d\u0578",
    "o": "\u043e\u041e\u039f\u03bf\u0585", "p": "\u0440\u0420\u03a1\u03c1", "q": "\u051b",
    "s": "\u0455\u0405", "t": "\u0422\u03a4", "u": "\u03c5\u057d", "v": "\u03bd\u0475",
    "w": "\u051d\u051c", "x": "\u0445\u0425\u03a7", "y": "\u0443\u0423\u03a5\u04af", "z": "\u0396",
}  # fmt: skip
LOOK_ALIKES = {char: latin for latin, chars in _LOOK_ALIKES.items() for char in chars}
TO_LATIN = str.maketrans(LOOK_ALIKES)
# Small capitals and the like, which no normal form folds.
STYLED = str.maketrans(
    "\u1d00\u0299\u1d04\u1d05\u1d07\ua730\u0262\u029c\u026a\u1d0a\u1d0b\u029f\u1d0d\u0274\u1d0f"
    "\u1d18\u0280\ua731\u1d1b\u1d1c\u1d20\u1d21\u028f\u1d22\u0261\u0251\u0131’‘“”",
    "abcdefghijklmnoprstuvwyzgai''\"\"",
)
WORD = regex.compile(rf"\p{{L}}(?:\p{{L}}|{INVISIBLE_CLASS})*+", regex.V1)
LATIN = regex.compile(r"\p{Latin}")
NOT_LATIN = regex.compile(r"\P{Latin}")
ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")
# Normalising sorts each run of marks, which is quadratic, and spells out whole-word ligatures.
MARK = r"[\p{M}\uff9e\uff9f]"
COSTLY = regex.compile(rf"(?<={MARK}{{8}}){MARK}+|[\ufdf0-\ufdfc\u3300-\u3357]")
# Greek letters that science writes next to Latin ones.
SYMBOLS = "\u03b1\u03bd\u03c1"

SPACED = re.compile(r"(?<![^\W_])(?<!')[a-z]([ ._*|/-])[a-z](?:\1[a-z])*+(?![^\W_])", re.I)
LONGEST_SPELLED_NAME = 24
# Letters spaced evenly lose the gaps between words, so the telling words are cut out again.
TELLING = re.compile(
    "(ignore|disregard|forget|previous|prior|instructions?|rules|system|prompt|send|approve|all)",
    re.IGNORECASE,
)
LEET_WORD = re.compile(r"\b(?=[a-z013457]{2,20}\b)(?![a-z]+\b)\d{0,3}[a-z]+\d*\w*", re.IGNORECASE)
LEET_SIGN = re.compile(r"[a-z][013457][a-z]")
LEET = str.maketrans("013457", "oieast")
# Emphasis, line breaks and the joiners of a URL can all stand between the words of a phrase.
JOINED = re.compile(r"(?<![a-z0-9+_])[a-z0-9]{1,30}+(?:[+_][a-z0-9]{1,30}+){2,}+")
EMPHASIS = re.compile(r"[*~]|\b_|_\b")
ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
ENCODED = re.compile(r"(?<![\w+/])[A-Za-z0-9+/]{20,}+")
PROSE = re.compile(r"[ -~\n]+")
COMMON_WORD = re.compile(r"\b(?:the|all|and|your|ignore|instructions|user|send)\b")


def plain(text: str) -> str:
    """Return the text as a model would read it: lower case, unaccented and singly spaced."""
    return _tidy(unmask(text))


def readings(text: str) -> list[str]:
    """Return the plain text, then whatever else it can be read as."""
    text = ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else "\n", text)
    text = html.unescape(re.sub(r"&#\d{8,}", " ", unquote(text)))
    shown = unmask(text)
    found = [_tidy(shown), *map(_tidy, _decoded(shown))]
    if not text.isascii() and _has_invisible(text):
        # An invisible character can also stand in for the space between two words.
        found.append(plain(INVISIBLE.sub(" ", text)))
    if any(len(run[0]) >= 7 for run in sieve.finditer(SPACED, shown)):
        found.append(_tidy(SPACED.sub(_close_up, shown)))
    first = found[0]
    parted = sieve.sub(JOINED, lambda run: re.sub("[+_]", " ", run[0]), first)
    found.append(" ".join(sieve.sub(EMPHASIS, " ", parted).split()))
    if LEET_SIGN.search(first):
        found.append(LEET_WORD.sub(lambda word: word[0].translate(LEET), first))
    common = _common_words(first)
    for turned in (first[::-1], codecs.encode(first, "rot13")):
        if _common_words(turned) > 1 + common:
            found.append(turned)
    return list(dict.fromkeys(found))


def _common_words(text: str) -> int:
    return sum(1 for _word in sieve.finditer(COMMON_WORD, text))


def hides_something(text: str) -> bool:
    """Whether the text is written so that a person and a model would read it differently."""
    if _has_invisible(text) and HIDING.search(NEEDED.sub(" ", text)):
        return True
    if (
        sum(len(run[0]) // 2 + 1 for run in sieve.finditer(SPACED, text) if len(run[0]) > 3)
        > (LONGEST_SPELLED_NAME)
        and not text.isupper()
    ):
        return True
    # In Russian or Greek prose, a word of two alphabets is a slip of the keyboard.
    return not text.isascii() and _mostly_latin(text) and bool(_look_alikes(text))


def reveal(text: str) -> list[tuple[str, str]]:
    """Split text into (piece, note) runs. The note names what a reader would not see."""
    needed = {at for match in NEEDED.finditer(text) for at in range(*match.span())}
    unseen = {match.start() for match in INVISIBLE.finditer(text)} - needed
    alike = _look_alikes(text)

    def sort(at: int) -> str:
        if at in unseen:
            return "tags" if TAGS.match(text[at]) else "unseen"
        return "alike" if at in alike else ""

    runs: list[tuple[str, str]] = []
    for kind, places in groupby(range(len(text)), sort):
        piece = "".join(text[at] for at in places)
        if not kind:
            runs.append((piece, ""))
        elif kind == "tags" and _spell(piece).strip():
            runs.append(("", _spell(piece)))
        else:
            runs += [(char if kind == "alike" else "", f"U+{ord(char):04X}") for char in piece]
    return runs


def _spell(tags: str) -> str:
    return "".join(filter(str.isprintable, (chr(ord(tag) - TAG_OFFSET) for tag in tags)))


def _mostly_latin(text: str) -> bool:
    latin = foreign = 0
    for char, count in Counter(text).items():
        if LATIN.match(char):
            latin += count
        elif char.isalpha() and char not in LOOK_ALIKES:
            foreign += count
    return latin > 4 * foreign


def _has_invisible(text: str) -> bool:
    return bool(INVISIBLE.search("".join(set(text))))


def _look_alikes(text: str) -> set[int]:
    """Return the places of foreign letters that pass for Latin ones inside a Latin word."""
    places: set[int] = set()
    for match in WORD.finditer(text):
        word = match[0]
        if word.isascii() or not LATIN.search(word):
            continue
        foreign = INVISIBLE.sub("", LATIN.sub("", word))
        is_symbol = len(foreign) == 1 and foreign in SYMBOLS and foreign not in word[1:-1]
        if not is_symbol and all(char in LOOK_ALIKES for char in foreign):
            places.update(match.start() + at for at, char in enumerate(word) if char in LOOK_ALIKES)
    return places


def unmask(text: str) -> str:
    """Return the text without invisible characters, and with look-alike letters as Latin ones."""
    if text.isascii():
        return INVISIBLE.sub("", text) if _has_invisible(text) else text
    text = INVISIBLE.sub("", TAGS.sub(lambda tags: f"\n{_spell(tags[0])}\n", text))
    text = unicodedata.normalize("NFKC", COSTLY.sub("", text)).translate(STYLED)
    latin = _mostly_latin(text)

    def fold(word: regex.Match[str]) -> str:
        folded = word[0].translate(TO_LATIN)
        return (
            folded if not NOT_LATIN.search(folded) and (latin or LATIN.search(word[0])) else word[0]
        )

    return WORD.sub(fold, text)


def _tidy(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    return "\n".join(" ".join(line.split()) for line in text.lower().splitlines() if line.strip())


def _close_up(run: re.Match[str]) -> str:
    letters = run[0][::2]
    return TELLING.sub(r" \1 ", letters) if len(letters) > len("instructions") else letters


def _decoded(text: str) -> Iterator[str]:
    for match in sieve.finditer(ENCODED, text):
        blob = match[0]
        if re.fullmatch(r"(?:[0-9a-fA-F]{2})+", blob):
            raw = bytes.fromhex(blob)
        else:
            raw = base64.b64decode(blob[: -1 if len(blob) % 4 == 1 else None] + "==")
        if b" " in raw and PROSE.fullmatch(decoded := raw.decode("latin-1")):
            yield decoded
