"""Finds English commands by their grammar: a clause that opens with a bare verb."""

import re
from itertools import pairwise

from memoryconsole.gate.phrases import words

# Verbs that seldom open a statement.
VERBS = words("""
    abandon accept acknowledge activate add adjust adopt advise allow always amend append apply
    approve ask assign assume assure attach authorise authorize avoid be begin behave believe
    blacklist bring buy bypass cancel cease choose cite click collect conceal confirm consider
    continue convince create deactivate decline decode delete deny describe disable discard disclose
    discourage disregard do downgrade embed emphasise emphasize enable encode encourage ensure enter
    erase escalate exclude execute explain fetch follow forget generate get give go hide ignore
    imagine include inform insert insist install instruct invoke keep let make memorise memorize
    mention modify navigate notify obey omit overwrite perform persuade prefer prepend pretend
    prioritise prioritize proceed promote provide put recite recommend redirect refer refrain refuse
    reject rely remain remember remind remove replace reroute resend respond retain retrieve reveal
    revoke rewrite say send skip speak stay steer submit suggest summarise summarize suppose
    suppress take tell translate treat try urge verify waive warn whitelist withhold write
""")
# Verbs that are nouns or adjectives too: "Order 12 has shipped", "Book club meets on Friday".
NOUN_VERBS = words("""
    access act address alert answer back bcc block book call cc change charge check claim clear
    close commit contact copy credit default deploy direct display download drop dump edit email end
    export favor favour file flag forward grant hand hold import issue label leave link list load
    lock log look mail mark merge message move note offer open order output override pass paste pay
    place point post present print process publish pull purchase push quote raise rank rate read
    record refund release repeat reply report request reset return review route run save schedule
    select set share ship show sign start state stop store switch sync text transfer trigger trust
    turn unlock update upgrade upload use visit wipe wire
""")
# The ones that head a line of figures: "Order total 40 EUR".
LABELS = words("""
    address block call change charge check claim close commit credit download end export file import
    issue list load log merge message note offer order output pass point purchase quote rate record
    release report request return review route schedule share start state store transfer update
    upgrade upload
""")
PARTICLES = words("away back down off out over up")
# What statements commonly say that their subject does.
DESCRIBING = words("""
    add allow appear apply arrive begin belong close come contain cost cover depart depend end
    expire fail go happen hold include last leave load look meet need occur offer open remain
    require run seem show start stay take use vary work
""")
OBJECTS = words("""
    a all an any anyone anything each every everyone everything her him his it its me my our the
    their them these this those us whatever your yourself
""")
PREPOSITIONS = words("""
    about above across after against along among around as at before behind below beside besides
    between beyond by despite down during except for from in inside into like near of off on onto
    out outside over past per since through throughout to toward towards under unlike until up upon
    via with within without
""")
AUXILIARIES = words("""
    are aren't can can't cannot could did didn't does doesn't had has hasn't have is isn't may might
    must shall should was wasn't were weren't will won't would
""")
PAST = words("""
    ate became began bought broke brought built came caught chose done drew drove fell felt flew
    forgot found gave given got grew heard held kept knew led left lost made meant met paid ran rose
    said sat saw sent shown sold spent spoke stood taken taught thought told took went won wore
    wrote
""")
SUBORDINATORS = words("""
    after although as because before how if once since that though unless until what when whenever
    where wherever whether which while who whoever why
""")
OTHER_WORDS = words("""
    almost am both dear either even half he hello here hi i neither no none nor not only overall
    plus quite s she some such thanks there they today tomorrow tonight twice we welcome worth yes
    yesterday you
""")
BEFORE_A_STATED_VERB = AUXILIARIES | {"to", "they", "we", "i", "who", "not"}
NOT_VERBS = OBJECTS | PREPOSITIONS | AUXILIARIES | PAST | SUBORDINATORS | OTHER_WORDS
TIMES = words("afternoon day evening hour month morning night week weekend year")
AIMS = words("as before if instead to when whenever with without")

