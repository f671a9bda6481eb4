"""Looser signs that two statements disagree. They ask the person, and never retire anything."""

import re
from dataclasses import dataclass
from functools import cached_property

from memoryconsole.search.terms import terms
from memoryconsole.text import signs
from memoryconsole.text.clauses import PERSON, Clause, pattern
from memoryconsole.text.sentences import is_negated

# A longer statement is an anecdote, and shares a word with a great many others.
MOST_WORDS = 9
AREA = pattern(r"\b(?:" + "|".join(f"(?P<{k}>{v})" for k, v in signs.AREAS.items()) + r")\b")
CLASHES = [[pattern(rf"\b(?:{side})\b") for side in pair] for pair in signs.CLASHES.items()]
RIVALS = {
    term: line.split()[0] for line in signs.RIVALS.strip().splitlines() for term in terms(line)
}
EMPTY = frozenset(
    terms("user no not never without just very all up out off now new")
    + terms("find get go say take think touch use")
)
MANY = frozenset(terms(" ".join(signs.MANY)))
NUMBERS = frozenset(terms(signs.NUMBERS))


@dataclass(frozen=True)
class Sketch:
    text: str
    clause: Clause
    # Whom it is about, and which thing of theirs.
    who: str
    thing: frozenset[str]
    # In order, without those that only show a feeling or a denial.
    words: tuple[str, ...]

    # Each is worked out once, since one statement is set against many.

    @cached_property
    def denies(self) -> bool:
        return is_negated(self.text)

    @cached_property
    def against(self) -> bool:
        """Whether it is a denial or a dislike. "Does not hate" is neither."""
        if signs.AVERSE.search(self.clause.says):
            return not self.clause.negated
        return self.clause.negated or self.denies

    @cached_property
    def harmless(self) -> bool:
        return bool(signs.HARMLESS.search(self.text))

    @cached_property
    def news(self) -> str:
        """As much of the text as is said to be new."""
        text = signs.HEARSAY.sub("", self.text)
        if signs.NEWS.search(text):
            return text
        return " ".join([*signs.ENDED.findall(self.clause.says), *signs.NEWS_OF.findall(text)])

    @cached_property
    def areas(self) -> list[str]:
        return _areas(self.text)

    @cached_property
    def clashes(self) -> list[list[re.Pattern[str]]]:
        """The pairs of opposites in which it takes a side."""
        return [pair for pair in CLASHES if any(side.search(self.text) for side in pair)]

    @cached_property
    def names(self) -> frozenset[str]:
        return content(" ".join(filter(signs.NAME.search, self.clause.says.split()[1:])))

    @cached_property
    def values(self) -> dict[str, str]:
        """Its figures, names and choices, each with its kind."""
        return {word: kind for word in self.words if (kind := _kind(word, self.names))}


def content(text: str) -> frozenset[str]:
    return frozenset(terms(text)) - EMPTY


def sketch(text: str, said: list[Clause]) -> Sketch:
    clause = said[0]
    who, _, thing = clause.subject.rpartition("'s ")
    # "Globex hired me" is about the person, though it opens with a name.
    named = clause.named and not who and not signs.ONESELF.search(clause.says)
    if named or thing.rpartition(" ")[2] in signs.PEOPLE:
        who, thing = clause.subject, ""
    elif who and f"the {who}'s" in text.lower() and who not in signs.PEOPLE:
        who, thing = "", f"{who} {thing}"  # "the farm's accountant"
    telling = " ".join([thing, *(part.says for part in said)])
    found = terms(signs.AVERSE.sub("", signs.FOND.sub("", telling)))
    kept = tuple(word for word in found if word not in EMPTY)
    return Sketch(text.replace("’", "'").rstrip(".! "), clause, who or PERSON, content(thing), kept)


def topics(it: Sketch) -> list[str]:
    """Return what a statement that casts doubt on this one is likeliest to share with it."""
    if len(it.words) > MOST_WORDS or not (_holds(it) or it.news):
        return []
    rivals = [RIVALS[word] for word in it.words if word in RIVALS]
    plain = [word for word in it.words if not (word.isdigit() or signs.NEWS.match(word))]
    ranked = [
        *it.areas[:1],
        *sorted(it.thing)[:1],
        *plain[1:2],
        *plain[-1:],
        *rivals,
        *plain,
    ]
    return [f"{it.who}:{topic}" for topic in ranked]


def doubtful(old: Sketch, new: Sketch) -> bool:
    if not _holds(old) or len(old.words) > MOST_WORDS or not _comparable(old, new):
        return False
    if new.harmless and not old.harmless:
        return False
    return any(rule(old, new) for rule in RULES)


def _holds(it: Sketch) -> bool:
    """Whether it describes a state. Nothing that comes later undoes an event."""
    return it.clause.tense not in ("past", "perfect") and "used to" not in it.text.lower()


def _comparable(old: Sketch, new: Sketch) -> bool:
    if old.who != new.who:
        # "Dario and Sam broke up", and "my daughter was born".
        if new.news and content(old.who) and content(old.who) <= new.thing:
            return True
        if old.clause.negated and _clash(old, new):
            return True
        # "Standup has moved" and "Acme is my former employer" open like somebody's name.
        return old.who == PERSON and new.clause.named and content(new.who) <= {*old.words}
    if new.clause.subject.startswith(("a ", "an ", "another ")):
        return False
    if _two_things(old, new):
        return False
    akin = not new.thing or old.thing <= new.thing or bool(new.thing & {*old.words})
    return akin or new.clause.named


