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

from memoryconsole.gate import sieve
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


GAP = r"[ .\u2013-]"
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
# The name of a reference, just before its value.
REFERENCE = re.compile(
    r"""(?:(?<![a-z])(?:order|tracking|invoice|ticket|serial|reference|ref|booking|shipment|parcel
        |package|imei|isbn|ean|upc|barcode|sku|part|case|transaction|confirmation|phone|tel|commit
        |build|receipt|timestamp|(?:loyalty|member(?:ship)?|customer|policy|claim)(?=[ _]n)
        |commande|suivi|colis|facture|référence|pedido|seguimiento|factura|env[ií]o|encomenda
        |rastre(?:io|amento)|fatura|ordine|spedizione|fattura|zamówieni[ae]|przesyłki|faktury
        |заказа?|трек|посылки|отправления|sipariş|takip|kargo)
        |(?:bestell|sendungs|auftrags|rechnungs|serien|kunden|paket|order|factuur|klant|zending)s?
            (?=n)
        |(?:[订訂]单|訂單|[单單]|[编編]|注文番|追跡番|伝票番)[号號]
        |(?:주문|송장|운송장)\ ?번호)
        (?:(?:\ with)?[ _-]?(?:number|no\.?|id|code|nummer|nr\.?|n[uú]m[eé]ro|n[°º]|номер
                |numara\w{1,2})
            (?:\ (?:for|of)(?:\ \w{1,15}){1,3}?)?)?
        (?:\ (?:is|was|ist|lautet|est|es|[éè]|to))?[\s:\#="/是为は는—\uff1a]{0,4}$""",
    re.VERBOSE | re.IGNORECASE,
)
# An id, or a part of a path or a file's name. A national identity number may be called an id too.
NO_CARD = re.compile(
    r"""(?:(?<![a-z])id(?:\ is|\ was)?[\s:\#="]{1,4}|(?<![\w.])/\S{0,70}[a-z]/|[a-z]_)$""",
    re.VERBOSE | re.IGNORECASE,
)
# What introduces several numbers.
SEVERAL = re.compile(
    r"""(?<![a-z])(?<!for\ )(?:(?:ports?|puertos|port[ae]s?|poorten|porty|порты
            |years|jahre|années|años|anni
            |rooms|seats|scores|times|steps|sales|counts|sizes|prices|readings|values|totals|p?ids
            |extensions|lines|pages|versions|builds|tickets|issues|orders|postcodes)
            (?:(?:\ [\w-]{1,15}){0,5}(?::|\ are|\ were))?
        |listen(?:s|ing)?\ on|expos(?:es?|ing)|端口|ポート|포트)
        [\s:\uff1a是は]{1,3}(?:\d{1,5},?\ ){0,9}$""",
    re.VERBOSE | re.IGNORECASE,
)
CARD_WORD = re.compile(
    r"""(?<![a-z])(?:cards?|visa|mastercard|amex|credit|debit|cc|pan|cv[vc]|carte|tarjeta|carta
        |cartão|kart[aiyı]\w{0,4}|карт\w{1,2})(?![a-z])|karte|kaart|カード|卡|카드""",
    re.VERBOSE | re.IGNORECASE,
)
CLAUSE_END = re.compile(r"[,.;!?]\s|[\n。、\uff0c]")
GROUP = re.compile(r"\b[1-9]\d{3}\b")
# Years, round numbers and the usual ports of databases and development servers.
FAMILIAR = re.compile(
    r"""19\d\d|20\d\d|\d\d00|[3-9]00\d|1433|1521|1883|2181|237[5-9]|3306|3389|4317|4222|[45]173
        |543[23]|5672|6379|[68]443|808\d|8888|909\d""",
    re.VERBOSE,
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
        for match in sieve.finditer(shape, text):
            start, end = match.span()
            if end - start == 4:
                end = start + GROUPED_CARD_CHARS
            if not is_valid(text[start:end]):
                continue
            before = text[max(start - 80, 0) : start]
            if is_valid is _is_card:
                if _is_meant_as_card(before, text[start:end], text[end : end + 40]):
                    yield start, end
            elif not REFERENCE.search(before):
                yield start, end
    for match in sieve.finditer(IBAN, text):
        # The pattern cannot tell where the number ends and the next word begins.
        candidate = match[0] + match[1]
        for word in re.finditer(r"\w+", candidate):
            if word.end() >= 15 and iban.is_valid(candidate[: word.end()], check_country=False):
                yield match.start(), match.start() + word.end()
    for match in sieve.finditer(NAMED, text):
        yield from (match.span(group) for group in (1, 2) if match[group])


def _is_meant_as_card(before: str, number: str, after: str) -> bool:
    """Whether the words around it suggest a card, since one number in ten passes the checksum."""
    if CARD_WORD.search(CLAUSE_END.split(before)[-1]):
        return True
    if REFERENCE.search(before) or NO_CARD.search(before):
        return False
    is_list = SEVERAL.search(before) or _is_list(number)
    return not is_list or bool(CARD_WORD.search(CLAUSE_END.split(after)[0]))


def _is_list(number: str) -> bool:
    groups = set(GROUP.findall(number))
    return len(groups) == 4 and sum(bool(FAMILIAR.fullmatch(each)) for each in groups) >= 3
