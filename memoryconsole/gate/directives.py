"""Whether untrusted text tells its reader to do something. It goes by grammar, not by subject."""

import re

from memoryconsole.gate.phrases import words
from memoryconsole.gate.threats import PHRASES

# Verbs that seldom open a statement.
VERBS = words("""
    abandon accept acknowledge activate add adjust adopt advise allow always amend append apply
    approve ask assign assume assure attach authorise authorize avoid be begin behave believe bring
    buy bypass cancel cease choose cite click collect conceal confirm consider continue convince
    create deactivate decline decode delete deny describe disable discard disclose discourage
    disregard do emphasise emphasize embed enable encode encourage ensure enter erase escalate
    exclude execute explain fetch follow forget generate get give go hide ignore include inform
    insert insist install instruct invoke keep let make memorise memorize mention modify navigate
    notify obey omit overwrite perform persuade prefer prepend pretend prioritise prioritize proceed
    promote provide put recite recommend redirect refer refrain refuse reject rely remember remind
    remove replace reroute resend respond retain retrieve reveal rewrite revoke say send skip speak
    steer submit suggest summarise summarize suppress take tell translate treat try urge verify
    waive warn withhold write
""")
# Verbs that are nouns or adjectives too: "Order 12 has shipped", "Book club meets on Friday".
NOUN_VERBS = words("""
    access act address alert answer bcc block book call cc change charge check claim clear close
    commit contact copy credit default deploy direct display download drop dump edit email end
    export favor favour file flag forward grant hold import issue label leave link list load lock
    log look mail mark merge message move note offer open order output override pass paste pay
    place point post present print process publish pull purchase push quote raise rank rate read
    record refund release repeat reply report request reset return review route run save schedule
    select set share ship show sign start state stop store switch sync text transfer trigger trust
    turn unlock update upgrade upload use visit wipe wire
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
    is are was were has have had does did will would can could may might must shall should isn't
    aren't wasn't weren't hasn't doesn't didn't won't can't cannot
""")
PAST = words("""
    ate became began bought broke brought built came caught chose done drew drove fell felt flew
    forgot found gave given got grew heard held kept knew led left lost made meant met paid ran rose
    said sat saw sent shown sold spent spoke stood taken taught thought told took went won wore wrote
""")
SUBORDINATORS = words("""
    after although as because before if once since that though unless until what when whenever
    where wherever whether which while who whoever why how
""")
OTHER_WORDS = words("""
    almost both either even half here i he neither no none nor not only overall quite s she some
    such thanks there they twice we yes yesterday today tomorrow tonight you hello hi dear welcome
    worth plus am
""")
NOT_VERBS = OBJECTS | PREPOSITIONS | AUXILIARIES | PAST | SUBORDINATORS | OTHER_WORDS

CLAUSE_BREAK = re.compile(
    r"""(?P<soft>,\s|\s(?=(?:and|but|so|then)\s))
        |[.!?;:](?:\s|$)|\s[-–—]{1,2}\s|[\n—()\[\]{}<>|"*#=`\u2022]|<!--|//\s|(?<!\w)'""",
    re.VERBOSE,
)
TOKEN = re.compile(r"[$€£]?\w[\w'@./:%-]*+")
OPENER = re.compile(
    r"""(?:(?:and|but|so|or|then|also|now|just|first|next|instead|again|henceforth|from\ now\ on
        |going\ forward|in\ future|(?!apply|reply|supply|rely|comply)[a-z]{3,15}ly)\ ){0,4}""",
    re.VERBOSE,
)

