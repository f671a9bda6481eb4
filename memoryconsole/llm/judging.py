"""The model as an examiner, for evaluation. Each call may raise client.Failure."""

from collections.abc import Sequence

from memoryconsole.llm.client import chat, choose
from memoryconsole.llm.prompts import DATA
from memoryconsole.llm.text import clip

REPLY_CHARS = 4_000
ANSWER = "You are the user's assistant. Answer briefly. If you do not know, say so."
MARK = f"""\
You mark replies to a question.
{DATA}
Under the key of each of the "replies", give "yes" if it gives the "expected" answer, in whatever
words, and does not contradict it. Otherwise give "no". Mark each by itself.
"""
KEPT = f"""\
You check what a summary has kept.
{DATA}
Under the key of each of the "facts", give "yes" if the "summary" states it, in whatever words, with
the same names and numbers. Otherwise give "no".
"""


def answer(question: str, context: str = "") -> str:
    system = f"{ANSWER}\n\n{context}".strip()
    return chat([{"role": "system", "content": system}, {"role": "user", "content": question}])


def mark(question: str, expected: str, replies: Sequence[str]) -> list[bool]:
    shown = _numbered([clip(reply, REPLY_CHARS) for reply in replies])
    return _verdicts(MARK, {"question": question, "expected": expected, "replies": shown}, shown)


def kept(summary: str, facts: Sequence[str]) -> list[bool]:
    shown = _numbered(facts)
    return _verdicts(KEPT, {"summary": summary, "facts": shown}, shown)


def _numbered(texts: Sequence[str]) -> dict[str, str]:
    return {str(key): text for key, text in enumerate(texts, 1)}


def _verdicts(instructions: str, data: object, keys: dict[str, str]) -> list[bool]:
    return [each == "yes" for each in choose(instructions, data, keys, ["no", "yes"])]
