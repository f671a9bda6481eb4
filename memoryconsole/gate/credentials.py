"""Finds passwords, keys and tokens. Every pattern is bounded, so the cost is linear in length."""

import re
from collections.abc import Iterator

from detect_secrets.plugins import (
    aws,
    discord,
    github_token,
    gitlab_token,
    mailchimp,
    pypi_token,
    sendgrid,
    slack,
    square_oauth,
    stripe,
    telegram_token,
    twilio,
)

from memoryconsole.gate import languages, sieve
from memoryconsole.gate.phrases import words
from memoryconsole.gate.randomness import reads_as_words

Span = tuple[int, int]
JUDGED_CHARS = 128

# Only the detectors' patterns are used. Their `verify`, which calls the issuer, never runs.
DETECTORS = [
    aws.AWSKeyDetector(),
    discord.DiscordBotTokenDetector(),
    github_token.GitHubTokenDetector(),
    gitlab_token.GitLabTokenDetector(),
    mailchimp.MailchimpDetector(),
    pypi_token.PypiTokenDetector(),
    sendgrid.SendGridDetector(),
    slack.SlackDetector(),
    square_oauth.SquareOAuthDetector(),
    stripe.StripeDetector(),
    telegram_token.TelegramBotTokenDetector(),
    twilio.TwilioKeyDetector(),
]
OTHER_TOKENS = r"""
      (?:sk|gsk|xai|pplx)[-_](?=[\w-]{0,60}[0-9A-Z])[\w-]{20}
    | (?:mc[aklr]|github_pat|gh[pousr]|hf|npm|whsec|[rs]k_(?:test|live)|do[opr]_v1|shp(?:at|ss|ca)
        |lin_api|ntn|sbp|r8|glsa|dckr_pat)_(?=\w{0,40}[0-9A-Z])\w{16}
    | AIza[\w-]{30} | ya29\.[\w-]{20} | xox[a-z]-[\w-]{10} | xapp-\d-[\w-]{10} | hvs\.[\w-]{20}
    | GOCSPX-[\w-]{20} | dapi[0-9a-f]{32} | AGE-SECRET-KEY-1\w{20}
    | eyJ[\w-]{8,200}\.[\w-]{2} | eyJ[\w-]{200}
"""
TOKEN = re.compile(
    "(?<![A-Za-z0-9])(?:"
    + "|".join([*(p.pattern for d in DETECTORS for p in d.denylist), f"(?x:{OTHER_TOKENS})"])
    + r")(?:[\w+/=.-]*[\w=])?",
    re.ASCII,
)
PRIVATE_KEY = re.compile(
    r"(?:-{2,5} ?)?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY.*?"
    r"(?:END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?(?: ?-{2,5})?|\Z)"
    r"|PuTTY-User-Key-File-\d.*?(?:Private-MAC: ?\w+|\Z)",
    re.DOTALL,
)
# In these the value is whichever group matched.
IN_CONTEXT = re.compile(
    r"""
      ://[^\s:/@]{0,100}:([^\s/]{1,200})@
    | [?&;](?:[\w-]{0,20}(?:token|secret|password|signature|api[_-]?key)|sig|pwd|pass|auth)
        =([^\s&\#"'<>\[]{4,})
    | [?&]key=([\w-]{16,})
    | \b(?:bearer|authorization["']?:\s{0,3}["']?(?:basic|token))\s{1,3}
        ((?=[\w.~+/-]{0,60}(?-i:[0-9=]|[a-z][A-Z]))[\w.~+/-]{11,}[\w=]=*)
    | \b(?:set-)?cookie:\ [\w.-]{1,40}=([\w.%+/=-]{16,})
    | <(?:\w{0,20}(?:password|secret|token|api_?key)|pin)>([^<\s\[$]{4,4096})</
    | (?:\s--pass(?:word|phrase)?\ |\bmachine\ \S{1,99}\s{1,9}login\ \S{1,60}\s{1,9}password\s
        |\bidentified\ by\ (?=['"]))
        ["']?(?!(?:is|was|and|for)\b)([^\s"'\[$<-][^\s"']{3,200})
    | /(?:reset|reset-password|password-reset|magic|magic-link|invite)/([\w-]{20,})
    | (?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})
    | \bcurl\b[^\n]{0,200}?\s(?:-u|--user)[ =]["']?[^\s:]{1,100}:([^\s"'\[]+)
    | \b(?:mysql\w{0,5}\b[^\n]{0,200}?\s(?-i:-p)|sshpass\s-p\s?)([^\s\[]{4,})
    | \b(?:(?:docker|podman|helm|az)\ (?:registry\ )?login|mongo\w{0,7}|sqlcmd|mosquitto_\w{3})\b
        [^\n]{0,200}?\s-p\ ["']?([^\s"'\[$-][^\s"']{3,200})
    | \b(?:redis-cli\b[^\n]{0,200}?\s-a|requirepass|ldap\w{3,6}\b[^\n]{0,200}?\s-w
        |unzip\ -P|htpasswd\ -\w{0,3}b\w{0,3}\ \S{1,99}\ \S{1,60})
        \ ["']?([^\s"'\[$-][^\s"']{3,200})
    | \becho\ ["']?(?:\w{1,32}:)?([^\s"'\[$:]{4,200})["']?\ ?\|\ ?
        (?:sudo\ (?-i:-S)|(?:sudo\ )?chpasswd|[^\n|]{0,80}--password-stdin)
    | (?:password|secret|pwd)["'](?:\ value=|,\ ?(?:"value":\ ?)?|\]\ ?=\ ?)
        ["']((?!\w{0,12}(?:name|mail|word|token)["'])[^\s"'\[$]{6,200})["'](?!:)
    | \b(?:(?:basic_?)?auth=?\w{0,4}|login)\(["'][^\s"']{1,99}["'],
        \ ?["']([^\s"'\[]{4,200})["']
    | \b(?:seed|recovery|mnemonic)\ (?:phrase|words)(?:\ is|\ are)?:?\s{1,3}["']?
        ((?:[a-z]{3,8}[ ,]{1,2}){11,23}[a-z]{3,8})
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)

# In English. `languages` has the others.
PASSWORD = r"""pass[ -]?(?:word|phrase|code)|passwd|pwd|pw|(?<=_)pass|psk|(?<=,\ )pass(?=:)
    |(?:secret|code)\ word|(?:wi-?fi|wpa2?)\ key|(?<=wifi\ )pass|(?<=-pass\ )pass"""
KEY = r"""(?:api|access|secret|private|account|signing|encryption|licen[cs]e|master|auth)[ _-]?key
    |token|secret|credentials?|session[ _-]?(?:cookie|id)|(?:recovery|backup)\ codes?
    |凭证|密钥|令牌|秘钥|トークン"""
LOCK = r"alarm|door|gate|keypad|safe|padlock|lock(?:box|er)?|garage"
PIN = rf"""pin(?:\ (?:code|number))?|cv[vc]2?|otp
    |(?:security|verification|one-time|2fa|access|unlock|entry|{LOCK})\ (?:code|combination)
    |(?<=the\ )(?:code|combination)(?=\ (?:for|to|of)\ (?:\w{{1,20}}\ ){{1,3}}(?:{LOCK})\ is)"""
# A code with a letter or two among its digits, unlike "ISO27001" or a measure such as "100ms".
LETTERED = r"""(?!\d{1,9}(?:[ap]m|ms|[ckm]m|[kmg][bg]|st|[nr]d|th)\b)(?![\w#*-]{0,9}[a-z]{3})
    (?=(?:[a-z#*-]{0,3}\d){2})[a-z\d#*-]{4,10}"""
LABEL = re.compile(
    rf"""(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))|(?=[^\x00-\x7f])|(?<=PG))
        (?:(?P<password>{PASSWORD})|(?P<key>{KEY})|(?P<pin>{PIN})|(?P<bare>key))(?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
FOREIGN_FIELD = re.compile(rf"(?<![a-z]){languages.PASSWORD}\Z", re.IGNORECASE)
JOIN = re.compile(
    r"""["']?
        (?:\ (?:for|to|on|of|at|in|that|which|i|we|s?he|they
            |für|vom|zum|pour|de|du|des|para|del|della|di|per|do|da|voor|van|till|от|для|к)
            (?:\ [^\s:=]{1,60}){1,5}?)??
        (?: \ {0,3}(?P<sign>=>|:=|[:=\uff1a]|[为是は는]\ ?[:\uff1a]?|[-–—](?=\ ))\s{0,3}
          | ,\ [^,.\n]{1,40},\ (?:is|was)\s
          | (?:\ (?:is|was|remains|(?:will|should|would|might)\ be|has\ been)|['’]s)
              (?:\ (?:now|still|currently|just))?(?:\ (?:set|reset|changed)\ to)?\ ?:?\s{1,3}
        )""",
    re.VERBOSE | re.IGNORECASE,
)
# After this, only a value of the right shape counts.
LOOSE_JOIN = re.compile(r"(?: (?:set|reset|changed))?(?: to| as)? ", re.IGNORECASE)
VALUE = re.compile(
    r"""(?P<quoted>(?<=.)(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|“[^”\n]{1,200}”))
        |[^\s\u3000-\u9fff\uff00-\uffef]{1,128}""",
    re.VERBOSE | re.DOTALL,
)
# A value is judged by its start, and only then followed to its end.
REST_OF_VALUE = re.compile(r"[^\s\u3000-\u9fff\uff00-\uffef\"'&;,]*(?<!\.)")
NEXT_FIELD = re.compile(r"[&;]\w{1,40}=")
REST_OF_PHRASE = re.compile(r"(?: (?!(?:and|but|so|for|which|if|on|in|at)\b)[^\W_]{1,20}){0,7}")
NOT_A_VALUE = re.compile(
    r"""\[removed|[$<{%][\w{(]\w*[})>%]?$(?<![a-z0-9])|\*+$|https?://|\S+@\S+\.[a-z]+$
        |1password|2fa|(?-i:[A-Z]+(?:_[A-Z]+)+$)|\d{4}-\d\d-\d\d|\d+-[a-z]+$
        |%s$|%\(\w+\)s|</?[a-z]+>|v\d+\.\d+\.\d|(?:(?:sha|aes|rsa|utf|md|base)-?\d{1,4}|argon2\w{0,2}|pbkdf2|keepass\w{1,2}
            |windows\d\d?|(?:office|microsoft|[om])365)$""",
    re.VERBOSE | re.IGNORECASE,
)
UUID_OR_HASH = re.compile(r"[0-9a-f-]{32,}", re.IGNORECASE)
PREDICATES = words("""
    a about after again all already also always an at available bad been being below blank broken
    case changed correct different difficult due easy empty expired fine for forgotten from good
    hard her hidden his impossible in incorrect insecure invalid it its kept known last less long
    lost mandatory missing more much my near necessary never new no none not now null ok old on once
    one only optional our out over overdue private ready required reset right safe same secret
    secure sent set short shown simple so something still stolen strong ten that the their there
    this to too true false twelve eight under unique unknown up valid very weak what where with
    worth written wrong yes your mine hers yours ours theirs
""")


def find(text: str) -> Iterator[Span]:
    for pattern in (TOKEN, PRIVATE_KEY):
        yield from (match.span() for match in sieve.finditer(pattern, text))
    for match in sieve.finditer(IN_CONTEXT, text):
        yield match.span(match.lastindex or 0)
    end = 0
    for label in sieve.finditer(LABEL, text):
        if label.start() >= end and (span := _value_after(label)):
            end = span[1]
            yield span


def names_a_secret(field: str, value: str) -> bool:
    """Whether a field with this name, such as `db_password`, holds a secret in this value."""
    if not value or NOT_A_VALUE.match(value):
        return False
    kinds = [label.lastgroup for label in LABEL.finditer(field) if label.end() == len(field)]
    if kinds[:1] == ["password"] or FOREIGN_FIELD.search(field.replace("_", " ")):
        return True
    return bool(kinds) and _fits(kinds[0], value)


def _value_after(label: re.Match[str]) -> Span | None:
    text, kind = label.string, label.lastgroup
    for pattern in (JOIN, LOOSE_JOIN):
        join = pattern.match(text, label.end())
        found = VALUE.match(text, join.end()) if join else None
        if not join or not found:
            continue
        quoted = bool(found["quoted"])
        value = found[0][1:-1] if quoted else NEXT_FIELD.split(found[0])[0].rstrip(".,;)\"'")
        start = found.start() + quoted
        end = start + len(value)
        if not value or NOT_A_VALUE.match(value):
            continue
        # "The pin is PA10" is about a chip, and "pin 1080p" has a verb.
        doubtful = label[0] in ("pin", "Pin") and re.search("[A-Za-z]", value)
        if doubtful and not (pattern is JOIN and re.search(r"\d{4}", value)):
            continue
        if _fits(kind, value):
            cut_short = len(value) == JUDGED_CHARS and REST_OF_VALUE.match(text, end)
            return start, cut_short.end() if cut_short else end
        if kind == "password" and pattern is JOIN:
            if quoted:
                return start, end
            rest = REST_OF_PHRASE.match(text, end)
            following = rest[0] if rest else ""
            if not describes(value, following, goes_on=text[end : end + 1] == " "):
                return start, end + len(following)
    return None


def _fits(kind: str | None, value: str) -> bool:
    """Whether the value looks like a secret by itself, given the kind of label before it."""
    if kind == "pin":
        return bool(re.fullmatch(rf"(?ix)[\d#*-]{{3,10}}|{LETTERED}", value))
    digits = any(char.isdigit() for char in value)
    letters = any(char.isalpha() for char in value)
    if kind == "password":
        symbols = re.search(r"[!@#$%^&*_+=~].|[@#$%^&*]", value) is not None
        return len(value) >= 4 and (digits or symbols)
    mixed = len(re.findall(r"[a-z][A-Z]", value)) >= 4
    if " " in value or re.fullmatch(r"[\w.-]*(?:/[a-z0-9_.-]+)+", value):  # prose, or a path
        return False
    if len(value) >= 20 and reads_as_words(value) and kind != "key":
        return False
    if kind == "key":
        return (len(value) >= 8 and digits and letters) or (len(value) >= 16 and (digits or mixed))
    random = re.search(r"[A-Za-z0-9+/]{16}", value) and ((digits and letters) or mixed)
    return bool(random) and not UUID_OR_HASH.fullmatch(value)


def describes(word: str, following: str, *, goes_on: bool) -> bool:
    """Tell "the password is stored in a vault" from "the password is sunshine"."""
    word = word.lower().rstrip("!?")
    if word == "correct":
        return not following
    if word.isdigit() or word.partition("-")[0] in PREDICATES or following.startswith(" than"):
        return True
    return word.endswith(("ed", "ly", "able")) or (goes_on and word.endswith("ing"))
