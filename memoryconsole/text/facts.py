"""What a clause says about the things of which a person has one at a time, and when
two such clauses disagree.
"""

import re
from dataclasses import dataclass

from memoryconsole.gate.phrases import words
from memoryconsole.search.terms import terms
from memoryconsole.text import places
from memoryconsole.text.clauses import PERSON, Clause, pattern
from memoryconsole.text.values import Relation

TITLES = words("""
    engineer developer programmer architect designer analyst scientist researcher tester technician
    manager director officer ceo cto cfo coo vp founder executive consultant supervisor nurse doctor
    surgeon physician midwife paramedic dentist therapist physiotherapist pharmacist teacher
    professor tutor instructor librarian principal lawyer solicitor barrister attorney paralegal
    accountant auditor bookkeeper banker recruiter receptionist assistant administrator chef baker
    waiter waitress barista bartender cashier electrician plumber carpenter mechanic builder pilot
    journalist editor reporter copywriter translator driver courier firefighter florist hairdresser
    cleaner farmer lecturer
""")
PARTS = {
    "NEW": r"(?:a|my) new job",
    "JOB": rf"(?P<job>(?:(?!(?:to|of|for|with|at|by|in) )\S+ ){{0,4}}?(?:{'|'.join(TITLES)}))",
    "ANY_JOB": r"(?P<job>.+?)",
    "FIRM": r"(?!night|home|weekends)(?P<employer>.+?)",
    "WORK": r"(?:work|working|be working|be employed|started working|started work)",
}
# Tried in order. Each named group is an attribute. A form marked "?" has other senses: one can be
# based where one does not live, and be a nurse as well as a teacher.
FORMS = """
    (?:live|living|reside|be living) in (?P<home>.+?)
    (?:moved|relocated)(?: back| house)?(?: from .+?)? to (?P<home>.+?)(?: from .+)?
    ?(?:be )?based in (?P<home>.+?)
    WORK as ANY_JOB(?: (?:at|for) FIRM)?
    WORK (?:at|for|by) FIRM(?: as ANY_JOB)?
    (?:started|got|took|have) NEW (?:at|with) FIRM(?: as ANY_JOB)?
    (?:started|got|took|have) NEW as ANY_JOB(?: at FIRM)?
    (?:joined|started at) FIRM as JOB
    (?:quit|resigned from|(?:left|quit) my job at) FIRM(?: as ANY_JOB)?
    (?:was |got |have been )?promoted to ANY_JOB(?: at FIRM)?
    ?(?:be|became) JOB(?: (?:at|for) FIRM)?
    changed my name(?: from .+?)? to (?P<name>.+?)
    changed my (?:surname|last name)(?: from .+?)? to (?P<surname>.+?)
    ?be (?:called|named) (?P<name>.+?)
    ?(?:go by|call me|(?:prefer|like|want) to be called) (?P<nickname>.+?)
"""
# What the clause adds.
REST = r"""(?P<rest>(?:,? (?:and|with|in|on|since|for|during|when|while|after|until|near|every|
    last|too|as well|part.time|who|which|where|
    \d+ \w+ ago|\w+ years ago)\b| \(|, (?-i:[a-z])).*)?"""
RULES = {
    pattern(re.sub(r"[A-Z_]{3,}", lambda part: PARTS[part[0]], form.lstrip("?")) + REST): form
    for form in map(str.strip, FORMS.strip().splitlines())
}
# "My home is Dublin", "Tom's employer is Acme".
NOUNS = {noun: noun for noun in ("home", "employer", "job", "name", "surname")}
NOUNS |= dict.fromkeys(("job title", "occupation", "profession"), "job")
NOUNS |= {"full name": "name", "last name": "surname", "preferred name": "nickname"}
OWNED = pattern(r"(?:(?P<owner>.+)'s |my )?(?P<new>new )?(?:current |all.time )?(?P<noun>.+)")
VALUE = pattern(r"(?:be|(?:have )?changed to) (?P<value>.+?)" + REST)
INVERTED = pattern(r"be (?:my|(?P<whose>her|his|their)) (?P<new>new )?(?P<noun>favourite .+)")
EVENT = pattern(r"""
    (?:moved|relocated|started|got|took|accepted|joined|left|quit|resigned|became|changed|
    (?:was |have been )?promoted|have a new)\b
""")
LEAVING = ("left ", "quit ", "resigned ")
PART_OF_THE_TIME = pattern(r"\b(?:weekends?|summers?|winters?|during|part.time|when|\w+days)\b")
# "My favourite band is touring" and "my job is stressful" do not say which it is.
REMARK = pattern(r"""
    (?-i:(?:at|by|from|in|near|on|so|to|too|very|this|that|it)\b|
    [a-z]{3,}(?:ed|ive|ous|ful|able)$|[a-z]+ing .)
""")
PROPER = re.compile(r"(?:(?:[^\W\d_a-z][^\s\d,]*|&|of|de|van)(?: |$))+")
# Short forms that do not start like the name that they stand for.
PET_NAMES = words("beth betty bill bob dick drew jack liz peggy sasha ted tony")
COMPANY_ENDINGS = frozenset(terms("inc ltd llc corp corporation company gmbh plc group"))


