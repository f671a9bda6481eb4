"""Finds a password or a code that a sentence states, in a language other than English.

A label is followed by "is", a colon or "to", or stands right beside its value. Each pattern reads
a bounded stretch from a label, so the cost is linear in length.
"""

import re
from collections.abc import Iterator

from memoryconsole.gate import sieve
from memoryconsole.gate.credentials import NOT_A_VALUE, REST_OF_VALUE, Span
from memoryconsole.gate.languages import LANGUAGES, Language, any_of

NEAR_CHARS = 60
# Chinese, Japanese and Korean, which touch a value with no space between.
UNSPACED = r"\u3000-\u9fff\uac00-\ud7af\uff0c\uff1a\uff1b\uff01\uff1f\uff08\uff09"
BORROWED = r"(?P<borrowed>pass(?:word|phrase)|(?P<pin>pin))"
SIGN = r"\ {0,3}(?:[:=\uff1a]|[-–—](?=\ ))"
QUOTED = re.compile(r"""["'`“„«‘「『]\ ?([^\n"`“”«»「」『』]{1,100}?)\ ?["'`”“»’」』](?![a-z])""")
WORD = rf"""[^\s"“”«»{UNSPACED}]{{1,128}}"""
VALUE = re.compile(WORD)
# Punctuation, or a Turkish ending, that is no part of the value.
TAIL = re.compile(r"(?:['’][^\W\d]{1,5})?[.,;:?)'’]{0,3}$")
DIGITS = re.compile(r"[\d#*-]{4,12}")
YEAR = re.compile(r"(?:19|20)\d\d")
UNIT = re.compile(r"[年位桁回次个個円元년자번원]")
PLAIN = re.compile(r"[^\W\d_]{2,40}(?:-[^\W\d_]{1,20}){0,5}!?")
# Where no space marks a word off, it is in Latin letters or ends in digits.
UNSPACED_PLAIN = re.compile(r"[A-Za-z]{2,40}|[^\W\d_]{1,6}\d{2,12}")


