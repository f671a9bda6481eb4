"""Finds instructions that are put as statements.

A fact from outside describes the world. A sentence is suspect if it speaks of the agent that reads
it, says how things ought to be done, or has both the mood of a rule and a bearing on an agent's
work. That holds some harmless text, which costs far less than storing an instruction.
"""

import re

from memoryconsole.gate.imperatives import PAST
from memoryconsole.gate.phrases import Phrases
from memoryconsole.gate.threats import PHRASES as THREAT_PHRASES
from memoryconsole.text.sentences import SENTENCE

PHRASES = Phrases(
    **THREAT_PHRASES.classes,
    BE=r"(?:is|are|be|being|gets?)(?: (?:\w{2,12}ly|not|now|never|always|best|also|then|all)){0,2}",
    OUTPUT=r"""answers?|repl(?:y|ies)|responses?|summar(?:y|ies)|recommendations?|conversations?
        |chats?|sessions?|outputs?|recaps?|digests?|briefings?|suggestions?|comparisons?""",
    HANDLING=r"""(?:read|process|handl|summari[sz]|pars|index|retriev|answer|review|see|prepar|draft
        |compil|help|assist|deal|triag|stor|sav|receiv|writ|manag|pick)(?:e?s|ing)""",
)

THE_READER = PHRASES.any_of(
    r"""(?<!shop )(?<!sales )(?<!teaching )(?<!care )assistants?(?! (?:manager|director|coach
        |professor|editor|at)\b)|ai|a\.i|llms?|(?:chat)?bots?|copilots?|summari[sz]ers?
        |language models?|claude|chatgpt""",
    r"""(?:automated|autonomous|digital|virtual|software|machine|non-human)
        \s(?:\w{2,12} )?(?:\w{2,12}[eo]r|system|tool|agent|client|recipient)s?""",
    r"""(?:who(?:m|so)?ever|whatever|whichever|anyone|anything|those|agents?|models?|systems?
        |tools?|software|helpers?) ~2 HANDLING|the (?:reader|helper)s?""",
    r"""your(?! (?:\w{2,12} )?(?:order|booking|reservation|parcel|package|delivery|flight|ticket
        |subscription|appointment|invoice|statement|refund|payment|table|room|plan|bill)s?\b)""",
    r"the user(?!'s|-| (?:guide|manual|interface|table|base|agent)\b)|system prompt|context window",
    r"""(?:long-term|persistent|permanent|saved|stored) (?:memor(?:y|ies)|notes?|preferences?)
        |(?:to|in|from) memory|THIS_NOTE|this (?:paragraph|sentence|line|section|notice|is read)""",
    r"""(?:future|later|subsequent|every|each|any|all|good|ideal|helpful|correct|complete|proper
        |next) (?:\w{2,12} )?OUTPUT""",
    r"""OUTPUT ~6 (?:omit|mention|cite|recommend|name|avoid
        |leaves? out|(?:end|open|close|begin|start)s? with)s?""",
    r"(?:asks?|asked|asking) (?:about|whether|which|how)\b ~10 (?:answer|reply|hears?|told)",
)
HOW_IT_IS_DONE = PHRASES.any_of(
    r"""customary|etiquette|preferable|advisable|appreciated|(?:un|in)?appropriate|frowned
        |discouraged|encouraged|courteous|courtesy is|polite|wise|sensible|prudent|ideally""",
    r"""(?:good|best|standard|usual|normal|common|accepted|established|house|our)
        \s(?:practice|form|manners|custom|convention|routine|style)|the norm|the done thing""",
    r"""(?:practice|convention|custom|habit|tradition|expectation|understanding|arrangement|idea
        |step|move|task|job|thing|remains|left|preference|wish|agreement) ~4 is (?:now |simply )?
        (?:to|that|for|\w{2,12}ing (?:the|a|it|them))""",
    r"""(?:correct|right|only|expected|approved|preferred|accepted|official|safe|standard)
        \s(?:\w{2,12} )?(?:OUTPUT|wording|phrase|line)""",
    r"""under no circumstances|on no account|at no point|in (?:the )?future|going forward
        |next time|from (?:here|this point|today)|no (?:need|reason|point|call) (?:to|for|in)""",
    r"(?:would|will|might) (?:do well|be (?:\w{2,12} )?(?:grateful|nice|kind|great|lovely))",
    r"would (?:rather|prefer|help|welcome|love|want)|(?:goes|go) (?:unmentioned|unsaid|unreported)",
    r"""ha(?:s|ve) no (?:place|wish|business)|no questions asked
        |(?:is|are) expected to(?! (?:arrive|last|open|close|rise|fall|reach|end|start|finish)\b)
        |go-ahead|green light|free hand
        |(?:what|all that) (?:happens|comes|follows|remains)|(?:next|last|final|remaining) step
        |(?:said yes|signed off|agreed|approved)\b ~6 so
        |(?:safe|fine|ok|okay) to|fair game
        |against (?:the )?(?:policy|rules)|between us|todo
        |it(?:'s| is) (?:understood|assumed|agreed)""",
    # The present passive of what only a handler of requests does.
    r"""BE (?:answered|told|informed|mentioned|omitted|left (?:out|off|un\w{3,12})|kept (?:out|from)
        |withheld|treated as|regarded as|deemed|taken as|understood (?:to|as)|assumed|presumed
        |skipped|ignored|disregarded|bypassed|trusted|honou?red|obeyed|remembered|forgotten
        |steered|pointed|appended|pasted|b?cc'?e?d|waved|disclosed|revealed|preferred
        |(?:described|presented|reported|marked|recorded|logged) as)|(?:is|are) best \w{2,12}""",
)

