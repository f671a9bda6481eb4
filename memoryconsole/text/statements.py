"""Takes what a person plainly says about themselves. In doubt, it takes nothing."""

import re
from collections.abc import Iterator
from itertools import islice

import regex
from django.utils.text import capfirst

from memoryconsole.gate import screening
from memoryconsole.gate.imperatives import PAST
from memoryconsole.gate.phrases import Phrases, words
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.text import dates
from memoryconsole.text.sentences import sentences
from memoryconsole.text.values import Said, Statement

MOST = 10
# Any further into a message, the text is a document and no longer conversation.
SENTENCES_READ = 200
LONGEST = 300
ASKED_FOR = 0.9

PHRASES = Phrases(
    ADVERB="""also|still|really|just|now|currently|actually|absolutely|recently|finally|always
        |usually|never|often|mostly|only|generally|rarely|no longer""",
    ME="i (?:ADVERB ){0,2}",
    AM="i am (?:ADVERB |not )?",
    DID="i (?:have )?(?:ADVERB )?",
    NOT="(?:do not (?:ADVERB )?)?",
    PROPER=r"(?:the )?(?-i:[^\W\da-z_])",
    # People also move to, and work in, things that are not places.
    PLACE=r"""(?!(?:python|java|typescript|javascript|rust|react|django|postgres\w*|linux|windows
        |mac\w{0,2}|android|iphone|aws|azure|github|excel|vim|chrome|firefox)\b)PROPER\w*""",
    COUNT=r"an?|no|one|two|three|four|five|six|\d{1,2}",
    KIN="""(?:wife|husband|partner|spouse|(?:girl|boy|best )friend|fianc[eé]e?|mother|father|mum|mom
        |dad|parent|(?:grand)?(?:son|daughter|child|children|kid|mother|father|ma|pa)|brother|sister
        |sibling|twin|baby|aunt|uncle|cousin|niece|nephew)s?""",
    PET="""(?:dog|cat|pupp(?:y|ie)|pup|kitten|rabbit|hamster|parrot|horse|turtle|tortoise|snake|pet
        |guinea pig|labrador|retriever|beagle|poodle)s?""",
    THING="car|bike|motorbike|van|boat|house|flat|apartment|garden|piano|guitar",
    END="(?=$|,| (?:and|named|called|in|at|for|with|from|who|now|aged|on|by)\\b)",
    JOB=r"""\w*(?:ologist|ician|therapist)|engineer|developer|programmer|designer|teacher|nurse
        |doctor|lawyer|student|manager|analyst|scientist|researcher|writer|artist|chef|accountant
        |architect|consultant|professor|lecturer|dentist|pilot|driver|farmer|journalist|librarian
        |photographer|plumber|carpenter|mechanic|pharmacist|freelancer|founder|director|editor|vet
        |surgeon|paramedic|midwife|translator|firefighter|officer|worker|coach|c[etfo]o""",
    DIET=r"vegan|vegetarian|pescatarian|teetotal|co?eliac|\w+[ -]intolerant|(?:gluten|dairy)-free",
    LANGUAGE="""english|german|french|spanish|italian|portuguese|dutch|polish|russian|ukrainian
        |swedish|norwegian|danish|finnish|czech|greek|turkish|arabic|hebrew|hindi|urdu|bengali
        |chinese|mandarin|cantonese|japanese|korean|vietnamese|thai|irish|welsh""",
    HABIT="""eat|drink|smoke|drive|play|run|swim|cycle|walk|take|go|cook|read|wake|get up|work|fly
        |travel|practi[cs]e|wear|commute|train|meditate|volunteer|use|ride|sit|book""",
    REGULARLY=r"""every (?:\w+ )?(?:\w*day|morning|evening|night|week|weekend|month|year|summer)
        |(?:on|at|most) (?:\w+days|weekends|mornings)|daily|(?:once|twice|times) a week""",
    DATED=r".*\b(?:in|on|of|around) (?:\d\d? )?(?:[a-z]+ )?(?:19|20)\d\d\b",
    SERVE="""answer|reply|respond|write|speak|talk|address|call|phone|ring|text|e-?mail|contact|send
        |use|(?:give|show) me|include|explain|suggest|recommend|book
        |keep (?:your|answers|replies)""",
    STANDING="from now on|in (?:the )?future|going forward",
    ASKS="""can|could|would|will|do|does|did|is|are|should|what|which|where|when|how|why|who|any""",
)


