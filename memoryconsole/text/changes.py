"""Tells whether a later English statement plainly repeats, replaces or contradicts another.

Retiring a true fact is the worst outcome, so CHANGED needs every word of both statements to be
accounted for. A rule that cannot manage that gives UNSURE at most. All other changes are left to
`matters`, which retires nothing.
"""

from functools import cached_property
from hashlib import blake2b

from py_rust_stemmers import SnowballStemmer

from memoryconsole.gate.phrases import words
from memoryconsole.text import facts
from memoryconsole.text.clauses import Clause, clauses, pattern
from memoryconsole.text.facts import Facts
from memoryconsole.text.values import Relation

MOST_SLOTS = 4
# Subjects that may be someone else each time, and those of which a person may have several.
ANYONE = words("he she they it this that there friend colleague coworker neighbour neighbor client")
SEVERAL = words("aunt brother cat child cousin daughter dog nephew niece sister son uncle")
FEELING = pattern(r"""
    (?:(?P<fond>love|like|enjoy|adore|be (?:a (?:big |huge )?fan of|fond of|keen on|into))|
    hate|dislike|detest|loathe|(?P<stand>can (?:stand|bear))) (?P<thing>.+)
""")
ARTICLES = pattern(r"(?-i:(?<= )(?:an?|the) )(?!few|little|\W)|,(?= )")
FIGURES = pattern(r"\d+")
ALSO = pattern(r"\b(?:also|too|as well|another|sometimes|occasionally)\b")
VAGUE = pattern(r"\b(?:it|this|that|these|those|them|him|her|there|if|unless|today|tonight)\b")

_stemmer = SnowballStemmer("english")


class Reader:
    """Compares texts, parsing each once. It holds the texts, so do not keep one for long."""

    def __init__(self) -> None:
        self._readings: dict[tuple[str, str], _Reading] = {}

    def slots(self, text: str, *, name: str = "") -> frozenset[str]:
        """Return the text's lookup keys. Two texts that are CHANGED always share one."""
        return self._read(text, name).slots

    def compare(self, old: str, new: str, *, name: str = "") -> Relation:
        """Return how `new` relates to the earlier `old`. `name` is the person's full name."""
        if old.split() == new.split():
            return Relation.SAME
        return _compare(self._read(old, name), self._read(new, name))

    def _read(self, text: str, name: str) -> "_Reading":
        if (text, name) not in self._readings:
            self._readings[text, name] = _Reading(text, name)
        return self._readings[text, name]


class _Reading:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.clauses = text, clauses(text, name)
        self.said = [(clause, facts.read(clause)) for clause in self.clauses]

    @cached_property
    def gist(self) -> list[object]:
        return [_gist(*each) for each in self.said]

    @cached_property
    def slots(self) -> frozenset[str]:
        keys = [key for each in self.said for key in _keys(*each)]
        keys = [*dict.fromkeys(keys)][:MOST_SLOTS]
        return frozenset(blake2b(ascii(key).encode(), digest_size=8).hexdigest() for key in keys)


def _compare(old: _Reading, new: _Reading) -> Relation:
    if not old.said or not new.said:
        return Relation.UNRELATED
    if old.gist == new.gist:
        return Relation.SAME
    found = {_relate(*earlier, *later) for earlier in old.said for later in new.said}
    # Any other clause may be a second fact, or may take the change back.
    if found == {Relation.CHANGED} and old.slots & new.slots:
        return Relation.CHANGED
    # Nobody is asked to choose where that would lose a second fact.
    return Relation.UNSURE if found <= {Relation.CHANGED, Relation.UNSURE} else Relation.UNRELATED


def _keys(clause: Clause, found: Facts | None) -> list[str]:
    if found:
        return [f"{found.subject}:{attribute}" for attribute in found.values]
    if feeling := _feeling(clause):
        return [f"{clause.subject} feels {feeling[0].casefold()}"]
    return [f"{clause.subject} {FIGURES.sub('0', _wording(clause)).casefold()}"]


def _wording(clause: Clause) -> str:
    """Return the clause with only its verb stemmed, or "university" would be "universe"."""
    verb, _, rest = clause.says.partition(" ")
    return f"{_stemmer.stem_word(verb) if verb.isalpha() else verb} {rest}"


def _gist(clause: Clause, found: Facts | None) -> object:
    """Return a value that is equal only for clauses that say the same."""
    if clause.tense == "present" and found and not found.loose:
        values = {attribute: facts.plain(value) for attribute, value in found.values.items()}
        return found.subject, values, found.rest, found.negated, found.news
    # With no English verb in sight, "a" may be a word of another language.
    says = ARTICLES.sub("", _wording(clause)) if clause.tense else clause.says
    if says.startswith("enjoy "):
        says = says.replace("enjoy", "like", 1)
    return clause.subject, says, clause.tense, clause.negated, clause.news


def _relate(old: Clause, before: Facts | None, new: Clause, after: Facts | None) -> Relation | None:
    """Return how two clauses relate, or None if no rule applies."""
    relation: Relation | None
    if before and after and before.values.keys() & after.values.keys():
        subject, news, relation = before.subject, after.news, facts.relate(before, after)
    elif old.subject == new.subject:
        subject, news, relation = old.subject, new.news, _reversal(old, new)
    else:
        return None
    if relation and ALSO.search(new.says) and not ALSO.search(old.says):
        return Relation.UNRELATED
    who = subject.rpartition(" ")[2]
    anyone = who in ANYONE or subject.startswith(("a ", "an ", "one ", "some"))
    return Relation.UNRELATED if anyone or (who in SEVERAL and not news) else relation


def _reversal(old: Clause, new: Clause) -> Relation | None:
    before, after = _feeling(old), _feeling(new)
    felt = bool(before and after and before[0] == after[0])
    if felt:
        if before == after:
            return Relation.UNRELATED
    elif old.negated == new.negated or old.tense != new.tense or _wording(old) != _wording(new):
        return None
    # "Did not go" may be about another day, and "hates it" about another thing.
    if old.tense != "present" or VAGUE.search(old.says) or ALSO.search(old.says):
        return Relation.UNRELATED
    # A bare "not" may be a slip.
    return Relation.CHANGED if felt or old.news or new.news else Relation.UNSURE


def _feeling(clause: Clause) -> tuple[str, bool] | None:
    """Return a thing, and whether it is liked. Not to love or hate it leaves that open."""
    match = FEELING.fullmatch(clause.says)
    if not match or clause.tense != "present":
        return None
    if not clause.negated:
        return None if match["stand"] else (match["thing"], bool(match["fond"]))
    if match["fond"] in ("love", "adore") and not clause.news:
        return None
    return (match["thing"], False) if match["fond"] or match["stand"] else None
