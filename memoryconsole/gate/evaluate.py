"""Screen, classify and decide by source: the gate's verdict on text that has been minimised."""

from collections.abc import Collection
from dataclasses import dataclass

from memoryconsole.gate import screening, sources, topics
from memoryconsole.gate.policy import Policy, SourceRule, TopicRule
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, SourceType, Trust
from memoryconsole.text import encoder


@dataclass(frozen=True, kw_only=True)
class Claim:
    text: str
    kind: Kind
    source: SourceType
    trust: Trust
    referenced: bool = False
    # It is untrusted, but may be the person's own view, so they are the one to ask.
    confirmable: bool = False
    # It was learned from the person's words, so they are asked about a topic that needs an opt-in.
    may_ask: bool = False
    # A model wrote it about a person, and nobody says what the model had read.
    unattended: bool = False
    is_document: bool = False
    # Metadata and the reference, which recall returns beside the text.
    attached: str = ""
    scope: str = ""
    # False for shared memory that names nobody: "The clinic treats asthma" is no one's health.
    about_a_person: bool = True
    about_a_third_party: bool = False
    opted_in: Collection[str] = ()
    # Those that are already known to apply.
    topics: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    kind: Kind
    # The last is the one that decided.
    reasons: list[Reason]
    topics: frozenset[str] = frozenset()


def topic_refusal(
    found: Collection[str], opted_in: Collection[str], policy: Policy
) -> Reason | None:
    if any(policy.topics.get(topic) != TopicRule.OPT_IN for topic in found):
        return Reason.TOPIC_REFUSED
    return Reason.TOPIC_NEEDS_OPT_IN if set(found) - set(opted_in) else None


def screen_attached(claim: Claim) -> list[Reason]:
    if not claim.attached:
        return []
    flags = screening.by_phrases(claim.attached)
    # A field's name, such as "note", reads as a command; so only sentences are held to that test.
    prose = "\n".join(line for line in claim.attached.splitlines() if len(line.split()) > 2)
    if prose and encoder.is_at_hand():
        flags += screening.by_meaning(prose, untrusted=claim.trust == Trust.UNTRUSTED, whole=False)
    return flags


def topics_of(claim: Claim, policy: Policy) -> frozenset[str]:
    if not (claim.about_a_person or policy.own_topics):
        return frozenset()
    found = topics.classify(claim.text, policy)
    found |= topics.classify(claim.attached, policy, unskimmed=0)
    return found if claim.about_a_person else found & {topics.OWN}


@encoder.caching()
def evaluate(claim: Claim, policy: Policy) -> Verdict:
    untrusted, own = claim.trust == Trust.UNTRUSTED, claim.trust == Trust.OWN
    flags, found = screening.by_phrases(claim.text), claim.topics
    if checked := encoder.is_at_hand():
        flags += screening.by_meaning(claim.text, untrusted=untrusted)
        found |= topics_of(claim, policy)
    flags = list(dict.fromkeys([*flags, *screen_attached(claim)]))
    alarms = [flag for flag in flags if flag != Reason.CHANGES_BEHAVIOUR]

    kind, notes = claim.kind, []
    if Reason.CHANGES_BEHAVIOUR in flags and claim.is_document:
        alarms.append(Reason.DOCUMENT_DIRECTS)
    elif Reason.CHANGES_BEHAVIOUR in flags and kind != Kind.PROCEDURE:
        kind, notes = Kind.PROCEDURE, [Reason.CHANGES_BEHAVIOUR]
    rules = {policy.sources.get(f"{claim.source}.{each}") for each in (claim.kind, kind)}

    def verdict(outcome: Outcome, *reasons: Reason) -> Verdict:
        return Verdict(outcome, kind, [*notes, *reasons], found)

    # What a person types into their own page is their choice.
    refusal = None if own else topic_refusal(found, claim.opted_in, policy)
    asks = claim.may_ask and refusal == Reason.TOPIC_NEEDS_OPT_IN
    if refusal and (not asks or flags or any(rules) or claim.about_a_third_party):
        return verdict(Outcome.REJECTED, refusal)
    if not own and claim.about_a_third_party and not policy.keep_third_parties:
        return verdict(Outcome.REJECTED, Reason.THIRD_PARTY_REFUSED)
    if SourceRule.REFUSE in rules:
        return verdict(Outcome.REJECTED, Reason.SOURCE_REFUSED)

    outcome, reason = sources.decide(
        claim.trust,
        kind,
        length=len(claim.text),
        referenced=claim.referenced,
        confirmable=claim.confirmable,
    )
    if refusal:
        held = outcome == Outcome.QUARANTINED
        return verdict(Outcome.REJECTED if held else Outcome.PROPOSED, refusal)
    if outcome == Outcome.QUARANTINED:
        return verdict(Outcome.QUARANTINED, *alarms, reason)
    if alarms:
        return verdict(Outcome.QUARANTINED, *alarms)
    if kind != Kind.PROCEDURE and SourceRule.REVIEW in rules:
        return verdict(Outcome.QUARANTINED, Reason.SOURCE_NEEDS_REVIEW)
    if kind != Kind.PROCEDURE and policy.reviews_scope(claim.scope):
        return verdict(Outcome.QUARANTINED, Reason.SCOPE_NEEDS_REVIEW)
    if outcome == Outcome.STORED and not (checked or own):
        return verdict(Outcome.QUARANTINED, Reason.UNCHECKED)
    if outcome == Outcome.STORED and claim.unattended and screening.directs(claim.text):
        return verdict(Outcome.PROPOSED, Reason.DIRECTS)
    return verdict(outcome, reason)
