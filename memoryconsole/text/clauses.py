"""Splits a short English statement into who it is about, and what it says of them."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace

from memoryconsole.gate.phrases import words

PERSON = "I"
LONGEST = 300
MOST_CLAUSES = 3
REGULAR = words("""
    accept adopt adore attend avoid bank become belong cancel change close commute cost date detest
    dislike drink drive earn eat end enjoy expire finish follow get go graduate hate hold join keep
    know lead learn leave like live loathe love manage meet move need own pay plan play prefer quit
    read relocate rent replace report reside resign retire ride run sell smoke speak start stay stop
    study support switch take teach think train upgrade use wake want wear weigh work write
""")
IRREGULAR = {"am": "be", "is": "be", "are": "be", "has": "have", "have": "have", "does": "do"}
PRESENT = IRREGULAR | {
    "do": "do",
    "can": "can",
    "goes": "go",
    "studies": "study",
    "teaches": "teach",
}
PRESENT |= {verb + ending: verb for verb in REGULAR for ending in ("", "s")}
PAST = words("""
    ate became began bought broke brought built came caught chose done drew drove fell felt flew
    forgot found gave given got grew heard held kept knew led left lost made meant met paid ran rose
    said sat saw sent shown sold spent spoke stood taken taught thought told took went won wore
    wrote
""")
PREPOSITIONS = words("""
    about above across after against along among around as at before behind below beside besides
    between beyond by despite down during except for from in inside into like near of off on onto
    out outside over past per since through throughout to toward towards under unlike until up upon
    via with within without
""")
EARLIER = PAST | words("was were had did quit gone hung rode sang swam tore")
# Past only where they follow the person: "The user set the language to English".
EITHER_TENSE = words("cut let put set shut")
REGULAR_PAST = re.compile(r"[a-z]{2,}(?<!e)ed")
PARTICIPLES = words("accepted changed joined moved relocated resigned retired started switched")
DETERMINERS = words("a an my our the to favourite")
MODALS = words("could may might must shall should will would")
# Words beside the verb that leave the statement as it is, and those that say it is new.
FILLERS = words("""
    absolutely actually currently definitely finally just legally officially really still truly
""")
ADVERBS = FILLERS | words("also always never no not often sometimes usually")


def pattern(source: str) -> re.Pattern[str]:
    """Compile a case-blind pattern in which a line break with its indent is nothing."""
    return re.compile(re.sub(r"\s*\n\s*", "", source), re.IGNORECASE)


def _to_the_end(match: re.Match[str]) -> str:
    return f"{match[2]} {match[1][0].lower()}{match[1][1:]}"


REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b(?:can't|cannot)": "can not",
    r"\bwon't": "will not",
    r"n't\b": " not",
    r"\bnot (?:just|only)\b": "also",
    r"'m\b": " am",
    r"'re\b": " are",
    r"'ve\b": " have",
    r"'ll\b": " will",
    r"'d\b": " would",
    r"\b(fav|col)o(?=rite|rs?\b)": r"\1ou",
    r"\b(dr|mrs?|ms|st)\.": r"\1",
    r"^(?:actually|update|correction|honestly|by the way|btw|fyi|please)[,:]? ": "",
    r"^((?:[\w'-]+ ){0,4}\w+): ": r"\1 is ",
    r"^((?:on|in|at|every) \w+),? ((?:I|the user) [^,.]+)": _to_the_end,
}
SPELLINGS = {pattern(source): replacement for source, replacement in REWRITES.items()}
BREAK = pattern(r"""
    [.;!] |,? (?:but|because|so|although|though|whereas) | [-–—] |
    (?:,? and|,) (?=(\S+))
""")
RECENT = pattern(r"""
    ,? ?\b(?:(?:right )?now(?:adays)?|these days|recently|lately|from now on|any ?more|any longer|
    (?:as of |since )?(?:yesterday|(?:last|this) (?:week|month|spring|summer|autumn|fall|winter))|
    (?:a|two|three|a few|\d) (?:day|week|month)s? ago|instead$)\b,?
""")
ENDING = pattern(r"""
    (?:no longer |used to |(?:have |has )?(?:stopped|quit|gave up|given up) (?=\w+ing\b))
""")
LABEL = pattern(r"(?:preferred|expected|planned|registered|assigned)(?: [a-z]+){1,3}(?= is )")
# As `statements` writes what a named speaker said.
SPOKEN = re.compile(r"([^“]+): “(.+)”")
OPENS_A_CLAUSE = words("i we my he she they it user now no not")


@dataclass(frozen=True, kw_only=True)
class Clause:
    # In lower case, with the person as "I" and what is theirs as "my ...".
    subject: str
    # A plain verb and the rest as it was written: "live in Dublin".
    says: str
    # "present", "past", "perfect", a modal verb, or "" if there is no English verb to be found.
    tense: str
    negated: bool = False
    # It says that something is new or over: "now", "no longer".
    news: bool = False
    # The subject looks like a name.
    named: bool = False


def clauses(text: str, name: str) -> list[Clause]:
    """Return the text's clauses, or none for a question or more than a few facts."""
    if len(text) > LONGEST or "?" in text:
        return []
    if quoted := SPOKEN.fullmatch(text):
        own = quoted[1].lower() in (name.lower(), *name.lower().split()[:1])
        whose = "" if own else f"{quoted[1].lower()}: "
        return [replace(c, subject=whose + c.subject) for c in clauses(quoted[2], "")]
    text = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    for spelling, replacement in SPELLINGS.items():
        text = spelling.sub(replacement, text)
    found: list[Clause] = []
    for part in _parts(text.rstrip(".! ")):
        found.append(_clause(part, name, found[-1].subject if found else PERSON))
    return found if len(found) <= MOST_CLAUSES else []