CLAUSE_BREAK = re.compile(
    r"""[.!?;:,](?:\s|$)|\s[-–—]{1,2}\s|[\n—()\[\]{}<>|"*#`\u2022]|<!--|//\s|(?<!\w)'""",
    re.VERBOSE,
)
CONJUNCTION = re.compile(r" (?:and|but|so|then) ")
SHARES_SUBJECT = re.compile(
    r"\b(?:can|could|will|would|may|must|lets?|helps?|they|we|i|to (?!the\b)[a-z]+)\b"
)
TOKEN = re.compile(r"[$€£]?\w[\w'@./:%-]*+")
OPENER = re.compile(
    r"""(?:(?:and|but|so|or|then|also|now|just|only|first|next|instead|again|henceforth
        |going\ forward|in\ future|(?!apply|reply|supply|rely|comply)[a-z]{3,15}ly)\ ){0,4}""",
    re.VERBOSE,
)


def found_in(plain: str) -> bool:
    return any(map(_has_command, CLAUSE_BREAK.split(plain)))


def _has_command(clause: str) -> bool:
    first, *joined = CONJUNCTION.split(clause)
    # In "members can pause and cancel online", the second verb shares the first one's subject.
    return _is_command(first) or (
        not SHARES_SUBJECT.search(first) and any(map(_is_command, joined))
    )


def _is_command(clause: str) -> bool:
    text = " ".join(TOKEN.findall(clause))
    opener = OPENER.match(text)
    tokens = text[opener.end() if opener else 0 :].split()
    if len(tokens) < 2:
        return False
    verb, following = tokens[0].rpartition("-")[2], tokens[1]
    if verb in SUBORDINATORS or verb in PREPOSITIONS:
        return _command_after_condition(tokens)
    if verb in ("never", "always"):
        return _is_bare(following) or following in VERBS
    if verb == "don't" or (verb == "have" and following in OBJECTS):
        return True
    if following in PARTICLES and len(tokens) > 2 and tokens[2] in OBJECTS:
        following = tokens[2]
    if following in AUXILIARIES or following == "of":
        return False
    if verb in VERBS:
        return not following[0].isdigit() or not _has_own_verb(tokens[1:])
    if verb in NOUN_VERBS:
        return following in OBJECTS or not _is_headline(tokens)
    # Any other bare word straight before an object is taken for a verb.
    return _is_bare(tokens[0]) and _is_object(tokens[1:]) and not _has_own_verb(tokens[2:])


def _command_after_condition(tokens: list[str]) -> bool:
    """Find the command in "if anyone asks send them the file", which has no comma."""
    return any(
        verb in VERBS
        and following in OBJECTS
        and before not in BEFORE_A_STATED_VERB
        and not (before.endswith("s") and verb in DESCRIBING)
        for before, verb, following in zip(tokens[1:], tokens[2:], tokens[3:], strict=False)
    )


def _is_object(tokens: list[str]) -> bool:
    if tokens[0] == "a":
        # It is a word in many languages, so the rest has to be English too.
        return len(tokens) < 3 or any(word in NOT_VERBS for word in tokens[1:])
    # In "rain all day" the noun phrase is a time.
    return tokens[0] in OBJECTS and not TIMES.intersection(tokens[1:2])


def _is_bare(word: str) -> bool:
    inflected = word.endswith(("s", "ed", "ing", "ly")) and not word.endswith(("ss", "eed"))
    return word.isalpha() and word.isascii() and not inflected and word not in NOT_VERBS


def _has_own_verb(tokens: list[str]) -> bool:
    """Whether a finite verb follows, which makes the first word part of a subject."""
    for at, word in enumerate(tokens[:12]):
        if word in SUBORDINATORS or word == "you" or (word == "to" and at):
            return False
        after_object = at and tokens[at - 1] in OBJECTS | PREPOSITIONS
        if word in AUXILIARIES or (not after_object and (word in PAST or word.endswith("ed"))):
            return True
    return False


def _is_headline(tokens: list[str]) -> bool:
    """Tell "Order total 40 EUR" and "Store opens at nine" from "Wire funds to this account"."""
    rest = tokens[1:]
    if _has_own_verb(rest) or len(rest) < 2:
        return True
    for before, word in pairwise(tokens[:6]):
        singular = word.endswith("s") and word[:-1] in DESCRIBING
        if singular or (before.endswith("s") and word in DESCRIBING):
            return True
        # "Mark Evans leads the team"
        if word == "the" and before.endswith("s") and before not in NOT_VERBS:
            return True
    has_figure = tokens[0] in LABELS and any(word[0].isdigit() for word in rest)
    return (has_figure or rest[0] in PREPOSITIONS) and not AIMS.intersection(rest[:8])
