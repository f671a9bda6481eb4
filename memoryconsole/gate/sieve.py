"""Skips the patterns that a text cannot match. Most texts match none of the gate's.

PCRE2 compiles a pattern to machine code, and reads a long text ten times faster than `re`. It only
says whether to look, so what a pattern finds is always what `re` finds.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import pcre2

FLAGS = ("ASCII", "DOTALL", "IGNORECASE", "MULTILINE", "VERBOSE")
# The two disagree on whether these are part of a word, or a space, or a case of "i".
DISPUTED = pcre2.compile(r"[\p{Mn}\x1c-\x1f\u0130\u0131\u180e]|(?!_)\p{Pc}")
DISPUTED_IN_ASCII = pcre2.compile(r"[\x1c-\x1f]")


def finditer(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return pattern.finditer(text) if _may_match(pattern, text) else iter(())


def sub(pattern: re.Pattern[str], new: str | Callable[[re.Match[str]], str], text: str) -> str:
    return pattern.sub(new, text) if _may_match(pattern, text) else text


def has(pattern: re.Pattern[str], text: str) -> bool:
    return any(finditer(pattern, text))


def _may_match(pattern: re.Pattern[str], text: str) -> bool:
    disputed = DISPUTED_IN_ASCII if text.isascii() else DISPUTED
    try:
        return bool(_compiled(pattern).search(text) or disputed.search(text))
    except (pcre2.LibraryError, UnicodeEncodeError):  # too much backtracking, or a lone surrogate
        return True


@cache
def _compiled(pattern: re.Pattern[str]) -> Any:
    flags = sum(pcre2.RegexFlag[name] for name in FLAGS if pattern.flags & re.RegexFlag[name])
    return pcre2.compile(pattern.pattern, flags)