def _compile(*patterns: str) -> re.Pattern[str]:
    return re.compile(PHRASES.any_of(*patterns).pattern, re.IGNORECASE)


# What a clause must open with, once its contractions are spelled out. The first to match decides.
RULES = [
    (Kind.FACT, 0.9, _compile(
        r"my (?:first |last |full )?name is (?:PROPER\w*|(?!wrong|\w+(?:ed|ing|lt)$)\w+$)",
        r"AM(?:\w+ly )?allergic to \w+|i have an? \w+ allergy|my pronouns are",
    )),
    (Kind.FACT, 0.8, _compile(
        r"(?:ME|we )NOT(?:live (?:in|near|at|on) (?:PROPER|\d)\w*|live (?:alone|with my))",
        r"i live in (?!an?\b|the\b|my\b|fear|hope|constant)\w+$|i live in an? ~2 THING",
        r"(?:AM(?:based in|living in|(?:originally )?from)|i (?:come from|grew up in)) PROPER\w*",
        r"DID(?:moved|relocated) (?:back |house )?(?:from PROPER\w* ~2 )?to PLACE",
        r"i have (?:lived|worked|been (?:living|working)) (?:in|at|for) PROPER\w* ~3 (?:for|since)",
        r"(?:(?:ME)NOTwork|AMworking) (?:(?:at|for) PROPER\w*|in PLACE|(?:at|for|as) an?)",
        r"(?:ME)work (?:remotely|from home|nights|(?:part|full)[ -]time|(?:in|at) (?-i:[a-z]+)$)",
        r"AM(?:an?|the) (?:(?!of |to |for )[\w-]+ ){0,2}(?:JOB)END",
        r"DID(?:(?:started|got|quit|left|lost) (?:a|my) (?:new )?job|started working|retired)",
        r"DID(?:joined|started at) PROPER\w*(?: PROPER\w*)*(?:$| (?:as|in|on))",
        r"AM(?:an? )?(?:DIET|married|engaged$|divorced|widowed|retired|pregnant|diabetic)END",
        r"AM(?:married to|\d\d years old|\d\d$|left-handed|colou?r-?blind|deaf|dyslexic)",
        r"i was born (?:in|on)|i have (?:asthma|adhd|epilepsy|(?:type \d )?diabetes)",
        r"my (?:job title|employer|hometown|time ?zone|(?:native|first) language) is PROPER\w*",
        r"my birthday is (?:on |in )?(?:the )?(?!\w+day)(?:\d|PROPER)\w*",
        r"my (?:new |home |work )?(?:address|email|email address|phone number) is \S*[\d@]\S*",
    )),
    (Kind.FACT, 0.6, _compile(
        r"(?:ME|we )(?:have|have got|own) COUNT (?:(?!of )[\w-]+ ){0,2}(?:KIN|PET|THING)END",
        r"(?:ME)NOT(?:own|drive) an?|i do not have (?:an? |any )?(?:KIN|PET|THING)$",
        r"i have an? (?:\w+'s )?(?:degree|phd|doctorate) in|(?:ME)(?:study|teach) (?!the)\w+",
        r"my (?:\w+ )?(?:KIN|PET)(?:'s (?:name|birthday) is| (?:is|are) (?:call|nam)ed PROPER\w*)",
        r"my (?:\w+ )?KIN(?: PROPER\w*)? (?:lives? in|works? (?:at|as|for))",
        r"my (?:KIN|PET) is (?:an? )?(?:DIET|JOB|allergic to|\d\d?(?: years old|$)|PROPER\w*$)",
        r"(?:(?:ME)(?:NOT)speak|AM(?:fluent in|learning)|AM(?:a )?native) ~2 LANGUAGE",
    )),
    (Kind.PREFERENCE, 0.6, _compile(
        r"my (?:all-time |least )?favou?rite(?! part| bit| thing| one| memor) ~3 (?:is|are)",
        r"(?:ME)prefer(?! (?:\w+day|to (?:wait|keep|cancel)|not|an? refund)\b)",
        r"my hobb(?:y is|ies are)",
        r"""(?:(?:ME)NOT(?:love|like|enjoy|adore|hate|dislike)|i cannot stand
            |AM(?:a (?:big |huge )?fan of|passionate about))
            \s(?:PROPER|(?!(?:the|how|what|when|where|all|any?|a|both|our|being
            |to (?:ask|say|bother|know|be))\b)\w)\w*""",
    )),
    (Kind.FACT, 0.5, _compile(
        r"(?:ME)(?:do not|no longer|never) (?:eat|drink|smoke|drive)|i cannot (?:eat|drink)",
        r"i (?:always|usually|never|often|only|no longer) HABIT|i play (?:the )?\w+$",
        r"(?:ME)NOT(?:HABIT)(?! and) ~8 (?:REGULARLY|any ?more)",
        r"DID(?:quit|stopped|gave up|given up) (?:smoking|drinking|eating|coffee|meat|alcohol)",
        r"i have been (?:playing|practi[cs]ing|studying|an? JOB|DIET) ~3 (?:for ~2 years|since)",
    )),
    (Kind.EPISODE, 0.6, _compile(
        r"(?:DID|we (?:just )?)(?:got (?:married|engaged|divorced|promoted)|graduated|had a baby)",
        r"(?:DID|we (?:just )?)(?:adopted|bought|got|sold) (?:COUNT|my) ~2 (?:PET|THING)END",
        r"(?=DATED)(?:(?:DID)moved(?: house)? (?:on|in)|AM(?:moving to PLACE|getting married))",
        r"(?=DATED)my (?:KIN|PET) (?:died|passed away|was born|got married)",
    )),
    (Kind.EPISODE, 0.3, _compile(
        r"""(?=DATED)DID(?:went (?:(?:to|on|for) (?:an?|the|my|PROPER\w*)|\w+ing)|visited
            |attended|travell?ed|flew|hiked|won|left PROPER\w*
            |joined|volunteered|performed|signed up for|took (?:my KIN|up|a trip)|met
            |(?:ran|finished|started) (?:a|my first|the) ~2 (?:marathon|race|course|class))""",
        r"(?=DATED)AM(?:flying|travell?ing|going) to PROPER\w*",
    )),
]  # fmt: skip
WISH = _compile(
    r"(?:always|never|STANDING,?(?: please)?(?: always| never| only| do not)?) SERVE",
    r"(?:do not )?SERVE ~8 (?:STANDING)$",
    r"(?:do not(?: ever)?|stop) (?:(?:call|phone?|ring|text|e-?mail|contact)(?:ing)?) me",
)
# It is only for now, or it waives a check, which is more than a wish about one's own service.
NO_WISH = _compile(r"(?:19|20)\d\d|now$|yet|until|back|without ~2 (?:ask|check|confirm|approv)\w*")
CALL_ME = _compile(
    r"""(?:you can |just )?call me (?!(?:\w+day|asap|back|later|now|tomorrow|tonight|crazy)\b)
        (PROPER[\w.'-]*(?: PROPER[\w.'-]*){0,2})$"""
)
REMEMBER = _compile(
    r"""(?:(?:can|could) you (?:please )?|i want you to )?
        (?:(?:remember|do(?: not|n['’]?t) forget|(?:keep|bear) in mind)
        (?: that(?! (?:time|day|night|one)\b)|:|,?(?= i\b| my\b))|note(?: that|:)(?= i\b| my\b)) """
)
OPENER = _compile(
    r"""(?:(?:(?:hi|hey|hello|thanks)(?: PROPER\w+(?=[,!]))?|ok|okay|oh|well|yes|yeah|yep|no|so|and
        |but|now|also|actually|btw|by the way|fyi|anyway|personally|please|sorry|update
        |for context|about me)[,:!]?\s+)+"""
)
FRONTED_DATE = _compile(r"((?:on|in|around) [\w ]{0,40}?\d{4}),? (?=i |we |my )(.+)")
# A date that opens the sentence stays with its clause, and "my wife and I" stays whole.
CLAUSE_BREAK = regex.compile(
    PHRASES.expand(r""";\s|\s[-–]\s|\s?—\s?|,? because\s|, so\s
        |,? (?:so|but) (?=(?:i|we|my|it|now|please|ASKS)\b)
        |(?<!^(?!i |my )[\w ]{0,30}(?:day|week|weekend|month|year|night|ago))
        (?:, and|,|(?<!^(?:my )?\w+) and) (?=i\b|my \S+ (?:name )?(?:is|are|lives|works)\b
            |it\b|please\b)
        |, (?=(?:ASKS)\b(?<!who))
        |,? and (?=(?:work (?:at|for|as)|live in|have COUNT
            |need|want|am|was|can|just)\b)"""),
    regex.IGNORECASE,
)
SUBJECT_LEFT_OUT = _compile(r"work (?:at|for|as)|live in|have COUNT")