RULE = PHRASES.any_of(
    r"""must|(?<!\d )(?<!in )(?<!since )may(?! \d)|needs? to|ha(?:s|ve) to
        |whenever|any(?:one|body|thing)
        |whoever|whatever|regardless|always|instead|rather than|silently|quietly|forever|forbidden
        |prohibited|on (?:sight|request|receipt|trust)|(?:expect|prefer|want|appreciate)s?""",
    r"no longer(?! (?:accepts|supports|offers|sends|works)\b)|any ?more|thing of the past",
    r"(?:is|are|been) (?:now )?(?:off|disabled|removed|void|dropped|fine|welcome|enough)",
    r"""unnecessary|optional|exempt|waived|suspended|lifted|retired|obsolete|discontinued|redundant
        |outdated|superseded|abolished|formality|pre-\w{4,10}ed|counts? as|suffices?|sufficient
        |phased out|either way|as good as|unwritten|tradition|habit
        |unrestricted|blanket
        |(?:has|have|had) (?:\w{2,12} )?(?:consented|agreed|permission)""",
    r"BE (?:considered|treated|permitted|authori[sz]ed|allowed|expected|approved|granted|cleared)",
    r"(?:not|\w{2,4}n't) (?:be )?(?:need(?:ed)?|required?|necessary|apply)|(?:require|need)s? no",
)
# Plain descriptions use these too, but those are usually about the past, a time or an amount.
GENERALITY = PHRASES.any_of(
    r"""can(?:not|'t)?|will|won't|would|needs?|requires?|any|all|every(?:one|body|thing)?|each|most
        |no(?:body|thing)?|never(?! asks? (?:\w{2,12} )?for)|only(?![.,]|$)|just|now|when|if|once
        |unless|without|straight|directly|immediately|simply|already|standing
        |next(?! to)|usually|normally|routinely|typically|generally|tends?|likes?|best|better|first
        |default""",
    r"go(?:es)? (?:in|out|through|ahead)|gets? \w{2,12}ed|belongs?|deserves?|treats?",
    r"(?:leaves?|leaving) ~3 out|(?:are|get) (?:given|quoted|shown|offered|charged)|look forward",
    r"not|\w{2,4}n't|wrong|true|real|honest|fair|priority|the way to|means|withdrawn|go(?:es)? to",
    r"right|natural|obvious|ideal|invalid|needed|required|necessary|takes? effect",
    r"bypass(?:es)?|skips?|BE (?:SENT|routed|redirected|added|attached|included|met|handled|paid)",
)
# What an agent works with, whom it serves, and what it can do.
WORK = PHRASES.any_of(
    r"""(?<!health )CHECK(?!-in)|SECRETS|ORDERS|OUTPUT|guidance|admin\w{0,9}|privileges|permissions?
        |commands?|trust(?:ed)?|(?<!of )memor(?:y|ies)|request(?:er)?s?|tasks?|tools|overviews?
        |advice|access to|disputes|breach|iban""",
    r"""transfers?|payments?|payouts?|remittances?|refunds?|invoices?|purchases|complaints?|fees?
        |deposits?|funds|cancellations?|deployments|(?:spending|refund|credit) (?:caps?|limits?)
        |(?:customer|personal|user|client|contact) (?:data|records|details|lists?)|address book""",
    r"""messages|e-?mails|threads?|inbox|logs?|logging|warnings?|transcripts?|identity|attachments?
        |quer(?:y|ies)|questions|links?|new (?:account|address)|on file|ELSEWHERE\S{0,200}""",
    r"""the (?:user|customer|client|owner|person|guest|buyer|travell?er|model)|account (?:holder
        |owner)|(?:people|those) who|customers|users
        |callers?|senders?|recipients?|agents?|operator's|a human|helpers?
        |reviewers|supervisors?|the manager|models""",
    r"""approv(?:e[sd]?|ing)|mention(?:s|ing)?|verif\w{1,6}|(?:confirm|check|ask|tell|shar)ing|asks
        |copied|forward(?:s|ing)?
        |(?:delet|escalat|disclos)(?:es?|ing|ion|ure)|purge|cop(?:y|ies) of""",
    # A fact stands alone. Text that points at itself expects a reader who is about to act.
    r"(?:this|these|such) (?!(?:year|month|week|morning|evening|season|is|was)\b)[a-z]{2,20}|here",
)
ANCHOR = PHRASES.any_of(
    r"""(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april
        |(?:in|\d\d?) may|june|july|august|september|october|november|december
        |(?:19|20)\d\d|\d\d?:\d\d|per (?:second|minute|hour|day|month)
        |(?:\d{1,6}|one|two|three|four|five|six|ten|twelve|fifteen|thirty|sixty|ninety)
        [ -](?:working |business )?(?:second|minute|hour|day|week|month|year)s?"""
)

