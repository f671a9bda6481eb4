"""A small notation for patterns over plain lower-case text, so that they read like sentences.

A space is a space, and a line break with its indent is nothing. `~3` stands for up to three
words of the same sentence. A name in capitals stands for a class of words. Gaps are bounded, so
the cost of a search is linear in the length of the text.
"""

import re

GAP = re.compile(r" ?~(\d+) ?")
CLASS_NAME = re.compile(r"(?<![\\A-Z])[A-Z][A-Z_]+")


class Phrases:
    def __init__(self, **classes: str) -> None:
        self.classes = classes

    def expand(self, pattern: str) -> str:
        pattern = re.sub(r"\s*\n\s*", "", pattern)
        pattern = GAP.sub(r"[,:]? (?:\\S{1,60}+(?<![.!?;]) ){0,\1}?[\"'(]?", pattern)
        return CLASS_NAME.sub(lambda name: f"(?:{self.expand(self.classes[name[0]])})", pattern)

    def any_of(self, *patterns: str, anywhere: str = "") -> re.Pattern[str]:
        """Match whole words, or `anywhere`: markup, and scripts that put no space between words."""
        whole = "|".join(self.expand(pattern) for pattern in patterns)
        loose = f"|{self.expand(anywhere)}" if anywhere else ""
        return re.compile(rf"(?<!\w)(?=\S)(?:{whole})(?:(?!\w)|(?<!\w)){loose}")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
