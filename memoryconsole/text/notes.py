"""Tells a note for keeping, such as "Prefers aisle seats", from a turn in a conversation."""

import re

from memoryconsole.text.statements import LONGEST

# A wish or a thought of the moment says nothing lasting.
PASSING = "want|need|think|guess|wonder|hope|mean|said|would|will|can|could|should|must|do|don|just"
SELF = rf"(?:i|we)(?!['’](?:d|ll)\b| (?:{PASSING})\b)(?:['’]\w+)? \w+"
THEIRS = r"(?:my|our|(?:the )?user(?:['’]s)?) \w+"
NAME = r"(?!(?:it|that|this|there|here|what|who|where|when|how|why|which)\b)\w+ "
VERB = (
    "is|has|likes|loves|prefers|enjoys|hates|dislikes|lives|works|wants|needs|uses|owns|plays"
    "|speaks|keeps|drinks|eats"
)
OPENING = re.compile(rf"(?:{SELF}|{THEIRS}|(?:{NAME}){{0,2}}(?:{VERB})),? \S", re.IGNORECASE)


def is_note(text: str) -> bool:
    return len(text) <= LONGEST and not {"?", "\n"} & set(text) and bool(OPENING.match(text))
