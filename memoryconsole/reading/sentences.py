"""The sentences that a message's sender wrote, without the code and mail that they pasted."""

import re
from collections.abc import Iterator

# From where a quoted email begins, or a code block that is never closed, nothing is their own.
PASTED = re.compile(
    r"""(```|~~~)(?s:.*?)(?:\1|\Z) | ^(?:[ ]{0,3}>|[ ]{4}|\t).*
    | ^(?:On[ ].{5,150}wrote:|From:[ ]|-{2,9}[ ]?(?i:original|forwarded)|Begin[ ]forwarded)(?s:.*)
    """,
    re.VERBOSE | re.MULTILINE,
)
# A full stop ends nothing inside a quotation, a word, a number or an abbreviation.
SENTENCE = re.compile(
    r"""(?=\S)(?:"[^"]{0,2000}+" | “[^“”]{0,2000}+” | (?<!\w)['‘](?:[^'‘’\n]|['’]\w){0,500}+['’]
        | (?:Mrs?|Ms|Dr|St|Prof|e\.g|i\.e|vs|[A-Z])\.(?![ ]I\b|[ ]My) | \w++ | [.!?](?=\S)
        | [^.!?\n。\uff01\uff1f])++[.!?。\uff01\uff1f]*+""",
    re.VERBOSE,
)
BULLET = re.compile(r"(?:[-*•]|#{1,6}) +")
QUOTATION = re.compile(
    r""" "[^"]*+" | [“„][^“”„]*+[“”] | [«»][^«»]*+[«»] | [「『][^「『」』]*+[」』]
        | (?<!\w)['‘](?:[^'‘’\n]|['’]\w){0,500}+['’] | (?<!`)`[^`\n]++`(?!`)""",
    re.VERBOSE,
)
# Latin, Spanish, Arabic, Greek and full-width.
QUESTION_MARK = re.compile("[?¿\u061f\u037e\uff1f]")


def sentences(text: str) -> Iterator[str]:
    """Each is an exact substring of the text."""
    # Splitting also returns what the pattern's one group caught.
    for passage in PASTED.split(text)[::2]:
        for found in SENTENCE.finditer(passage):
            bullet = BULLET.match(found[0])
            yield found[0][bullet.end() if bullet else 0 :].strip()


def assertions(text: str) -> str:
    """Return the sender's sentences, one to a line, without their questions and quotations."""
    unquoted = sentences(QUOTATION.sub("…", text))
    return "\n".join(each for each in unquoted if not QUESTION_MARK.search(each))