class Reader:
    """One language's patterns."""

    def __init__(self, language: Language) -> None:
        def words(*lists: str) -> str:
            whole = rf"(?:(?<![\w'’-])(?=\w)|(?=\W)){any_of(*lists)}(?![\w-])"
            return whole if language.spaced else any_of(*lists)

        def compiled(pattern: str) -> re.Pattern[str]:
            return re.compile(pattern, re.IGNORECASE)

        fillers = rf"(?:\ ?{words(language.fillers)}){{0,3}}"
        ending = words(language.clause_ends)
        qualifier = rf"(?:\ (?!{ending})[^\s:=,;!?]{{0,40}}[^\s:=,;!?.]){{0,6}}?"
        gap = qualifier if language.qualifies_after else f"{fillers}?"
        copula = rf",?\ ?{words(language.copula)}"
        labels = f"(?P<password>{any_of(language.password)})|{any_of(language.code)}"
        labels += f"|{BORROWED}" if language.borrows else ""
        # In "PINコード" and "WiFi密码", a change of script ends a word.
        edge = r"[^\W_]" if language.spaced else r"(?<=[a-z])[a-z]"
        self.label = compiled(rf"(?!(?<=[^\W_]){edge})(?:{labels})(?!{edge}|-\w)")
        self.says = compiled(
            rf"""["']?{gap}(?:(?P<copula>{copula}){fillers}(?:{SIGN})?|{SIGN}{fillers})\s{{0,3}}"""
        )
        self.becomes = compiled(rf"{gap}\ ?{words(language.to)}{fillers}\ ?")
        self.change = compiled(words(language.change))
        self.beside = compiled(rf"{fillers}\s?")
        self.qualified = compiled(rf"{gap}\ (?=[^\s,;]{{0,40}}\d)")
        self.before = compiled(
            rf"(?-i:(?<![^\s\"“«{UNSPACED}])({WORD}))[\"”»]?\ ?{words(language.as_)}"
            rf"(?:\ ?{words(language.small)}){{0,2}}\ ?$"
        )
        self.clause_end = compiled(rf"\ ?(?:[.,;!)\r\n]|$|{ending})|\ (?:[-–—(]|\w{{1,20}}\ ?:)")
        self.small = compiled(words(language.small))
        self.user = compiled(words(language.user))
        self.remark = compiled(any_of(language.small, language.fillers, language.remarks))
        self.adjective = compiled(any_of(language.adjectives))
        self.of = compiled(rf"{words(language.of)}\ $")
        self.wording = compiled(f"{words(language.small, language.copula)}|{ending}")
        self.word = PLAIN if language.spaced else UNSPACED_PLAIN

    def find(self, text: str) -> Iterator[Span]:
        end = 0
        for label in sieve.finditer(self.label, text):
            if label.start() >= end and (span := self._after(label) or self._before(label)):
                end = span[1]
                yield span

    def states(self, label: re.Match[str]) -> bool:
        """Whether this language's "is" follows the label."""
        says = self.says.match(label.string, label.end())
        return says is not None and says["copula"] is not None

    def _after(self, label: re.Match[str]) -> Span | None:
        text, at, groups = label.string, label.end(), label.groupdict()
        start = max(label.start() - NEAR_CHARS, 0)
        borrowed = bool(groups.get("borrowed"))
        is_password = bool(groups["password"]) or (borrowed and not groups["pin"])
        is_topic = not self.of.search(text, start, label.start())
        says = self.says.match(text, at)
        # An English label and a colon may well be English, which `credentials` reads.
        if says and (is_topic if self.states(label) else not borrowed):
            if span := self._shaped(text, says.end(), stated=True):
                return span
            is_field = ":" in says[0] or "=" in says[0]
            if is_password and (span := self._plain(text, says.end(), is_field=is_field)):
                return span
        becomes = self.becomes.match(text, at)
        changed = becomes and self.change.search(text, start, becomes.end() + NEAR_CHARS)
        if becomes and changed and (span := self._shaped(text, becomes.end())):
            return span
        if borrowed:
            return None
        if (beside := self.beside.match(text, at)) and (span := self._shaped(text, beside.end())):
            return span
        return self._ending_the_clause(text, at) if is_topic else None

    def _ending_the_clause(self, text: str, at: int) -> Span | None:
        """Find the value in "mdp wifi soleil2024", but none in "le mdp de Windows11"."""
        qualified = self.qualified.match(text, at)
        words = qualified[0].split() if qualified else []
        if not qualified or not words or self.small.match(words[-1]) or self.user.match(words[-1]):
            return None
        if len(words) > 1 and not self.small.match(words[0]):
            return None
        span = self._shaped(text, qualified.end())
        return span if span and self.clause_end.match(text, span[1]) else None

    def _before(self, label: re.Match[str]) -> Span | None:
        text, at = label.string, label.start()
        found = self.before.search(text, max(at - NEAR_CHARS, 0), at)
        return self._shaped(text, found.start(1)) if found else None

    def _shaped(self, text: str, at: int, *, stated: bool = False) -> Span | None:
        """Find a value that is no word: a PIN, or letters with a digit or a symbol."""
        quoted = QUOTED.match(text, at)
        found = VALUE.match(text, quoted.start(1) if quoted else at)
        if not found:
            return None
        value = quoted[1] if quoted else TAIL.sub("", found[0])
        start, end = found.start(), found.start() + len(value)
        if len(value) < 4 or NOT_A_VALUE.match(value):
            return None
        if DIGITS.fullmatch(value):
            is_last = self.clause_end.match(text, end) or self.clause_end.match(text, found.end())
            is_year = YEAR.fullmatch(value) and not (stated and is_last)
            return None if is_year or UNIT.match(text, end) else (start, end)
        if not re.search(r"\d|[@#$%^&*_+=~]|!.", value) or re.fullmatch(r"[\d./:-]+", value):
            return None
        rest = None if quoted or end < found.end() else REST_OF_VALUE.match(text, end)
        return start, rest.end() if rest and len(value) == 128 else end

    def _plain(self, text: str, at: int, *, is_field: bool) -> Span | None:
        """Find words in quotation marks, or up to four that end the clause and describe nothing."""
        if quoted := QUOTED.match(text, at):
            return None if NOT_A_VALUE.match(quoted[1]) else quoted.span(1)
        start = at
        for _word in range(4):
            word = self.word.match(text, at)
            if not word or self.remark.fullmatch(word[0].rstrip("!")):
                return None
            if not is_field and self.adjective.fullmatch(word[0].rstrip("!")):
                return None
            if self.clause_end.match(text, word.end()):
                return (start, word.end()) if word.end() - start >= 4 else None
            if not text.startswith(" ", word.end()):
                return None
            at = word.end() + 1
        return None


READERS = [Reader(language) for language in LANGUAGES]


def find(text: str) -> Iterator[Span]:
    for reader in READERS:
        yield from reader.find(text)


def without_labels(text: str) -> str:
    """Take out each label, with the "my" and "is" of its language."""
    for reader in READERS:
        labels = reader.label.finditer(text)
        if any(label.lastgroup != "borrowed" or reader.states(label) for label in labels):
            text = reader.wording.sub(" ", reader.label.sub(" ", text))
    return text
