"""Seeded, made-up text with the lengths and word frequencies of real notes and chat.

The words are the floor's model's own whole words, which it lists roughly by frequency. Invented
ones would split into many tokens, and so raise the floor.
"""

import json
import random
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

import floor

NAMES = ["Mira", "Tomas"]
_JOINS = "the,a,and the,with,of the,in,for the,at the,on,about,from a,after the,but the,to the"
JOINS = _JOINS.split(",")
NOTES = ["{name} likes", "{name} bought a", "{name} talked about", "Prefers", "Asked about", "Saw"]
TURNS = ["I found a", "We tried the", "That", "My", "Yesterday I saw", "Thanks, {name}! The", "Our"]
QUESTIONS = ["What did {name} say about", "When did {name} get", "Where was", "Any news of"]
MONTHS = ["January", "March", "May", "July", "September", "November"]


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """About 20,000 words, weighted by Zipf's law. The commonest is in one note of ten."""
    listed = json.loads((floor.model_folder() / "tokenizer.json").read_text())["model"]["vocab"]
    words = [w for w in sorted(listed, key=listed.get) if w.isascii() and w.isalpha()]
    words = [word for word in words if len(word) > 3][100:]
    return words, list(accumulate(1 / (rank + 10) for rank in range(len(words))))


class Texts:
    def __init__(self, seed: object) -> None:
        self.draw = random.Random(str(seed))

    def _words(self, count: int) -> list[str]:
        words, weights = _vocabulary()
        return self.draw.choices(words, cum_weights=weights, k=count)

    def _sentence(self, openings: Sequence[str], words: Sequence[str]) -> str:
        parts = [self.draw.choice(openings).format(name=self.draw.choice(NAMES)), words[0]]
        for word in words[1:]:
            parts += [self.draw.choice(JOINS), word] if self.draw.random() < 0.5 else [word]
        return " ".join(parts)

    def memory(self) -> str:
        """About 14 words."""
        return self._sentence(NOTES, self._words(self.draw.randint(4, 11))) + "."

    def message(self) -> str:
        """One to three sentences, about 24 words in all."""
        return " ".join(
            self._sentence(TURNS, self._words(self.draw.randint(3, 9))) + self.draw.choice("..!?")
            for _ in range(self.draw.randint(1, 3))
        )

    def queries(self, stored: Sequence[str]) -> Iterator[str]:
        """About 10 words, mostly from one stored text. Half name a speaker, and none repeats."""
        seen = set()
        while True:
            known = [word.strip(".,!?") for word in self.draw.choice(stored).split()[2:]]
            known = [word for word in known if len(word) > 3]
            words = [*self.draw.sample(known, min(3, len(known))), *self._words(1)]
            dated = f" in {self.draw.choice(MONTHS)}" if self.draw.random() < 0.1 else ""
            if (query := f"{self._sentence(QUESTIONS, words)}{dated}?") not in seen:
                seen.add(query)
                yield query
