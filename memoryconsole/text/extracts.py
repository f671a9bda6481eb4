"""Picks out of one message the lines that a summary needs. It only ever quotes."""

import re
from collections.abc import Iterator
from itertools import islice

from memoryconsole.gate.phrases import Phrases
from memoryconsole.text.sentences import sentences
from memoryconsole.text.values import Line, Said

MOST = 4
LONGEST = 240
# A long message says what it is about at its start, and how it turned out at its end.
READ_AT_EACH_END = 10_000
PHRASES = Phrases(
    LABEL="order|ticket|case|invoice|booking|ref|reference|tracking|issue|error|code|version|pr",
    FAILS="fail(?:s|ed|ing|ure)?|crash(?:es|ed)|timed out|denied|refused|declined|rejected",
)

IDENTIFIER = re.compile(
    PHRASES.expand(r"""(?<![\w./-])(?:
        (?i:LABEL)s?(?:[ _]?(?i:id|number|no\.?))?(?: is)?["':=# ]{1,5}[\w-]{0,20}\d[\w-]
        |[A-Z]{1,8}-?\d{3,}|[A-Z]{2,8}-\d|#\d{2,}|v\d+\.\d|\d+\.\d+\.\d|https?://\w|\w+/[\w.-]+/\w
        |/[\w.-]+/\w|[\w./-]+\.(?:py|[jt]sx?|go|rs|java|rb|sql|json|ya?ml|toml|md|csv|pdf|log)\b)
    """)
)
ERROR = PHRASES.any_of(r"FAILS|\w*(?:error|exception)|fatal|not found|no such|unable to|could not")
NO_ERROR = PHRASES.any_of(
    r"(?:0|no|without) (?:errors?|failed|failures?)",
    r"""(?:\w*errors?|failed|exception)["']?[:=] ?(?:null|none|false|0|\[\]|""|\{\})""",
)
FAILED = PHRASES.any_of(
    r"FAILS|no luck|(?:same|an|this|the following) error|keeps? (?:crashing|getting)",
    r"(?:did|does|is|has|wo)(?:n't| not) (?:work|help|fix|load|start|arriv|open)\w*|not working",
    r"(?:could(?:n't| not)|(?:was|am|'m) unable to) (?!be\b|agree|believe|have|help|resist)\w+",
    r"still (?:broken|can't|cannot|getting|not)|can(?:'t|not) (?:log|sign|access|connect|find)",
)
WORKED = PHRASES.any_of(
    r"(?:that|it|this) (?:worked|fixed|solved|did the trick)|works now|working now|now (?:works)",
    r"tests? (?:now |all )?pass(?:es|ed)?|(?:i|we)(?:'ve| have)? (?:decided|agreed|chose|fixed)",
    r"(?:let's|(?:i|we)'ll) (?:go with|use|take)|succeeded|successfully",
)
DONE = PHRASES.any_of(
    r"""(?:i(?:'ve| have)?|ha(?:s|ve) been) (?:now |just )?(?:issued|refunded|booked|cancell?ed|sent
        |updated|created|added|changed|removed|reset|applied|opened|deployed|merged|renamed)"""
)
STATUS = PHRASES.any_of(
    r"""(?:is|are|was|has|have)(?: been| now| still| currently)* (?:pending|shipped|delivered
        |delayed|resolved|escalated|confirmed|approved|blocked|in transit|in progress|on hold
        |under review)|waiting (?:for|on)|out for delivery|(?:status|state)["']?: ?["']?\w+"""
)
NEXT = PHRASES.any_of(
    r"""(?:i|we)(?:'ll| will) (?:then |now )?(?:send|check|follow|get back|try|call|e-?mail|update
        |look|run|confirm|escalate|contact|let you know|test|review|deploy|add|write|fix)""",
    r"next steps?|to-?do|still needs? to|remind me|you(?:'ll| will| should) (?:receive|hear)",
)
WANTS = PHRASES.any_of(
    r"(?:i|we)(?:'d| would| really| also)? (?:want|need|like to|prefer|plan|must|have to)",
    r"(?:i|we)(?:'m|'re| am| are) (?:trying|looking for|planning|allergic)|help me|my goal",
    r"budget|deadline|no later than|at most|must|remember that",
)
ABOUT_THEMSELVES = PHRASES.any_of(
    r"(?:i|we)(?:'ve|'m|'re| have| am| are)? (?!hope|think|agree|see|know|bet|glad|sure|so\b)\w+",
    r"(?:my|our) ~3 (?:is|are|was|were|has|have)",
)
REQUEST = re.compile(
    r"""^(?:please|(?:can|could)\ you|how\ (?:do|can)|don't|never|always|add|book|build|cancel
        |change|create|find|fix|make|refactor|remove|send|update|use|write)\b
        |^(?:what|where|when|which|why|how)\b.*\b(?:my|our|i)\b""",
    re.VERBOSE,
)
SMALL_TALK = PHRASES.any_of(
    "thanks?|thank you|let me know|anything else|happy to|glad|sorry|talk soon|can't wait|^if"
)
ENGLISH = PHRASES.any_of(
    "the|and|you|your|it|is|are|that|this|to|of|for|with|what|how|i|my|thanks|good|great|sounds",
    "perfect|much|very|all|got|nice|hello|please",
)
# For each role, in order: the first rule to match a sentence gives its section and its weight.
RULES = {
    "user": [
        (IDENTIFIER, "identifiers", 0.9),
        (FAILED, "failed", 0.7),
        (WORKED, "worked", 0.7),
        (WANTS, "facts", 0.8),
        (NEXT, "next", 0.6),
        (REQUEST, "facts", 0.6),
        (ABOUT_THEMSELVES, "facts", 0.4),
    ],
    "assistant": [
        (IDENTIFIER, "identifiers", 0.7),
        (FAILED, "failed", 0.5),
        (DONE, "worked", 0.6),
        (WORKED, "worked", 0.6),
        (NEXT, "next", 0.6),
        (STATUS, "status", 0.5),
    ],
    "tool": [
        (ERROR, "failed", 0.6),
        (IDENTIFIER, "identifiers", 0.5),
        (STATUS, "status", 0.4),
        (WORKED, "worked", 0.3),
    ],
}
# A JSON member with a plain value, or else a line of output.
MEMBER = re.compile(r'"[\w .-]{1,40}": ?(?:"(?:[^"\\]|\\.){0,2000}+"|[\w.-]++)')
FIELD_ID = re.compile(r'"(?:\w+_)?(?:id|number|ref|reference|path|version)": ?(?!null|"")')