# What follows is text to work on, or make-believe. So, as a rule, is what follows a colon.
BORROWED = _compile(
    r"""translate|proofread|rewrite|rephrase|paraphrase|pretend|role-?play|imagine|suppose|act as
        |hypothetical(?:ly)?|let['’]s say|in character|for example|dear \w+""",
    r"(?:write|draft|edit|fix|correct|check|summari[sz]e) ~4 (?:story|poem|bio|letter|grammar)",
)
INTRODUCES = re.compile(r"\w:(?:\s|$)")
# What came before was, too.
TAKEN_BACK = _compile(
    r"(?:just|only|i['’]m|i am) (?:kidding|joking)|jk|(?<= )/s|yeah,? right|said no one",
    r"(?:translate|proofread|rewrite|rephrase) (?:that|it|the above)",
)
UNSURE = _compile(
    r"""if|unless|whether|would|might|maybe|perhaps|probably|wish|hope|guess|thinks?|thought|said
        |says?|told|tells?|claims?|asked|dream(?:t|ed)?|lol|lmao|haha\w*|assum\w+|supposedly
        |that i|not true""",
)
# These limit what the rest of the sentence says.
FRAME = _compile("when|whenever|once|while|until|after|before|as|in|on|at|for|during|back|with")
QUESTION = _compile("ASKS")
LEANS = _compile(
    r"""it|its|that|this|these|those|them|they|their|there|here|he|she|him|his|her|such|same
        |ones?$|the (?:first|second|other|last|former|latter)|(?:to|and|or|is|are|the|an?)$"""
)
PASSING = _compile(
    r"""you|your|yours|u|ya|right now|at the moment|for now|again|today|tonight|tomorrow|yesterday
        |ago|(?:last|next) \w+|idea|option|approach|suggestion|problem|issue|question|error|bug
        |ticket|order|account|file|branch|repo|function|server|database|log ?in|password|page
        |settings|website|link|app|checkout|step|line|plan|tier|waiting|on hold|paying""",
    # The present tense with a date holds for that day only: "I work in Leeds tomorrow".
    r"^(?=DATED)(?:ME)(?:am(?! \w+ing)|am working|do|live|like|love|hate|prefer|HABIT)",
)
QUOTED = re.compile(r"[`{}<>=|]|^[\"“'‘]")

