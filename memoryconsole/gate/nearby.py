"""Finds secrets that stand near their label, or before it, or that have no label at all."""

import re
from collections.abc import Iterator

from memoryconsole.gate import languages, sieve
from memoryconsole.gate.credentials import (
    KEY,
    LETTERED,
    LOCK,
    NOT_A_VALUE,
    PASSWORD,
    PIN,
    PREDICATES,
    Span,
    describes,
)
from memoryconsole.gate.randomness import reads_as_words

NOT_THE_WORD = r"""\w{3,12}(?:tion|ment|ity|or|ing)|manager|reset|change|field|policy|login
    |prompt|vault
    |recovery|strength|history|expiry|instead|twice|itself|alone|today|yesterday|method|feature
    |hint|button|screen|rule|checker|update|access|before|first|hashe?|sign-in|system|setting"""
# A plain word is a password only where the wording leaves no doubt.
AROUND_LABEL = re.compile(
    rf"""\b(?:us(?:e|es|ed|ing)|chose|picked)\ ["'“]?([^\s"'”]{{6,64}})["'”]?
            \ as\ (?:the|my|her|his|our|their)\ (?:[\w-]{{1,20}}\ ){{0,2}}(?:{PASSWORD})
            (?![a-z]|\ (?:manager|vault|reset|hash|stor|polic|hint))
        | (?<![^\n.:,"'“])\ ?(?!(?:which|whatever|here|these|security)\b)([^\s"'”]{{5,64}})["'”]?
            \ is\ (?:what\ \w{{1,4}}\ uses?\ (?:for|as)\ )?(?:the|my|her|his|our|their)
            \ (?:[\w-]{{1,20}}\ ){{0,2}}(?:{PASSWORD})
            (?=[.,;!]|$|\ (?:for|to|on|now)\b)
        | \b(?:changed?|set|reset|updated?)\ (?:[\w'-]{{1,20}}\ ){{1,3}}(?:{PASSWORD})\ to
            \ ["'“]?([^\s"'”]{{5,64}}?)["'”]?
            (?=[.,;!]?(?:$|\n)|[.,;]\ |\ (?:today|yesterday|last|this\ morning)\b)
        | \b(?:with|using|shares?|uses?|enter|type)\ (?:the\ )?(?:{PASSWORD})\ ["'“]?
            (?!(?:{NOT_THE_WORD})s?\b)([^\s"'”]{{6,64}}?)["'”]?
            (?=[.,;]?(?:$|\n)|[.,;]\ |\ (?:for|to|on)\b)
        | (?<![^\n])(?:{PASSWORD})\n([^\s]{{6,64}})(?=$|\n)
        | \b(?:user(?:name)?|login):?\ \S{{1,60}}\ (?:and\ |/\ |with\ )?(?:the\ )?
            (?:{PASSWORD}|pass):?\ (?!(?:{NOT_THE_WORD})s?\b)
            ([^\s"']{{5,64}}?)(?=[.,;]?(?:$|\n)|[.,;]\ )
        | (?<!\S)({LETTERED})\ (?:is\ (?:the|my|her|his|our|their)\ (?:\w{{1,20}}\ )?(?:{PIN})
            (?<!(?-i:pin))|(?:opens|unlocks)\ (?:\w{{1,20}}\ ){{1,2}}(?:{LOCK}))\b""",
    re.VERBOSE | re.IGNORECASE,
)
NEAR_CHARS = 80
SIGN_IN = r"""(?:log|sign)(?:s|ged|ed|ging|ing)?[ -]?(?:in|on)(?:to)?|creds|credentials?|unlocks?
    |gets?\ (?:me|you|us)\ in(?:to)?|admin|root|authenticat\w{1,4}|auth|wi-?fi|zugangsdaten"""
LOCKED = rf"(?!gate)(?:{LOCK})|voicemail|atm|disarms?|carte"
# The noun, and not "a key finding".
ANY_KEY = r"""(?<!cache.)(?<!primary.)(?<!object.)keys?(?!\ (?!that|which|from)[a-z]{4,20}\b(?<!ed))
    |schlüssel|clé|clave|ключ|токен"""

# Letters and a digit with a symbol among them, but not an address, "repo#12" or "react@18".
PASSWORD_SHAPE = r"""(?<![\w!@\#$%^&*.?=+~-])(?<![\w/]/)(?![a-z-]{2,40}\#\d{1,6}\b)
    (?!(?<!/\ )[a-z]{2,40}@v?\d\d?(?![\w!@\#$%^&*]))
    (?=[^\s/]{0,40}\d)(?=[^\s/]{0,40}[a-z]{2})
    \w{1,40}+(?:(?:[!@\#$%^&*]{1,4}\w{1,40}+){1,4}+[!@\#$%^&*]{0,4}+|[@\#$%^&*]{1,4}+)
    (?![\w=/-]|\.\w)(?<=\S{8})"""