def _two_things(old: Sketch, new: Sketch) -> bool:
    """Whether they are about two things, as "phone theme" and "tablet theme" are."""
    unmentioned = old.thing - {*new.words}
    if any(map(_has_digit, unmentioned)):
        return True
    return bool(unmentioned and new.thing - {*old.words}) and not new.news


def _areas(text: str) -> list[str]:
    return [match.lastgroup or "" for match in AREA.finditer(text)]


def _overtaken(old: Sketch, new: Sketch) -> bool:
    """Whether the new one has news of the same matter."""
    news = new.news
    if not news or len(new.words) > MOST_WORDS + 2 or (old.clause.negated and new.clause.negated):
        return False
    if {*new.words} <= {*old.words} and not new.against and new.clause.news:
        return False
    shared = {*old.words} & content(news) - MANY
    related = {*old.areas} & {*_areas(news)}
    return bool(related) or len(shared) * 4 >= max(len(old.words), 1)


def _clash(old: Sketch, new: Sketch) -> bool:
    if new.clause.negated:
        return False
    return any(
        one.search(a.text) and other.search(b.text) and not one.search(b.text)
        for one, other in new.clashes
        for a, b in ((old, new), (new, old))
    )


def _opposed(old: Sketch, new: Sketch) -> bool:
    """Whether one affirms or likes what the other denies or dislikes."""
    against = [old.against, new.against]
    if against[0] == against[1] or new.clause.tense == "past":
        return False
    no, yes = ({*it.words} for it in ((old, new) if against[0] else (new, old)))
    # "Likes coffee" and "hates instant coffee" agree, unlike "likes instant" and "hates coffee".
    return bool(no & yes - MANY) and no - MANY <= yes


def _other_value(old: Sketch, new: Sketch) -> bool:
    """Whether they are alike but for a figure, a name or a choice."""
    if not _holds(new) or old.denies or new.denies or old.clause.tense != new.clause.tense:
        return False
    verb = old.clause.says.partition(" ")[0]
    before, after = _differences(old, new), _differences(new, old)
    if not before or not after:
        # "Prefers tea to coffee", and the reverse.
        return verb == "prefer" and not before and not after and old.words != new.words
    if (sole := signs.SOLE.match(old.clause.says)) and new.clause.says.startswith(sole[0]):
        return True
    if verb == "be" and old.thing == new.thing and _is_one_thing(old):
        nouns = all(it.clause.says.startswith(("be a ", "be an ")) for it in (old, new))
        return nouns or bool((before - {""}) and (after - {""}))
    if verb in signs.MANY and verb not in ("want", "need"):
        return before == after == {"number"}
    if verb == "prefer" and max(len(old.words), len(new.words)) <= 3 and before == after:
        return True
    alike = new.clause.says.startswith(f"{verb} ")
    if not (alike or {*old.words} & {*new.words}):
        return False
    if before & after == {"name"} and (verb == "be" or not alike):
        return False
    # A second difference is usually another occasion: "at 6 on weekdays", "at 9 on holiday".
    occasion = "" in before & after or (before != after and min(len(before), len(after)) > 1)
    return bool(before & after) and not occasion


def _restated(old: Sketch, new: Sketch) -> bool:
    """Whether it is the same matter in other words, with another value of the same kind."""
    if not _holds(new) or old.denies or new.denies:
        return False
    before, after = (
        {kind for word, kind in one.values.items() if word not in other.words}
        for one, other in ((old, new), (new, old))
    )
    verbs = [it.clause.says.partition(" ")[0] for it in (old, new)]
    if len(before & after) != 1 or (verbs[0] == verbs[1] and len(old.thing) == len(new.thing)):
        return False
    matter = {*old.words} - old.values.keys() - MANY
    return len(matter & {*new.words}) * 2 >= max(len(matter), 1) and not {*verbs} & signs.MANY


def _came_about(old: Sketch, new: Sketch) -> bool:
    """Whether the old one lacks something that the new one speaks of having."""
    if not (old.clause.negated and signs.LACKS.match(old.clause.says)) or new.against:
        return False
    lacked = {*old.words} - MANY
    return not old.news and len(lacked & {*new.words}) * 2 >= max(len(lacked), 1)


RULES = (_overtaken, _clash, _opposed, _other_value, _restated, _came_about)


def _is_one_thing(it: Sketch) -> bool:
    return bool(it.thing) or it.who.rpartition(" ")[2] in signs.ONLY_ONE


def _differences(it: Sketch, other: Sketch) -> set[str]:
    """Return the kinds of the words that only `it` has. An ordinary word is of kind ""."""
    return {_kind(word, it.names) for word in it.words if word not in other.words}


def _kind(word: str, names: frozenset[str]) -> str:
    if _has_digit(word) or word in NUMBERS:
        return "number"
    return RIVALS.get(word, "name" if word in names else "")


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))