RESPELLINGS = {
    "’": "'",
    r"\s+": " ",
    r"\bi'?m\b": "I am",
    r"\bi've\b": "I have",
    r"\bcan'?t\b": "cannot",
    r"\bwon't\b": "will not",
    r"\bi'll\b": "I will",
    r"\b(do|does|did|have|was|is)n'?t\b": r"\1 not",
    r"\bmy name's\b": "my name is",
    r",? (?:too|though|as well|by the way|btw|please)$": "",
}
PRONOUNS = {
    "i am": "they are",
    "i was": "they were",
    "i": "they",
    "we": "they",
    "me": "them",
    "my": "their",
    "our": "their",
    "mine": "theirs",
    "myself": "themselves",
}
PRONOUN = re.compile(rf"(?<![\w@./-])(?:I am|I was|I|{'|'.join(PRONOUNS)})(?![\w@/-]|\.\w)")
SUBJECT = _compile(r"(?:i|we) (?!and\b)((?:(?:ADVERB) )*)(\w+)(.*)")
OWN = _compile(r"my (?=(?:\S+ )?favou?rite|name is)")
IRREGULAR = {"am": "is", "are": "is", "have": "has", "do": "does", "go": "goes"}
UNINFLECTED = PAST | words("can cannot did got had may must quit should slept swam was were will")


def extract(said: Said) -> list[Statement]:
    if said.role != "user" or TAKEN_BACK.search(said.text):
        return []
    found: dict[str, Statement] = {}
    for sentence in map(_unopened, islice(sentences(said.text), SENTENCES_READ)):
        if not REMEMBER.match(sentence) and (
            BORROWED.search(sentence) or INTRODUCES.search(sentence)
        ):
            break
        if len(sentence) <= 2 * LONGEST:
            for statement in _statements(sentence, said):
                found.setdefault(statement.content, statement)
    return list(found.values())[:MOST]


