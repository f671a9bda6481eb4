"""Finds the known subjects that a text names."""

from collections import defaultdict

import regex

from memoryconsole.tenants.models import Name, Subject

CAPITALISED = regex.compile(r"\p{Lu}[\p{L}\p{M}-]*(?: \p{Lu}[\p{L}\p{M}-]*)*")
EMAIL = regex.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{0,250}\w")
LONGEST_NAME_WORDS = 4


def index(subject: Subject) -> None:
    texts = {each.strip().casefold() for each in (subject.name, *subject.aliases, *subject.emails)}
    subject.names.all().delete()
    Name.objects.bulk_create(Name(subject=subject, text=text) for text in texts if text)


def phrases_in(text: str) -> set[str]:
    """Return the phrases that could be names or emails, case-folded."""
    phrases = set(EMAIL.findall(text))
    for words in (run.split() for run in CAPITALISED.findall(text)):
        for start in range(len(words)):
            ends = range(start + 1, min(start + LONGEST_NAME_WORDS, len(words)) + 1)
            phrases |= {" ".join(words[start:end]) for end in ends}
    return {phrase.casefold() for phrase in phrases}


def bearers(phrases: set[str]) -> dict[str, Subject]:
    """Return the subject that each phrase names, leaving out names that several share."""
    holders = defaultdict(set)
    found = Name.objects.filter(text__in=phrases, subject__fenced_at=None)
    for name in found.select_related("subject"):
        holders[name.text].add(name.subject)
    return {text: each.pop() for text, each in holders.items() if len(each) == 1}