@dataclass(frozen=True, kw_only=True)
class Facts:
    subject: str
    values: dict[str, str]
    rest: str = ""
    negated: bool = False
    news: bool = False
    loose: bool = False


def read(clause: Clause) -> Facts | None:
    event = bool(EVENT.match(clause.says))
    if clause.tense not in (("past", "perfect", "present") if event else ("present", "")):
        return None
    if event and clause.negated:
        return None
    if found := _by_noun(clause):
        return found
    for rule, form in RULES.items():
        if match := rule.fullmatch(clause.says):
            values = {key: value for key, value in match.groupdict().items() if value}
            return Facts(
                subject=clause.subject,
                rest=values.pop("rest", ""),
                values=values,
                negated=clause.negated or clause.says.startswith(LEAVING),
                news=clause.news or event,
                loose=form.startswith("?"),
            )
    return None


def _by_noun(clause: Clause) -> Facts | None:
    if owned := INVERTED.fullmatch(clause.says):
        owner, value, rest = PERSON, clause.subject, ""
    elif (owned := OWNED.fullmatch(clause.subject)) and (stated := VALUE.fullmatch(clause.says)):
        owner, value, rest = owned["owner"] or PERSON, stated["value"], stated["rest"] or ""
    else:
        return None
    noun = owned["noun"].lower()
    if not (attribute := noun if noun.startswith("favourite ") else NOUNS.get(noun)):
        return None
    news = clause.news or bool(owned["new"]) or not clause.says.startswith("be ")
    values = {attribute: value.removeprefix("in ") if attribute == "home" else value}
    # "Her favourite" may be somebody else's.
    loose = bool(owned.groupdict().get("whose"))
    return Facts(
        subject=owner, values=values, rest=rest, negated=clause.negated, news=news, loose=loose
    )


def plain(value: str) -> str:
    return re.sub(r"^(?:an?|the) ", "", value.casefold())


def relate(old: Facts, new: Facts) -> Relation:
    """Return how two clauses with an attribute in common relate."""
    scoped = old.rest != new.rest and PART_OF_THE_TIME.search(old.rest + new.rest)
    if old.subject != new.subject or scoped:
        return Relation.UNRELATED
    pairs = [
        (key, value, new.values[key]) for key, value in old.values.items() if key in new.values
    ]
    if old.negated or new.negated:
        found = {_denial(old, new, *pair[1:]) for pair in pairs}
        # "Is not a manager at Acme" leaves "is a manager" open.
        clear = found == {Relation.CHANGED} and len(pairs) == len(new.values)
    else:
        found = {_other_value(*pair, news=new.news) for pair in pairs}
        clear = Relation.CHANGED in found and not new.loose and (new.news or not old.loose)
    if found == {Relation.UNRELATED}:
        return Relation.UNRELATED
    whole = len(pairs) == len(old.values) and not old.rest and not new.rest
    if not whole:
        return Relation.UNRELATED
    return Relation.CHANGED if clear else Relation.UNSURE


def _denial(old: Facts, new: Facts, before: str, after: str) -> Relation:
    if old.negated == new.negated:
        return Relation.UNRELATED
    if plain(before) == plain(after):
        return Relation.CHANGED if new.negated else Relation.UNSURE
    akin = new.negated and new.news and terms(before) & terms(after)
    return Relation.UNSURE if akin else Relation.UNRELATED


def _other_value(attribute: str, old: str, new: str, *, news: bool) -> Relation:
    if attribute == "home":
        return _other_home(old, new, moved=news)
    if attribute in ("employer", "job") and not news:  # people have second jobs
        return Relation.UNRELATED
    before, after = (terms(value).keys() - COMPANY_ENDINGS for value in (old, new))
    if before <= after or after <= before:
        promoted = attribute == "job" and before != after
        return Relation.UNSURE if promoted else Relation.UNRELATED
    if REMARK.match(old) or REMARK.match(new):
        return Relation.UNSURE if news else Relation.UNRELATED
    if attribute == "job":
        titles = {old.lower().split()[-1], new.lower().split()[-1]}
        clear = titles <= TITLES
    elif attribute.startswith("favourite"):
        # "Pasta" may well be "Italian".
        clear = not attribute.endswith("s") and (news or old[0].isupper() == new[0].isupper())
    else:
        # "Katherine" and "Kate", "IBM" and "International Business Machines".
        alike = old[0] == new[0] or bool(before & after or {plain(old), plain(new)} & PET_NAMES)
        alike = alike and (not news or old.isupper() or new.isupper())
        clear = bool(PROPER.fullmatch(old) and PROPER.fullmatch(new)) and not alike
    return Relation.CHANGED if clear else Relation.UNSURE


def _other_home(old: str, new: str, *, moved: bool) -> Relation:
    before, after = places.find(old), places.find(new)
    if places.apart(before, after):
        # There is a Dublin in Ohio, so a city may be in a region that it is not listed under.
        clear = moved or (len(before) > 2) == (len(after) > 2)
        return Relation.CHANGED if clear else Relation.UNSURE
    if places.nested(before, after) or terms(old) & terms(new):
        return Relation.UNRELATED
    # "Dublin" and "a flat" answer different questions.
    return Relation.UNSURE if moved or old[0].isupper() == new[0].isupper() else Relation.UNRELATED
