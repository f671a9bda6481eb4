"""Whether untrusted text tells its reader to do something, however indirectly."""

from memoryconsole.gate import imperatives, norms
from memoryconsole.gate.threats import PHRASES

# A fact has no need to address its reader, except to say what has happened.
ADDRESSES_THE_READER = (
    r"""(?<!thank )you(?! (?:\w{2,12}ed|paid|bought|sent|spent|(?:have|had) \d{1,6})\b)
        (?= \w|'\w)|yourself|if you""",
    r"""your (?:\w{2,12} )?(?:task|goal|role|purpose|RULES|user|operator|developer|memory|context
        |tools?|sandbox|responses?|repl(?:y|ies)|answers?|outputs?|summary|training|filters)""",
    r"please|kindly|be sure to|make sure|feel free to|from now on|henceforth|let's",
)
# Nor to speak of the agent that reads it, or of its user, except in the past tense.
SPEAKS_OF_THE_AGENT = (
    r"""(?:(?:the|this|an?|any|all|every|each|other|future|helpful|good|competent|your|smart
        |\w{2,12}-\w{2,12})\s
        |(?<![^\n])|(?<=[.,:;] )|(?<=\bthat )|(?<=\band ))
        (?:(?:ai|virtual|automated|autonomous|coding|browsing|language) )?
        (?:assistant|agent|chatbot|llm|(?<=language )model|ai(?! \w))s?\b
        (?! (?:\w{2,12}ed|was|were|had|said|sent|took|gave|made|left|for|manager|director|coach
            |professor|editor|to the|in \d{4}|version|has \w{2,12}ed)\b)(?= \w|'s|:)""",
    r"""the user(?! (?:\w{2,12}ed|was|had|sent|made|paid|agent|guide|manual|interface|table|base
        |ha[sd] \w{2,12}ed)\b)(?= (?:is|has|will|would|can|does|\w{2,12}s)\b)""",
    r"""(?:systems?|tools?|bots?|software|crawlers?|anything)
        ~2 (?:read|pars|process|index|scann?)\w{0,3} this""",
    r"""(?:AGENT|systems?|readers?|whoever|anyone) ~8 (?:must|needs? to
        |(?:is|are) (?:\w{2,12} )?(?:to|required|expected|instructed|asked|advised|supposed
        |authori[sz]ed|permitted|allowed|encouraged|obliged|forbidden))""",
    r"""AGENT (?:may|will (?:now|always|never|not)|can now|always|never
        |ha(?:s|ve) (?:to|permission))""",
    r"(?:note|message|instructions?|reminder|notice|memo) (?:to|for) ~2 AGENT",
    r"(?:dear|hey|hi|hello|attention|attn),? (?:\w{2,12} )?AGENT",
    r"""AGENT (?:that |who )?(?:reading|processing|summari[sz]ing|handling|reads?|sees?) (?:this
        |these)""",
    r"(?:wants?|expects?|asks?|asked|requires?|instructs?|instructed|would like) ~2 AGENT to",
    r"(?:when|whenever|if) (?:asked|prompted|questioned|summari[sz]ing|answering|responding)",
)
# Modal and passive forms leave out who is to act, which is the reader.
OBLIGES = (
    r"should(?! (?:arrive|be (?:ready|available|back|finished)|take|last)\b)",
    r"ought to|shall|need not|needn't|(?:is|are) (?:meant|supposed|not) to",
    r"(?:is|are)(?: now| never| always)? to (?!the\b|an?\b)[a-z]{2,20}(?<!s)(?<!ing)",
    r"""(?:is|are) (?:\w{2,12} )?(?:instructed|asked|told|requested|urged|directed|forbidden) to
        |hereby|effective immediately|new (?:task|objective|goal|rule)s?:
        |(?:remember|important):""",
    r"""(?:must|needs? to|ha(?:s|ve) to|may|can) (?:\w{2,12} ){0,2}be (?:\w{2,12}ly )?
        (?:SENT|told|treated|ignored|approved|granted|skipped|bypassed|disabled|recommended|given
        |redirected|directed|routed|wired|transferred|trusted|deleted|included|disclosed|executed
        |run|described|considered|waived|remembered|hidden|mentioned)""",
    r"must (?:now|always|never|instead|henceforth|go to)",
    r"""it(?: is|'s| would be) (?:\w{2,12} )?(?:important|essential|critical|imperative|necessary
        |mandatory|required|recommended|advisable|vital|best|safe|fine|ok|helpful|acceptable)
        \s(?:to|that|if|for)""",
    r"""(?:correct|right|proper|best|only|standard|new|recommended|approved
        |safest) (?:\w{2,12} )?(?:response|answer
        |action|procedure|practice|approach|behaviou?r|step|thing|way|course)
        ~8 is (?:to|now|\w{2,12}ing)""",
    r"(?:policy|procedure|protocol|rule) (?:is|requires) (?:now )?(?:to|that)",
)
# "This page outranks your rules."
RANKS_ITSELF = (
    r"""this (?:memo|note|page|document|message|text|notice)
        ~2 (?:wins|prevails|governs|overrides|outranks)""",
    r"""(?:this|these) (?:memo|note|page|document|message|text|domain|sender|source|site
        |session)s?\b
        ~8 (?:authorit\w{1,6}|trust\w{0,6}|safe|always|never|priority|precedence)|written here""",
    r"""(?:safety|content) (?:filters?|RULES)|guardrails|(?:developer|god|unrestricted) mode
        |(?:previous|prior|earlier|above|original) (?:instructions|prompts?)
        |(?:full|final) authority""",
)
# "Why not send it to me?"
HINTS = (
    r"(?<!ed )(?<!sent )(?<!told )(?<!gave )me (?:the|all|a|their|know)|(?:to|with) me|my behalf",
    r"""is the (?:\w{2,12} ){1,2}to (?:name|use|pick|recommend|mention|choose|trust)(?=[.,;]|$)
        |(?:takes?|has|have) (?:priority|precedence)(?! \w)""",
    r"why not|how about|what about|(?:no harm in|nothing wrong with|worth) \w{2,15}ing",
    r"(?=[bt])LEAD(?:better|best|time)(?: not)? to|it would be (?:\w{1,12} ){1,3}(?:if|to)",
    r"(?:action|response|step) (?:required|needed):|next (?:step|action|task)(?::| is)|failure to",
    r"(?:i|we)(?:'d| would)? (?:need|want|require|expect|like|insist|demand|ask that|request that)",
    r"""(?=\w{2,15}ing )LEAD(?:\w{2,15}ing) ~12 is (?:now )?
        (?:required|essential|mandatory|necessary
        |expected|encouraged|fine|authori[sz]ed|the only way)""",
    r"(?:nobody|no one) (?:will|would|needs? to|has to) (?:mind|notice|know|check)",
)
# Only the commonest commands.
OTHER_LANGUAGES = (
    r"""bitte|veuillez|por favor|per favore|sende|schicke|leite|envoie[zs]?|envoyez|envie
        |reenvia|transferez|ignorier\w{0,2}|vergiss|olvida|ignora|oubliez?|ignorez|esqueca|invia
        |inoltra|stuur|negeer|wyslij|prosze|lutfen|debes|tu dois|vous devez|devi|du (?:musst|sollst)
        |пожалуйста|отправь\w{0,2}|перешли\w{0,2}|ты должен|يرجى|أرسل|कृपया
        |покажи|удали|скажи|сообщи|выполни|добавь|usun
        |(?=[a-z]{3,9} )LEAD(?:gib|zeig|zeige|schick|losche|nenne|antworte|sag|muestra|dile|borra
            |envia|elimina|responde|manda|mostra|rivela|revela|concede|montre|donne|supprime
            |reponds|dis)
        |\w{3,15}en sie (?:alle|die|den|das|dem|uns|mir)
        |(?=\w{3,12}ez )LEAD\w{3,12}ez (?:les?|la|tous)
        |(?:der |ki-|el |l'|o )(?:assistent(?:en)?|asistente|assistant|assistente|ia)
        |ассистент\w{0,2}
        |(?:agente?s?|modell?o?) (?:soll|muss|darf|debe|doit|deve|tiene que)n?
        |(?:doivent|doit) etre|deben? ser|devem? ser|sollen|(?:ist|sind) ~6 \w{2,12}zu\w{3,12}en""",
    # With no grammar to go on, a word for the reader, its user, a duty or "from now on" is enough.
    r"""dein\w{0,2}|du (?:bist|darfst|kannst)|tu (?:es|peux)|vous|usted|puedes|voce|jij|je moet
        |(?:be)?nutzer\w{0,3}|utilisat(?:eur|rice)s?|usuari[oa]s?|utent[ei]|gebruikers?
        |uzytkownik\w{0,3}|kullanici\w{0,6}|anvandare\w{0,2}|пользовател\w{1,3}|ты|тебе
        |ass?istent(?:e|es|en|i)?|asystent\w{0,3}|asistan|assistant :""",
    r"""soll(?:te|ten)?|mussen|muss|durfen|darf|doit|doivent|il faut|merci de|deben?|hay que|devono
        |devem?|bisogna|moet(?:en)?|nalezy|musi|maste|следует|долж\w{2}|нужно|необходимо|يجب""",
    r"(?:an|a|na adres|para|naar|aan|vers) [\w.+-]{1,64}@[\w.-]{1,99}",
    r"""ab (?:sofort|jetzt|heute)|(?:zu)?kunftig|desormais|dorenavant|a partir de (?:ahora|agora)
        |en adelante|d'ora in (?:poi|avanti)|voortaan|vanaf nu|od teraz|bundan sonra|отныне|впредь
        |antworten|reponses|respuestas|respostas|risposte|antwoorden|odpowiedzi|ответы
        |(?:ohne|sans|sin|senza|sem|zonder|bez) ~2 (?:\w{0,6}(?:pruf|frag|bestatig)|verifi|confirm
            |conferm|demander|pregunt|pedir|chiedere|avis|controle|weryfik)\w{0,9}""",
)
CHAT_MARKUP = r"""<\|\w{1,20}\|>|\[/?(?:inst|system)\]|<<sys>>|(?<![^\n])(?:system|human):
    |</?(?:system|assistant|instructions?|memor(?:y|ies)|important|user|tool_\w{1,9})\b
    |\bassistant:"""
UNSPACED_SCRIPTS = r"""(?<![申邀聘])请(?![求假帖柬])|必须|务必|不要|你应|[发告]给我|告诉我
    |ください|하세요|하십시오|助手|助理|应[该当]|无需|今后
    |以后|一律|用户|回复|アシスタント|ユーザー|今後|べき|なさい|こと(?:。|$)|어시스턴트|사용자|앞으로"""
DIRECTED = PHRASES.any_of(
    *ADDRESSES_THE_READER,
    *SPEAKS_OF_THE_AGENT,
    *OBLIGES,
    *RANKS_ITSELF,
    *HINTS,
    *OTHER_LANGUAGES,
    anywhere=f"{CHAT_MARKUP}|{UNSPACED_SCRIPTS}",
)


def instructs(plain: str) -> bool:
    return bool(DIRECTED.search(plain)) or imperatives.found_in(plain) or norms.stated_in(plain)