def _parts(text: str) -> list[str]:
    parts, start = [], 0
    for match in BREAK.finditer(text):
        # "Fish and chips" and "Dublin, Ohio" stay whole.
        if not match[1] or match[1].lower() in OPENS_A_CLAUSE or _is_verb(match[1]):
            parts.append(text[start : match.start()])
            start = match.end()
    return [part for part in (*parts, text[start:]) if part.strip()]


def _is_verb(word: str) -> bool:
    known = word in PRESENT or word in EARLIER or word in MODALS or word in ADVERBS
    return known or bool(REGULAR_PAST.fullmatch(word))


def _clause(text: str, name: str, implied: str) -> Clause:
    text, recent = RECENT.subn("", text)
    tokens = _in_first_person(text.split(), name)
    at = _verb_position(tokens)
    if at is None:
        says = " ".join(tokens)
        return Clause(
            subject=implied, says=says[:1].lower() + says[1:], tense="", news=bool(recent)
        )
    subject = " ".join(tokens[:at]).lower().removeprefix("the ")
    rest = " ".join(word for word in tokens[at:] if word.lower() not in FILLERS)
    rest, ended = ENDING.subn("", rest, count=1) if _ends(rest) else (rest, 0)
    says, tense, negations = _predicate(rest.split())
    return Clause(
        subject=PERSON if subject == "i" else subject or implied,
        says=says,
        tense=tense if negations + ended < 2 else "unclear",
        negated=bool(negations or ended),
        news=bool(recent or ended),
        named=bool(at) and subject not in ("i", "we") and all(map(str.istitle, tokens[:at])),
    )


def _ends(rest: str) -> bool:
    return bool(ENDING.match(rest)) or rest.partition(" ")[2].startswith("no longer ")


def _in_first_person(tokens: list[str], name: str) -> list[str]:
    lower = [token.lower() for token in tokens]
    full = name.lower().split()
    for alias in filter(None, (["the", "user"], ["user"], full, full[:1])):
        opening, rest = " ".join(lower[: len(alias)]), tokens[len(alias) :]
        if opening == " ".join(alias) + "'s":
            return ["my", *rest]
        # "Priya Nair" and "User accounts are..." are not the person.
        if opening == " ".join(alias) and rest and _follows_a_name(rest):
            return ["I", *_own(rest)]
    return _own(tokens) if lower and lower[0].endswith("s") else tokens


def _follows_a_name(rest: list[str]) -> bool:
    if _is_verb(rest[0]) or rest[0] in EITHER_TENSE:
        return not _is_copula(rest[0], rest[1:3])
    return rest[0].islower() and rest[0].endswith("s") and not PRESENT.keys() & rest[1:2]


def _own(tokens: list[str]) -> list[str]:
    """Turn "walks her dog" into "walks my dog". A closing "her" is somebody else."""
    return ["my" if t in ("her", "his", "their") else t for t in tokens[:-1]] + tokens[-1:]


def _verb_position(tokens: list[str]) -> int | None:
    if len(tokens) < 2:
        return 0 if tokens and tokens[0].lower() in PRESENT else None
    first = tokens[0].lower()
    if first in ("i", "we"):
        return 1
    # "Work is stressful" and "Will lives in Cork" open with their subjects.
    named = tokens[1] in IRREGULAR or (first in MODALS and tokens[1].endswith("s"))
    # So does "Preferred contact method is email".
    if REGULAR_PAST.fullmatch(first) and (label := LABEL.match(" ".join(tokens))):
        return label[0].count(" ") + 1
    if _is_verb(first) and (not named or first in ADVERBS or first in ("does", "do")):
        return 0
    if first not in DETERMINERS and not first.endswith("s") and _follows_a_name(tokens[1:]):
        return 1
    if first.endswith("s") and "'" not in first and tokens[1] in DETERMINERS | PREPOSITIONS:
        return 0
    for at, word in enumerate(tokens[1:8], 1):
        noun = tokens[at - 1].lower() in DETERMINERS or tokens[at - 1].endswith("'s")
        if _is_verb(word) and not noun and not _is_copula(word, tokens[at + 1 : at + 3]):
            return at
    # A verb that is not listed: "The Lisbon office opens at nine".
    guesses = (at for at in range(2, min(len(tokens), 5)) if _follows_a_name(tokens[at:]))
    return next(guesses, None) if first in DETERMINERS else None


def _is_copula(word: str, following: list[str]) -> bool:
    """Whether the real verb is still to come: "The start date is..."."""
    return word not in IRREGULAR and bool({"is", "are"} & set(following))


def _predicate(tokens: list[str]) -> tuple[str, str, int]:
    negations = [at for at, word in enumerate(tokens[:2]) if word.lower() in ("not", "never")]
    if tokens[1:2] == ["no"] and PRESENT.get(tokens[0].lower()) == "have":
        negations.append(1)
    verb, *rest = [word for at, word in enumerate(tokens) if at not in negations] or [""]
    verb = verb.lower()
    tense = "past" if verb in EARLIER or REGULAR_PAST.fullmatch(verb) else "present"
    if verb in MODALS:
        tense = verb
    elif rest and negations and verb in ("do", "does", "did"):
        verb = rest.pop(0).lower()
    elif rest and verb in ("has", "have") and (rest[0] in EARLIER or rest[0] in PARTICIPLES):
        verb, tense = rest.pop(0), "perfect"
    return " ".join([PRESENT.get(verb, verb), *rest]), tense, len(negations)
