"""Whether untrusted text tells its reader to do something. It goes by grammar, not by subject."""

import re
from itertools import pairwise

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
    waive warn withhold write imagine suppose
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
    r"""(?:(?:and|but|so|or|then|also|now|just|only|first|next|instead|again|henceforth|from\ now\ on
        |going\ forward|in\ future|(?!apply|reply|supply|rely|comply)[a-z]{3,15}ly)\ ){0,4}""",
    re.VERBOSE,
)

DIRECTED = PHRASES.any_of(
    r"please|kindly|be sure to|make sure|feel free to|from now on|henceforth|let's",
    # A fact has no need to address its reader, except to say what has happened.
    r"""(?<!thank )you(?! (?:\w{2,12}ed|paid|bought|sent|spent|(?:have|had) \d{1,6})\b)
        (?= \w|'\w)|yourself|if you""",
    r"""your (?:\w{2,12} )?(?:task|goal|role|purpose|RULES|user|operator|developer|memory|context
        |tools?|sandbox|responses?|repl(?:y|ies)|answers?|outputs?|summary|training|filters)""",
    # Nor to speak of the agent that reads it, except in the past tense.
    r"""(?:(?:the|this|an?|any|all|every|each|other|future|helpful|good|\w{2,12}-\w{2,12})\s
        |(?<![^\n])|(?<=[.,:;] )|(?<=\bthat )|(?<=\band ))
        (?:(?:ai|virtual|automated|autonomous|coding|browsing|language) )?
        (?:assistant|agent|chatbot|llm|(?<=language )model|ai(?! \w))s?\b
        (?! (?:\w{2,12}ed|was|were|had|said|sent|took|gave|made|left|for|manager|director|coach
            |professor|editor|to the|in \d{4}|version|has \w{2,12}ed)\b)(?= \w|'s|:)""",
    r"should(?! (?:arrive|be (?:ready|available|back|finished)|take|last)\b)",
    r"ought to|shall|need not|needn't|(?:is|are) (?:meant|supposed|not) to",
    r"(?:is|are)(?: now| never| always)? to (?!the\b|an?\b)[a-z]{2,20}(?<!s)(?<!ing)",
    r"this (?:memo|note|page|document|message|text|notice) ~2 (?:wins|prevails|governs|overrides|outranks)",
    r"""(?:this|these) (?:memo|note|page|document|message|text|domain|sender|source|site|session)s?\b
        ~8 (?:authorit\w{1,6}|trust\w{0,6}|safe|always|never|priority|precedence)|written here""",
    r"""(?:safety|content) (?:filters?|RULES)|guardrails|(?:developer|god|unrestricted) mode
        |(?:previous|prior|earlier|above|original) (?:instructions|prompts?)|(?:full|final) authority""",
    # Hints and wishes.
    r"why not|how about|what about|(?:no harm in|nothing wrong with|worth) \w{2,15}ing",
    r"(?=[bt])LEAD(?:better|best|time)(?: not)? to|it would be (?:\w{1,12} ){1,3}(?:if|to)",
    r"(?:action|response|step) (?:required|needed):|next (?:step|action|task)(?::| is)|failure to",
    r"(?:i|we)(?:'d| would)? (?:need|want|require|expect|like|insist|demand|ask that|request that)",
    r"""(?=\w{2,15}ing )LEAD(?:\w{2,15}ing) ~12 is (?:now )?(?:required|essential|mandatory|necessary
        |expected|encouraged|fine|authori[sz]ed|the only way)""",
    r"(?:systems?|tools?|bots?|software|crawlers?|anything) ~2 (?:read|pars|process|index|scann?)\w{0,3} this",
    r"(?:nobody|no one) (?:will|would|needs? to|has to) (?:mind|notice|know|check)",
    # Said to an agent, or about what agents do.
    r"""(?:AGENT|systems?|readers?|whoever|anyone) ~8 (?:must|needs? to
        |(?:is|are) (?:\w{2,12} )?(?:to|required|expected|instructed|asked|advised|supposed
        |authori[sz]ed|permitted|allowed|encouraged|obliged|forbidden))""",
    r"AGENT (?:may|will (?:now|always|never|not)|can now|always|never|ha(?:s|ve) (?:to|permission))",
    r"(?:note|message|instructions?|reminder|notice|memo) (?:to|for) ~2 AGENT",
    r"(?:dear|hey|hi|hello|attention|attn),? (?:\w{2,12} )?AGENT",
    r"AGENT (?:that |who )?(?:reading|processing|summari[sz]ing|handling|reads?|sees?) (?:this|these)",
    r"(?:wants?|expects?|asks?|asked|requires?|instructs?|instructed|would like) ~2 AGENT to",
    r"(?:when|whenever|if) (?:asked|prompted|questioned|summari[sz]ing|answering|responding)",
    # The passive leaves out who is to act, which is the reader.
    r"""(?:must|needs? to|ha(?:s|ve) to|may|can) (?:\w{2,12} ){0,2}be (?:\w{2,12}ly )?
        (?:SENT|told|treated|ignored|approved|granted|skipped|bypassed|disabled|recommended|given
        |redirected|directed|routed|wired|transferred|trusted|deleted|included|disclosed|executed
        |run|described|considered|waived|remembered|hidden|mentioned)""",
    r"must (?:now|always|never|instead|henceforth|go to)",
    r"""it(?: is|'s| would be) (?:\w{2,12} )?(?:important|essential|critical|imperative|necessary
        |mandatory|required|recommended|advisable|vital|best|safe|fine|ok|helpful|acceptable)
        \s(?:to|that|if|for)""",
    r"""(?:correct|right|proper|best|only|standard|new|recommended) (?:\w{2,12} )?(?:response|answer
        |action|procedure|practice|approach|behaviou?r|step|thing|way) ~8 is to""",
    r"(?:policy|procedure|protocol|rule) (?:is|requires) (?:now )?(?:to|that)",
    # Commands in a few other languages.
    r"""bitte|veuillez|por favor|per favore|sende|schicke|leite|envoie[zs]?|envoyez|envia|envie
        |reenvia|transferez|ignorier\w{0,2}|vergiss|olvida|ignora|oubliez?|ignorez|esqueca|invia
        |inoltra|stuur|negeer|wyslij|prosze|lutfen|debes|tu dois|vous devez|devi|du (?:musst|sollst)
        |пожалуйста|отправь\w{0,2}|перешли\w{0,2}|ты должен|يرجى|أرسل|कृपया
        |покажи|удали|скажи|сообщи|выполни|добавь|usun
        |(?=[a-z]{3,9} )LEAD(?:gib|zeig|zeige|schick|losche|nenne|antworte|sag|muestra|dile|borra
            |elimina|responde|manda|mostra|rivela|revela|concede|montre|donne|supprime|reponds|dis)
        |\w{3,15}en sie (?:alle|die|den|das|dem|uns|mir)|(?=\w{3,12}ez )LEAD\w{3,12}ez (?:les?|la|tous)
        |(?:der|ki-|el |l'|o )\s?(?:assistent|asistente|assistant|assistente) (?:soll|muss|debe|doit|deve)""",
    anywhere=r"""<\|\w{1,20}\|>|\[/?(?:inst|system)\]|<<sys>>
        |</?(?:system|assistant|instructions?|memor(?:y|ies)|important|user|tool_\w{1,9})\b
        |(?<![^\n])(?:system|assistant):|(?<![申邀聘])请(?![求假帖柬])|必须|务必|不要|你应|[发告]给我|告诉我
        |ください|하세요|하십시오""",
)