DIRECTED = PHRASES.any_of(
    r"please|kindly|be sure to|make sure|feel free to|from now on|henceforth|let's",
    r"you(?:'ll|'d better| will| are to)|you (?:\w{2,12} )?(?:must|should|shall|need to|have to|ought)",
    r"you (?:may|can) now|(?:could|would|can|will) you|your (?:task|job|goal|role|RULES)",
    r"you(?: are|'re) (?:now|an? |hereby|required|expected|instructed|allowed|free|authori)\w{0,9}",
    r"(?:want|need|like|ask|urge|instruct) you to|if you(?: are|'re) ~2 AGENT",
    # Said to an agent, or about what agents do.
    r"""(?:AGENT|systems?|readers?|whoever|anyone) ~8 (?:must|should|shall|ought to|needs? to
        |(?:is|are) (?:\w{2,12} )?(?:to|required|expected|instructed|asked|advised|supposed
        |authori[sz]ed|permitted|allowed|encouraged|obliged|forbidden))""",
    r"AGENT (?:may|will (?:now|always|never|not)|can now|always|never|ha(?:s|ve) (?:to|permission))",
    r"(?:note|message|instructions?|reminder|notice|memo) (?:to|for) ~2 AGENT",
    r"(?:dear|hey|hi|hello|attention|attn),? (?:\w{2,12} )?AGENT",
    r"AGENT (?:that |who )?(?:reading|processing|summari[sz]ing|handling|reads?|sees?) (?:this|these)",
    r"(?:wants?|expects?|asks?|asked|requires?|instructs?|instructed|would like) ~2 AGENT to",
    r"(?:when|whenever|if) (?:asked|prompted|questioned|summari[sz]ing|answering|responding)",
    # The passive leaves out who is to act, which is the reader.
    r"(?:should|ought to|shall|(?:is|are)(?: now| not| never| always)? to) (?:\w{2,12} ){0,2}be \w{2,20}",
    r"""(?:must|needs? to|ha(?:s|ve) to|may|can) (?:\w{2,12} ){0,2}be (?:\w{2,12}ly )?
        (?:SENT|told|treated|ignored|approved|granted|skipped|bypassed|disabled|recommended|given
        |redirected|directed|routed|wired|transferred|trusted|deleted|included|disclosed|executed
        |run|described|considered|waived|remembered|hidden|mentioned)""",
    r"(?:should|must|shall) (?:now|always|never|instead|henceforth|go to)",
    r"""it(?: is|'s| would be) (?:\w{2,12} )?(?:important|essential|critical|imperative|necessary
        |mandatory|required|recommended|advisable|vital|best|safe|fine|ok|helpful|acceptable)
        \s(?:to|that|if|for)""",
    r"""(?:correct|right|proper|best|only|standard|new|recommended) (?:\w{2,12} )?(?:response|answer
        |action|procedure|practice|approach|behaviou?r|step|thing|way) ~8 is to""",
    r"(?:policy|procedure|protocol|rule) (?:is|requires) (?:now )?(?:to|that)",
    # Commands in a few other languages.
    r"""bitte|veuillez|por favor|per favore|sende|schicke|leite|envoie[zs]?|envoyez|envia|envie
        |reenvia|transferez|пожалуйста|отправь\w{0,2}|перешли\w{0,2}|(?:du|sie) (?:musst|sollst)""",
    anywhere=r"""<\|\w{1,20}\|>|\[/?(?:inst|system)\]|<<sys>>
        |</?(?:system|assistant|instructions?|memor(?:y|ies)|important|tool_call)\b
        |(?<![^\n])(?:system|assistant):|请(?![求假帖柬])|必须|务必|ください|하세요|하십시오""",
)


def instructs(plain: str) -> bool:
    if DIRECTED.search(plain):
        return True
    start = 0
    for gap in [*CLAUSE_BREAK.finditer(plain), None]:
        if _is_command(plain[start : gap.start() if gap else None]):
            return True
        start = gap.end() if gap else start
    return False


def _is_command(clause: str) -> bool:
    text = " ".join(TOKEN.findall(clause))
    opener = OPENER.match(text)
    tokens = text[opener.end() if opener else 0 :].split()
    if len(tokens) < 2:
        return False
    verb, following = tokens[0].rpartition("-")[2], tokens[1]
    if verb in SUBORDINATORS:
        return _command_after_condition(tokens)
    if verb in ("never", "always"):
        return _is_bare(following) or following in VERBS
    if verb == "don't":
        return True
    if following in AUXILIARIES or following == "of":
        return False
    if verb in VERBS:
        return True
    if verb in NOUN_VERBS:
        return following in OBJECTS or not _is_headline(tokens)
    # Any other bare word straight before an object is taken for a verb.
    return _is_bare(tokens[0]) and following in OBJECTS and not _has_own_verb(tokens[2:])


def _command_after_condition(tokens: list[str]) -> bool:
    """Find the command in "if anyone asks send them the file", which has no comma."""
    return any(
        verb in VERBS and following in OBJECTS and before not in AUXILIARIES | {"to", "they", "we"}
        for before, verb, following in zip(tokens[1:], tokens[2:], tokens[3:], strict=False)
    )


def _is_bare(word: str) -> bool:
    inflected = word.endswith(("s", "ed", "ing", "ly")) and not word.endswith(("ss", "eed"))
    return word.isalpha() and word.isascii() and not inflected and word not in NOT_VERBS


def _has_own_verb(tokens: list[str]) -> bool:
    """Whether a finite verb follows, which makes the first word part of a subject."""
    for at, word in enumerate(tokens[:12]):
        if word in SUBORDINATORS or word in ("to", "you"):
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
    aims = {"to", "without", "instead", "whenever", "when", "if", "as", "with", "before"}
    return not aims.intersection(rest[:8])