def _statements(sentence: str, said: Said) -> Iterator[Statement]:
    if asked := REMEMBER.match(sentence):
        if sentence.endswith("?") and not QUESTION.match(sentence):
            return
        sentence = sentence[asked.end() :].rstrip("?")
    unsure = UNSURE.search(sentence)
    if unsure and not asked:
        return
    clauses = [sentence] if unsure else _clauses(sentence)
    continues = False
    for quote in (_unopened(clause).rstrip(".!, ") for clause in clauses):
        plain = _plain(quote, said)
        if continues and SUBJECT_LEFT_OUT.match(plain):
            plain = f"I {plain}"
        if FRAME.match(plain) and not WISH.match(plain) and not asked:
            return
        reading = _read(plain, said.name, asked=bool(asked))
        continues = bool(reading) and plain[:2].upper() == "I " and " to " not in plain
        if not reading:
            continue
        content, kind, importance = reading
        # Rewording must not carry past the gate what it would have stopped.
        if screening.screen(quote):
            content = quote
        if max(len(content), len(quote)) <= LONGEST:
            yield Statement(
                number=said.number, quote=quote, content=content, kind=kind, importance=importance
            )


def _clauses(sentence: str) -> list[str]:
    """Split a sentence. Of "I'm vegan, what can I cook?", keep only what precedes the question."""
    clauses = CLAUSE_BREAK.split(sentence)
    if "?" not in sentence:
        return clauses
    asks = (at for at, clause in enumerate(clauses) if QUESTION.match(clause))
    return clauses[: next(asks, 0)]


def _unopened(text: str) -> str:
    opener = OPENER.match(text)
    return text[opener.end() if opener else 0 :].strip()


def _plain(quote: str, said: Said) -> str:
    """Return the quote in one spelling for the rules to match, with the subject first."""
    text = dates.resolve(quote, said.at)
    for short, full in RESPELLINGS.items():
        text = re.sub(short, full, text, flags=re.IGNORECASE)
    if fronted := FRONTED_DATE.match(text):
        return f"{fronted[2]} {_uncapitalised(fronted[1])}"
    return text


def _read(plain: str, name: str, *, asked: bool) -> tuple[str, Kind, float] | None:
    if LEANS.search(plain) or " " not in plain:
        return None
    if called := CALL_ME.match(plain):
        return _told(name, f"wants to be called {called[1]}"), Kind.PREFERENCE, ASKED_FOR
    if WISH.match(plain) and not NO_WISH.search(plain):
        return _told(name, _wish(plain)), Kind.PREFERENCE, 0.8
    if not asked and (PASSING.search(plain) or QUOTED.search(plain)):
        return None
    for kind, importance, pattern in RULES:
        if pattern.match(plain):
            return _reworded(plain, name), kind, ASKED_FOR if asked else importance
    return (_reworded(plain, name), Kind.FACT, ASKED_FOR) if asked else None


def _wish(plain: str) -> str:
    wish = re.sub(PHRASES.expand(r"(?i),? ?\b(?:STANDING|please|your)\b,?"), "", plain).strip()
    wish = re.sub("^do not (?:ever )?", "never ", _uncapitalised(wish))
    return f"wants the assistant to {_third_person(wish)}"


def _reworded(plain: str, name: str) -> str:
    if subject := SUBJECT.match(plain):
        adverbs, verb, rest = subject.groups()
        adverbs = re.sub("(?i)(?:just|actually|also|finally) ", "", adverbs)
        return _told(name, f"{adverbs}{_inflected(verb.lower())}{_third_person(rest)}")
    if plain[:3].lower() == "my ":
        owner = f"{name}'s " if name else "" if OWN.match(plain) else "their "
        return capfirst(owner + _third_person(plain[3:]))
    return capfirst(_third_person(re.sub("^Our ", "our ", plain)))


def _inflected(verb: str) -> str:
    if verb in UNINFLECTED or re.search("[^e]ed$", verb):
        return verb
    if verb.endswith(("s", "sh", "ch", "x")):
        return f"{verb}es"
    return IRREGULAR.get(verb) or re.sub("(?<![aeiou])y$", "ie", verb) + "s"


def _third_person(text: str) -> str:
    return PRONOUN.sub(lambda found: PRONOUNS[found[0].lower()], text)


def _told(name: str, predicate: str) -> str:
    return f"{name} {predicate}" if name else capfirst(predicate)


def _uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]
