"""Splits a message into statements, and keeps those that tell something lasting, word for word."""

import re
from collections.abc import Iterator
from itertools import islice

from memoryconsole.gate.vocabulary import Kind
from memoryconsole.text import classifier, encoder
from memoryconsole.text.classifier import Frame, Label
from memoryconsole.text.sentences import QUESTION_MARK, last_question, sentences
from memoryconsole.text.themes import Theme
from memoryconsole.text.values import Said, Statement

# Any further into a message, the text is a document and no longer conversation.
SENTENCES_READ = 200
LONGEST, SHORT = 500, 150
# The chance at which a statement is kept, and at which a single clause decides anything.
KEEP, PLAINLY = 0.5, 0.95

_JOINING = "and|but|und|aber|et|mais|y|pero|e|ma|mas|maar"
_SPEAKER = "i|im|ive|my|we|our|ich|meine?|wir|je?|mon|mes|nous|yo|mis?|io|eu|meu|minha|ik|mijn"
# A clause is cut off only where it names the speaker, or it might be about someone else.
OWN_CLAUSE = re.compile(rf"(?:[,;]? (?:{_JOINING})|[,;]) (?=(?:{_SPEAKER})\b)", re.IGNORECASE)
PAUSE = re.compile(r"[,;:] | [-–—] |[、\uff0c]")
CLAUSE = re.compile(rf"[,;.] | (?:{_JOINING}) ")
COLON = re.compile(r": |\uff1a")
# Two lines of a dialogue, each with its speaker in front.
TRANSCRIPT = re.compile(rf"(?:^\w+: .*\b(?i:{_SPEAKER})\b.*\n*){{2}}", re.MULTILINE)
EDGES = " .,;!。"


@encoder.caching()
def extract(said: Said, *, before: str = "") -> list[Statement]:
    """Return the statements in a person's message. `before` is what the assistant had just said."""
    if said.role != "user":
        return []
    own, found = _own_sentences(said.text), []
    if own and (question := last_question(before)) and _answers(question, own[0]):
        found.append(_statement(said, own.pop(0), question))
    kept = [each for each in own if _is_kept(each)]
    # Some facts show only when the sentences of a short message are read together.
    if not kept and len(whole := " ".join(own)) <= SHORT and whole and whole in said.text:
        kept = [whole] if _is_kept(whole) else []
    quotes = dict.fromkeys(_trimmed(clause) for each in kept for clause in _clauses(each))
    return [*found, *(_statement(said, quote) for quote in quotes)]


def is_note(text: str) -> bool:
    """Whether the text states anything at all, though perhaps not of the person."""
    reading = classifier.read(text)
    return len(text) <= LONGEST and reading.asks + reading.chances[Label.CHAT] < KEEP


def within(text: str) -> list[str]:
    """Return the clauses of a text that are statements by themselves."""
    clauses = [each.strip(EDGES) for each in CLAUSE.split(text[:LONGEST])]
    return [e for e in clauses if len(clauses) > 1 and e.count(" ") > 1 and _stands_alone(e)]


def _statement(said: Said, quote: str, question: str = "") -> Statement:
    whole = f"{question} {quote}".strip()
    reading, quote = classifier.read(whole), quote.strip(EDGES)
    spoken = f"{said.name}: “{quote}”" if said.name else quote
    return Statement(
        number=said.number,
        quote=quote,
        content=f"{question} {spoken}".strip(),
        kind=_kind(reading),
        importance=reading.importance,
        question=question,
    )


def _kind(reading: classifier.Reading) -> Kind:
    if reading.label in (Label.WISH, Label.PREFERENCE):
        return Kind.PREFERENCE
    # Episodes expire, and a move or a new job goes on being true.
    passes = reading.chances[Label.EPISODE] > 0.7 and reading.theme not in (Theme.HOME, Theme.WORK)
    return Kind.EPISODE if passes and reading.importance < 0.7 else Kind.FACT


def _own_sentences(text: str) -> list[str]:
    """Return the sentences in which they speak for themselves, each with those that lean on it."""
    spans: list[tuple[int, int]] = []
    end = 0
    for sentence in islice(sentences(TRANSCRIPT.split(text)[0]), SENTENCES_READ):
        start = text.index(sentence, end)
        end = start + len(sentence)
        if not sentence.strip(EDGES) or len(sentence) > LONGEST:
            continue
        frame = classifier.read(sentence).frame
        if Frame.INTRODUCES in (frame, classifier.read(COLON.split(sentence)[0]).frame):
            break
        if frame == Frame.DISOWNS and spans:
            spans.pop()
        elif frame == Frame.CONTINUES and spans and end - spans[-1][0] <= LONGEST:
            spans.append((spans.pop()[0], end))
        else:
            spans.append((start, end))
    return [text[start:end] for start, end in spans]


def _answers(question: str, reply: str) -> bool:
    """Whether the reply is short, and worth keeping with the question rather than without."""
    if len(reply) > classifier.SHORT_ANSWER:
        return False
    whole = re.match(rf"(?i)(?:{_SPEAKER})\b.* .* ", reply) and _stands_alone(reply)
    return not whole and classifier.read(f"{question} {reply}").answered >= KEEP


def _is_kept(sentence: str) -> bool:
    """Whether it is worth keeping, or is a question or request with a clause that plainly is."""
    reading = classifier.read(sentence)
    if reading.worth >= KEEP or reading.asks < KEEP:
        return reading.worth >= KEEP
    return any(classifier.read(each).worth >= PLAINLY for each in PAUSE.split(sentence))


def _stands_alone(text: str) -> bool:
    reading = classifier.read(text)
    return reading.worth >= KEEP and reading.frame == Frame.ALONE


def _clauses(sentence: str) -> Iterator[str]:
    """Split a sentence wherever both sides are statements of their own."""
    start = 0
    for joint in OWN_CLAUSE.finditer(sentence):
        first = sentence[start : joint.start()]
        if _stands_alone(first) and _stands_alone(sentence[joint.end() :]):
            yield first
            start = joint.end()
    yield sentence[start:]


def _trimmed(text: str) -> str:
    """Drop an opening greeting and a closing question. Any other clause may qualify the rest."""
    if len(parts := PAUSE.split(text)) == 1:
        return text
    first, last = classifier.read(parts[0]), classifier.read(parts[-1])
    start, end = 0, len(text)
    if " " not in parts[0] and first.chances[Label.CHAT] >= KEEP:
        start = text.index(parts[1], len(parts[0]))
    if QUESTION_MARK.search(parts[-1]) and last.asks >= KEEP:
        end = [*PAUSE.finditer(text)][-1].start()
    return text[start:end] if start < end and _stands_alone(text[start:end]) else text