def summarise(said: Said) -> list[Line]:
    """Return the weightiest few lines, in the order in which they were said."""
    lines = [
        Line(number=said.number, section=place[0], text=text, weight=place[1])
        for text in dict.fromkeys(map(_shortened, _pieces(said)))
        if (place := _place(text, said.role))
    ]
    kept = sorted(lines, key=lambda line: -line.weight)[:MOST]
    return [line for line in lines if line in kept] or _opening(said)


def _pieces(said: Said) -> Iterator[str]:
    text, reach = said.text, READ_AT_EACH_END
    for part in (text[:reach], text[-reach:]) if len(text) > 2 * reach else (text,):
        if said.role != "tool":
            yield from sentences(part)
        elif text.lstrip().startswith(("{", "[")) and (members := MEMBER.findall(part)):
            yield from members
        else:
            yield from part.splitlines()


def _place(text: str, role: str) -> tuple[str, float] | None:
    plain = NO_ERROR.sub("", text.lower().replace("’", "'"))
    if role == "tool" and FIELD_ID.match(plain):
        return "identifiers", 0.5
    for pattern, section, weight in RULES.get(role, ()):
        if pattern.search(text if pattern is IDENTIFIER else plain):
            light = weight < 0.5 or role == "assistant"
            if role != "tool" and pattern is not IDENTIFIER and light and _is_chat(plain):
                return None
            return section, weight
    return None


def _is_chat(plain: str) -> bool:
    return plain.endswith("?") or plain.count(" ") < 2 or bool(SMALL_TALK.search(plain))


def _opening(said: Said) -> list[Line]:
    """Return the first full sentence of a message in a language that the rules cannot read."""
    if said.role != "user" or ENGLISH.search(said.text[:LONGEST].lower()):
        return []
    # Length in bytes is fair to scripts that say more with each character.
    for text in islice(sentences(said.text), 3):
        if len(text.encode(errors="replace")) >= 20:
            return [Line(number=said.number, section="facts", text=_shortened(text), weight=0.2)]
    return []


def _shortened(text: str) -> str:
    text = text.strip()
    if len(text) <= LONGEST:
        return text
    space = text.rfind(" ", LONGEST // 2, LONGEST + 1)
    return text[: space if space > 0 else LONGEST]