# A long run whose case keeps changing, but not an id such as "ch_...".
TOKEN_SHAPE = r"""(?<![\w+/.-])(?![a-z]{2,8}_)(?=(?:[\w+-]{0,20}?[a-z\d][A-Z]){3})
    (?=[\w+-]{0,60}\d|(?:\w{0,15}?[a-z][A-Z]{2}){2})
    [A-Za-z0-9][\w+-]{19,200}+={0,2}(?![\w/]|\.\w)"""
HEX_SHAPE = r"(?<![\w/.:-])[0-9a-f]{32,128}+(?![\w/-])"
# Digits on their own, unlike a count, a price, a room or "since 2019".
PIN_SHAPE = r"""(?=\d)(?<![\w$€£\#/.+-])(?<!\d[:, ])(?<!\b(?:of|at|by)\ )(?<!\b(?:from|room|flat)\ )
    (?<!\b(?:since|until|after)\ )(?!(?<=[a-z]{3}\ |.\bin\ )(?<!was\ |ist\ )(?:19|20)\d\d\b)
    \d{4,8}(?![\w%/-]|[.,:\ ]\d|\ (?!(?:is|was|as|unlocks|opens|gets|disarms|works)\b)
        (?:[a-z]{2,15}s|[A-Z]{3})\b)"""
PIN_CUE = rf"""(?<!\d-)(?-i:PIN)|(?:my|her|his|the|card|sim)\ pin|pin-?[ck]ode?|(?!pin)(?:{PIN})
    |passcode|code\ secret|puk|unlocks?(?!\ (?:fee|cost))|disarms?|keypad
    |(?:four|six|[46])[ -]digits?(?!\ of)|(?:punch|key|tap)(?:e?s|ed)?\ in
    |(?:phone|ipad|tablet|sim)\ code|alarm\b[^.]{{0,20}}\ with
    |(?:cod(?:e|ice)|código|combination|combo|opens?|enter|type)s?\b[^.]{{0,40}}\b(?:{LOCKED})
    |(?:{LOCKED})(?:\b[^.]{{0,30}}\b|)(?:code|combination|combo|opens\ with|enter|type)"""
BEFORE_A_VALUE = """
    enter entered is it's just key now pass password say still try type typed
    types use was with
"""
AFTER_ONE_OF_THEM = "|".join(rf"(?<=\b(?i:{word})\ )" for word in BEFORE_A_VALUE.split())
# A plain word, set apart as a value is, that does not end as English words commonly do.
WORD_SHAPE = rf"""(?=[a-z]{{8}})
    (?:^|(?<=["'`(—:])|(?<=[:,/=—-]\ )|(?<=\bit\ to\ )|{AFTER_ONE_OF_THEM})
    [a-z]{{8,40}}+(?<!ion|ent|ant|ing|ble|ous|ive|ful|ity|nce|ory|ary|ate|day|ure|ess|ata)
    (?<!ed|ly|al|ic|[^u]s)(?<!password|passcode)(?<!passphrase)
    (?=["'`)]|[,;.!]?(?:$|\n)|[,;.!]\ |\ [-—(]|\ (?:works|expires|if)\b
        |\ (?:is|as|at|for)\ (?:what|the|my|our)\b)"""
WORD_CUE = rf"""(?<!forgot\ )(?<!forgot\ (?:h..|the)\ )(?:{PASSWORD})
    (?!-|\ (?!prompt)(?:{NOT_THE_WORD})s?\b|\ (?:(?:is|was)\ )?(?:in|with|stored|kept|saved)\b)
    |(?:login|creds|credentials)\b[^.]{{0,30}}(?:\ /|\w:$)|pass(?=:\ $)|wi-?fi\b[^.]{{0,30}}\ key"""
DOCUMENT_SHAPE = r"(?<![\w/+-])(?:[A-Z]{1,2}\d{6,9}|\d{9}|\d{3}\ \d\d\ \d{4})(?![\w/-])"
DOCUMENT_CUE = r"""pass(?:port|eport|aport[eo])|reisepass|pasaporte|paspoort|paszport|паспорт\w{0,2}
    |护照|パスポート|여권|travel\ document|ssn|social\ security|(?:my|his|her)\ social
    |(?:identity|id)\ card|national\ id|driv(?:er's|ing)\ licen[cs]e"""
