"""Finds card, bank and government numbers, and lets look-alikes such as order numbers pass."""

import re
from collections.abc import Callable, Iterator

from stdnum import iban, luhn
from stdnum.br import cpf
from stdnum.cn import ric
from stdnum.es import dni, nie
from stdnum.fr import nir
from stdnum.it import codicefiscale
from stdnum.us import itin, ssn

from memoryconsole.gate.credentials import Span

# Issuer prefixes, each with the lengths that it issues.
CARD_NUMBER = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}"
    r"|(?:6011|64[4-9]\d|6[25]\d\d|35[2-8]\d)\d{12}(?:\d{3})?"
)


def _is_card(number: str) -> bool:
    digits = "".join(str(int(char)) for char in number if char.isdigit())
    return CARD_NUMBER.fullmatch(digits) is not None and bool(luhn.is_valid(digits))


def _alone(pattern: str) -> re.Pattern[str]:
    # ASCII edges, because Chinese and Japanese put no space before a number.
    return re.compile(rf"(?<![A-Za-z0-9+])(?<![A-Za-z0-9]-)(?<!\d\.)(?:{pattern})(?![A-Za-z0-9])")


GAP = r"[ .\u00a0\u2013-]"
# Shapes distinctive enough to need no label, each with its check.
SHAPES: list[tuple[re.Pattern[str], Callable[[str], bool]]] = [
    (_alone(rf"\d{{13,19}}|\d{{4}}{GAP}\d{{6}}{GAP}\d{{4,5}}"), _is_card),
    # A look-ahead, so that a group of four before the card does not hide it.
    (_alone(rf"\d(?=\d{{3}}(?:{GAP}\d{{4}}){{3}}(?![A-Za-z0-9]|-\w))\d{{3}}"), _is_card),
    (_alone(r"\d{3}-\d\d-\d{4}(?!-\w)"), lambda n: ssn.is_valid(n) or itin.is_valid(n)),
    (_alone(r"\d{3}\.\d{3}\.\d{3}-\d\d"), cpf.is_valid),
    (_alone(r"[\dXYZ]\d{7}-?[A-Z]"), lambda n: dni.is_valid(n) or nie.is_valid(n)),
    (_alone(r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]"), codicefiscale.is_valid),
    (_alone(r"\d{6}(?:19|20)\d{9}[\dX]"), ric.is_valid),
    (_alone(r"[12] \d\d \d\d \d[\dAB] \d{3} \d{3} \d\d"), nir.is_valid),
    # A British National Insurance number has no checksum.
    (_alone(r"[A-CEGHJ-PR-TW-Z]{2} \d\d \d\d \d\d [A-D]"), bool),
]
GROUPED_CARD_CHARS = 19
IBAN = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{2}\d\d(?=((?:[ -]?[A-Za-z0-9]){11,30}))")
SOMETHING_ELSE = re.compile(
    r"""(?<![a-z])(?:order|tracking|invoice|ticket|serial|reference|ref|booking|shipment|parcel
        |imei|isbn|sku|part|case|transaction|confirmation|phone|tel|commit|build|receipt)s?
        (?:[ _](?:number|no\.?|id|code))?(?:\ (?:is|was))?[\s:\#="]{0,4}$""",
    re.VERBOSE | re.IGNORECASE,
)
# After one of these names a number goes even if its checksum fails: a typo hides little.
NAMES = r"""ssn|social[ _]security|social[ _]insurance|(?-i:SIN|TIN|NI)|itin|nino
    |national[ _]insurance|national[ _]id(?:entity)?(?:\ card)?|nhs|medicare
    |tax[ _-]?(?:payer\ )?(?:id|file)|steuer-?id
    |passport|reisepass(?:nummer)?|passnummer|passeport|pasaporte|passaport[eo]|паспорта?
    |driv(?:er['’]?s?|ing)[ _]licen[cs]e|aadhaa?r|bsn|cpf|dni|pesel|personnummer
    |(?:bank|checking|savings|current)[ _]account|routing|sort[ _]code|iban|kontonummer
    |(?:credit|debit|payment)[ _]card|card(?=[ _]?number)|身份证号?码?|护照号?码?|银行卡号?"""
NAMED = re.compile(
    rf"""(?<![a-z])(?:{NAMES})(?:,?[ _]?(?:number|no\.?|nr\.?|\#))?
        (?:\ (?:has|with)(?:\ the)?\ number)?
        (?:(?:\ (?:on|for|of|in)(?:\ [a-z']{{1,15}}){{1,4}}?)??\ (?:is|was|as|ist|lautet|es|est
        |[éè]))?
        [\s:=\#"'(,为是\uff1a]{{0,4}}(?!\d{{4}}-\d\d-\d\d(?![\d-]))
        ((?-i:(?:[A-Z]{{1,5}}\d{{0,4}}[ -]?)?\d(?:[ ./-]?\d){{5,20}}(?:\ ?[A-D]\b|[A-Z0-9]{{0,6}})))
        (?:,?\ (?:and\ )?account(?:\ (?:number|no\.?))?(?:\ is)?:?\ (\d{{6,17}}))?""",
    re.VERBOSE | re.IGNORECASE,
)


def find(text: str) -> Iterator[Span]:
    if not re.search(r"\d\d", text):
        return
    for shape, is_valid in SHAPES:
        for match in shape.finditer(text):
            start, end = match.span()
            if end - start == 4:
                end = start + GROUPED_CARD_CHARS
            if not SOMETHING_ELSE.search(text[max(start - 40, 0) : start]) and is_valid(
                text[start:end]
            ):
                yield start, end
    for match in IBAN.finditer(text):
        # The pattern cannot tell where the number ends and the next word begins.
        candidate = match[0] + match[1]
        for word in re.finditer(r"\w+", candidate):
            if word.end() >= 15 and iban.is_valid(candidate[: word.end()], check_country=False):
                yield match.start(), match.start() + word.end()
    for match in NAMED.finditer(text):
        yield from (match.span(group) for group in (1, 2) if match[group])
