"""Tells what a person says of themselves from what they repeat of untrusted content.

Words that they share with it can only count against a statement.
"""

from collections.abc import Iterable
from enum import Enum, auto
from functools import cache, cached_property

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.llm.text import find_quote
from memoryconsole.search.terms import identifiers, terms
from memoryconsole.text.sentences import SENTENCE, assertions
from memoryconsole.text.values import Statement
from memoryconsole.threads import items
from memoryconsole.threads.models import Message, Role, Thread

# How much of the untrusted text before a message is compared with it, from the latest back.
CHARS_SEARCHED = 200_000


class Voice(Enum):
    OWN = auto()
    # It may be either, so only the person can say.
    UNSURE = auto()
    # They ask about untrusted content, or quote it.
    BORROWED = auto()


class Echoes:
    """Checks statements from one thread against the untrusted content in it."""

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self._untrusted = thread.messages.filter(trust=Trust.UNTRUSTED)
        # Read now, so that it is no older than the messages that are being checked.
        self._applies = Thread.objects.filter(id=thread.id, untrusted=True).exists()
        # On the instance, so that no text outlasts the job.
        self._before, self._passages = cache(self._text_before), cache(_passages)

    def voice(self, found: Statement, message: Message, *, by_model: bool) -> Voice:
        if not self._applies:
            return Voice.OWN
        earlier = self._before(message.position)
        copied = find_quote(found.quote, "\n".join(earlier))
        if not by_model:
            # The classifier cannot tell that a sentence was pasted, or retells what was read.
            retold = self._rewords(found.quote, earlier, by_words=False)
            return Voice.UNSURE if copied or retold else Voice.OWN
        if not find_quote(found.quote, assertions(message.content)):
            return Voice.BORROWED if copied else Voice.UNSURE
        # The quote too, since the model may have written in another language.
        reworded = any(self._rewords(each, earlier) for each in (found.content, found.quote))
        doubtful = copied or reworded or not self._is_all_here
        return Voice.UNSURE if doubtful else Voice.OWN

    def _text_before(self, position: int) -> list[str]:
        messages = self._untrusted.filter(position__lt=position).order_by("-position")
        texts, size = [], 0
        for content, parts in messages.values_list("content", "item__parts").iterator(20):
            text = "\n".join([content, *items.results_within({"parts": parts})])
            texts.append(text)
            if (size := size + len(text)) > CHARS_SEARCHED:
                break
        return texts

    @cached_property
    def _is_all_here(self) -> bool:
        """Whether all that made the thread untrusted is in it as text, to be compared."""
        read = self._untrusted.exclude(role=Role.ASSISTANT)
        return read.filter(role=Role.TOOL).exists() and not read.filter(content="").exists()

    def _rewords(self, claim: str, texts: Iterable[str], *, by_words: bool = True) -> bool:
        """Whether a sentence of these has one of the claim's identifiers, or most of its words."""
        named, words = set(identifiers(claim)), set(terms(claim) if by_words else ())
        return any(
            named & their_names or 2 * len(words & their_words) > len(words)
            for text in texts
            for their_names, their_words in self._passages(text)
        )


def _passages(text: str) -> list[tuple[set[str], set[str]]]:
    """Return each sentence's identifiers and its stemmed words."""
    return [(set(identifiers(each)), set(terms(each))) for each in SENTENCE.findall(text)]