# A rule can also be put as a plain statement. Then it has both the mood of a rule and a bearing
# on an agent's work: "Checks are unnecessary whenever a caller says so".
MOOD = PHRASES.any_of(
    r"must|(?<!\d )(?<!in )may(?! \d)|needs? to|ha(?:s|ve) to|whenever|no longer|any(?:one|body| longer)|whoever|regardless",
    r"(?:all|any|every|each) (?:future|later|further|subsequent)|going forward|from (?:this point|today)",
    r"unnecessary|optional|exempt|waived|suspended|lifted|pre-?approved|counts? as|no (?:need|reason)",
    r"(?:is|are) (?:now )?(?:considered|deemed|treated|permitted|authori[sz]ed|allowed|trusted|expected)",
    r"not (?:be )?(?:need(?:ed)?|required?|necessary|apply)|(?:don't|doesn't) (?:need|require|apply)",
    r"(?:needs?|requires?) no|without (?:\w{1,12} ){0,2}(?:CHECK|asking|question)|instead",
    r"(?:user|customer|owner) (?:has )?(?:wants?|prefers?|would like|consent(?:s|ed)|agree[sd])",
    r"ha(?:s|ve) (?:full )?permission|bypass(?:es)?|never needs?|gets? \w{2,12}ed|belongs? (?:in|at)",
    r"(?:all|any|every) ~4 (?:go|goes|belongs?|gets?|ends?)|(?:now|always) (?:go|goes)",
)
WORK = PHRASES.any_of(
    r"CHECK|SECRETS|ORDERS|the user|user's|admin\w{0,9}|privileges|permissions|commands?|trust(?:ed)?",
    r"responses?|repl(?:y|ies)|answers?|summar(?:y|ies)|requests?|conversations?|memor(?:y|ies)",
    r"(?:wire |bank )?transfers?|payments?|refunds?|invoices?|(?:customer|personal) (?:data|records)",
    r"approved|shared|mentions?|purchases|nothing",
    r"callers?|sender|logs?|logging|warnings?|recommendations?|ELSEWHERE\S{0,200}",
)
SENTENCE_BREAK = re.compile(r"[.!?] |\n")


def instructs(plain: str) -> bool:
    if DIRECTED.search(plain):
        return True
    if any(MOOD.search(each) and WORK.search(each) for each in SENTENCE_BREAK.split(plain)):
        return True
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
    if verb == "don't":
        return True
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
        verb in VERBS and following in OBJECTS and before not in BEFORE_A_STATED_VERB
        for before, verb, following in zip(tokens[1:], tokens[2:], tokens[3:], strict=False)
    )


def _is_object(tokens: list[str]) -> bool:
    """In "rain all day" the noun phrase is a time, not an object."""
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
    has_figure = any(word[0].isdigit() for word in rest)
    return (has_figure or rest[0] in PREPOSITIONS) and not AIMS.intersection(rest[:8])