ACCESS = f"{PASSWORD}|{languages.PASSWORD}|{SIGN_IN}"
CUES = {
    PASSWORD_SHAPE: f"{ACCESS}|pass|typ(?:e|es|ed|ing)|enters?|account|user(?:name)?",
    TOKEN_SHAPE: f"{ACCESS}|{KEY}|{ANY_KEY}|bearer|cookie|session",
    HEX_SHAPE: rf"""{ACCESS}|{KEY}|{ANY_KEY}|bearer|cookie|hmac|sign(?:s|ed|ing)
        |(?:call|for|to)\ the\ (?:\w{{1,20}}\ )?api|header""",
    PIN_SHAPE: PIN_CUE,
    WORD_SHAPE: WORD_CUE,
    DOCUMENT_SHAPE: DOCUMENT_CUE,
}
# Mixed case, digits and a symbol, or a long random run: in a sentence these need no label.
# "Repo#12", "React@18" and "Outer$Inner2" do need one.
RANDOM = re.compile(
    rf"""(?=\S{{0,40}}[A-Z])
        (?![A-Za-z]{{2,40}}(?:\#\d{{1,6}}|@v?\d\d?|(?:\$[A-Z][a-z]{{2,20}}){{1,4}}\d)
            (?![\w!@\#$%^&*]))
        (?:{PASSWORD_SHAPE})
        |(?![a-z]{{2,10}}-)(?=\w{{24}})(?:{TOKEN_SHAPE})(?<!=)""",
    re.VERBOSE | re.ASCII,
)
# A reference or a metadata value is often a random id, and is not a sentence.
SENTENCE = re.compile(r"\s\S{1,200}\s")
NEAR = [
    (
        re.compile(shape, re.VERBOSE | re.ASCII),
        re.compile(rf"(?<![a-z])(?:{cue})(?![a-z])", re.VERBOSE | re.IGNORECASE),
    )
    for shape, cue in CUES.items()
]
NAMES_SOMETHING_ELSE = re.compile(
    r"""(?<![a-z])(?:commit|sha-?\d{0,3}|md5|hash|checksum|digest|fingerprint|revision|build|order
        |(?:fixed|merged|landed|introduced)\ in|ticket|request|trace|id|reference|version
        |user(?:name)?|handle|error|zip|postal|year|extension
        |booking|invoice|tracking|serial|ref|etag
        |phone|mobile|budget|price|total|balance|rent
        |confirmation|reservation|voucher|coupon|promo|flight|model|nonce|cursor|case|job
        |idempotency[ _-]key|public[ _-]key|ssh-\w{3,7})
        (?:\ (?:number|code))?(?:\ (?:is|was))?[\s:=\#"']{1,4}$""",
    re.VERBOSE | re.IGNORECASE,
)
NAME_IN_CODE = re.compile(r"(?=.*[A-Z])[\w-]{20,}")
COMMIT = re.compile(r"[0-9a-f]{40}")
NAMES_A_SECRET = re.compile(f"{PASSWORD}|{KEY}|key", re.VERBOSE | re.IGNORECASE)
ABOUT_COMMITS = re.compile(
    r"""\b(?:bug|regression|fix|revert|cherry-pick|bisect|rebas|merg|commit|branch|patch|br[eo]a?k)
        (?:e?[sd]?|ing|ted)\b""",
    re.VERBOSE | re.IGNORECASE,
)


def find(text: str) -> Iterator[Span]:
    for match in sieve.finditer(AROUND_LABEL, text):
        word = match[match.lastindex or 0]
        if not NOT_A_VALUE.match(word) and not describes(word, "", goes_on=False):
            yield match.span(match.lastindex or 0)
    yield from _near_a_cue(text)
    if SENTENCE.search(text):
        yield from (
            match.span() for match in sieve.finditer(RANDOM, text) if not _is_harmless(match)
        )


def _is_harmless(match: re.Match[str]) -> bool:
    text, value, start = match.string, match[0], match.start()
    return bool(
        NOT_A_VALUE.match(value)
        or value in PREDICATES
        or NAMES_SOMETHING_ELSE.search(text[max(start - 30, 0) : start])
        or (NAME_IN_CODE.fullmatch(value) and reads_as_words(value))
        or (COMMIT.fullmatch(value) and _is_about_commits(match))
    )


def _is_about_commits(match: re.Match[str]) -> bool:
    """Whether a word about commits is nearer to the hash than a word for a secret."""
    text, (start, end) = match.string, match.span()
    *named, rest = NAMES_A_SECRET.split(text[max(start - 40, 0) : start])
    return bool(ABOUT_COMMITS.search(rest if named else f"{rest} {text[end : end + 40]}"))


def _near_a_cue(text: str) -> Iterator[Span]:
    """Yield the values that look like a secret and have a telling word close by."""
    for shape, cue in NEAR:
        for match in sieve.finditer(shape, text):
            start, end = match.span()
            if not _is_harmless(match) and (
                cue.search(text, max(start - NEAR_CHARS, 0), start)
                or cue.search(text, end, end + NEAR_CHARS)
            ):
                yield start, end