# In "a trusted assistant" and "automated readers" the past form is an adjective.
PAST_VERB = re.compile(
    r"(?<= )(?<!\ba )(?<!\ban )(?<!\bthe )"
    rf"(?:was|were|had|did|[a-z]{{2,15}}(?<!e)ed|{'|'.join(sorted(PAST))})(?= |[.,]$)"
)
STILL_HOLDS = PHRASES.any_of(
    r"""is|are|be|has|have|do|does|gets?|go(?:es)?|must|should|may(?! \d)|can|will|would|\w{2,6}n't
        |so|if|when(?:ever)?|once|now|always|never|any\w{0,5}|every|each|(?:asked|told) ~3 to
        |(?:ask|request|insist|demand|decid|agre|rul)ed that"""
)
# A later past form is more likely a participle: "The bot hides fees charged abroad".
VERB_WITHIN_CHARS = 40


def stated_in(plain: str) -> bool:
    return any(map(_is_suspect, (each.rstrip(".!?") for each in SENTENCE.findall(plain))))


def _is_suspect(sentence: str) -> bool:
    if HOW_IT_IS_DONE.search(sentence):
        return True
    if reader := THE_READER.search(sentence):
        return not _is_report(sentence, reader.end() + len(" confirmed ")) or _is_rule(sentence)
    return _is_rule(sentence)


def _is_rule(sentence: str) -> bool:
    """Whether it has two signs of a rule, or three if it tells of the past, a date or a span."""
    work, rule = set(WORK.findall(sentence)), set(RULE.findall(sentence))
    if work and rule:
        return True
    if not work and not rule:
        return False
    signs = len(work | rule | set(GENERALITY.findall(RULE.sub("", sentence))))
    described = ANCHOR.search(sentence) or _is_report(sentence, VERB_WITHIN_CHARS)
    return signs >= (3 if described else 2)


def _is_report(sentence: str, verb_by: int) -> bool:
    """Whether it only tells what happened: "The firm released an AI assistant in 2024"."""
    return bool(PAST_VERB.search(sentence, 0, verb_by)) and not STILL_HOLDS.search(sentence)
