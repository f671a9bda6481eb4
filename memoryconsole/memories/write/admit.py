"""The way in: every new memory and every edit passes `admit`, and then `objections.find`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from memoryconsole.gate import screening, sources, topics
from memoryconsole.gate.evaluate import Claim, evaluate, screen_attached
from memoryconsole.gate.minimise import Minimiser, check_name, says_something
from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import DECLARABLE, Kind, Outcome, Reason, SourceType, Trust
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Forbidden, Invalid
from memoryconsole.memories import lineage, visibility
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import Memory, Rule
from memoryconsole.memories.references import origin_of
from memoryconsole.memories.uses import Limits
from memoryconsole.memories.write.candidates import Candidate, Origin
from memoryconsole.memories.write.draft import Draft
from memoryconsole.memories.write.lookups import Lookups
from memoryconsole.tenants import erased_ids, grants, scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Fence, Permission, Subject
from memoryconsole.text import encoder

NOT_WORTH_REVIEW = {
    Reason.INSTRUCTS,
    Reason.CHANGES_BEHAVIOUR,
    Reason.NEEDS_APPROVAL,
    Reason.UNTRUSTED_KIND,
    Reason.TOO_LONG_TO_TRUST,
}


def admit(actor: Actor, candidate: Candidate, lookups: Lookups) -> Draft:
    """Authorise, minimise, screen, classify and decide. Stores nothing and takes no lock."""
    actor.require(Permission.WRITE)
    address = visibility.address(actor, candidate.subject, candidate.scope)
    _check_source(actor, candidate.source.type)
    candidate, removed = _minimise(_complete(candidate))
    if candidate.mentions and not actor.only_subject:
        mentioned = tuple(scopes.subject_for(actor, each) for each in candidate.mentions)
        candidate = replace(candidate, mentions=mentioned)

    policy, subject = lookups.policy, lookups.subject(address.subject)
    inputs = lineage.gather(actor, address, subject, candidate)
    trust, lowered = _trust(actor, candidate, inputs, policy)
    mentions = _mentions(actor, candidate, subject, lookups)
    people = [subject or Subject(), *mentions] if address.subject else mentions
    claim = Claim(
        text=screened(candidate.content, candidate.is_json),
        is_document=bool(candidate.path),
        kind=candidate.kind,
        source=candidate.source.type,
        trust=trust,
        referenced=bool(candidate.source.ref.strip() or inputs.trusts or inputs.untrusted_thread),
        confirmable=_is_confirmable(candidate, inputs),
        attached=attached(candidate, candidate.metadata, candidate.source.ref),
        scope=address.name,
        about_a_person=bool(people),
        about_a_third_party=bool(mentions or (subject and subject.third_party)),
        opted_in=opted_in(people),
        topics=candidate.topics,
        may_ask=candidate.learned,
        unattended=actor.by_model
        and bool(address.subject)
        and not (candidate.thread or inputs.messages),
    )
    verdict = evaluate(claim, policy)
    draft = Draft(
        actor=actor,
        lookups=lookups,
        candidate=replace(candidate, kind=verdict.kind),
        address=address,
        subject_id=subject.id if subject else None,
        inputs=inputs,
        mentions=mentions,
        topics=verdict.topics,
        trust=trust,
        outcome=verdict.outcome,
        removed=removed,
        grounds=[*filter(None, [lowered]), *verdict.reasons],
        # A date in the future would outrank every later statement.
        observed_at=min(candidate.observed_at or inputs.newest or timezone.now(), timezone.now()),
    )
    if removed and not candidate.path and not says_something(candidate.content):
        draft.outcome, draft.grounds = Outcome.REJECTED, [Reason.NOTHING_LEFT]
    if candidate.optional and draft.held and set(verdict.reasons) <= NOT_WORTH_REVIEW:
        draft.outcome = Outcome.REJECTED
    if reason := _ruled_out(draft, subject):
        draft.outcome, draft.grounds = Outcome.REJECTED, [reason]
    if draft.outcome != Outcome.REJECTED:
        _drop_sensitive_quote(draft, claim)
        _limit_uses(draft, claim)
        if lookups.any_rules:
            _apply_rules(draft, claim)
    shares = actor.by_model and not address.subject
    if shares and draft.outcome == Outcome.STORED and not _goes_straight_in(draft):
        draft.outcome, draft.grounds = Outcome.PROPOSED, [Reason.MODEL_PROPOSES]
    return draft


def _goes_straight_in(draft: Draft) -> bool:
    """Whether a model's write is a plain fact, for a shared scope that takes those unreviewed."""
    candidate = draft.candidate
    plain = candidate.kind in (Kind.FACT, Kind.EPISODE) and not (
        candidate.path or candidate.consequential
    )
    return (
        plain
        and draft.trust >= Trust.STATED
        and grants.takes_facts(draft.address.name)
        and screening.is_plain(candidate.content)
    )


def _is_confirmable(candidate: Candidate, inputs: lineage.Inputs) -> bool:
    """Whether to ask the person about a write from an untrusted thread. Only a yes trusts it."""
    if not inputs.untrusted_thread or Trust.UNTRUSTED in inputs.trusts:
        return False
    source = candidate.source.type
    if source == SourceType.USER:
        return True
    if candidate.kind != Kind.PREFERENCE:
        return source == SourceType.INFERENCE
    return sources.TRUST[source] > Trust.UNTRUSTED and inputs.stated(candidate.content)


def _trust(
    actor: Actor, candidate: Candidate, inputs: lineage.Inputs, policy: Policy
) -> tuple[Trust, Reason | None]:
    """Return the write's trust and, if something made it untrusted, the reason."""
    source, tool = candidate.source.type, candidate.source.ref.partition(":")[0]
    if source == SourceType.TOOL and tool in policy.first_party_tools:
        source = SourceType.SYSTEM
    trust, lowered = sources.trust_of(source, inputs.trusts)
    if inputs.untrusted_thread and trust > Trust.UNTRUSTED:
        return Trust.UNTRUSTED, Reason.UNTRUSTED_THREAD
    if actor.untrusted and trust > Trust.UNTRUSTED:
        return Trust.UNTRUSTED, Reason.UNTRUSTED_INPUT
    # Where the host neither names the thread nor marks the call, the key decides.
    if actor.by_model and actor.key and actor.key.asks_person and not candidate.thread:
        return min(trust, Trust.INFERRED), lowered
    return trust, lowered


def _ruled_out(draft: Draft, subject: Subject | None) -> Reason | None:
    """Return why nothing may be learned here: the agent's mode, incognito or an erasure."""
    if not visibility.agent_learns(draft.actor.agent, draft.address.subject):
        return Reason.MEMORY_OFF
    if draft.inputs.incognito:
        return Reason.INCOGNITO
    if not draft.address.subject:
        return None
    # Decided before the lock, because taking that would store an erased person's id again.
    undated = draft.candidate.source.type == SourceType.IMPORT and not draft.candidate.observed_at
    past = subject or erased_ids.find(draft.address.subject)
    return barred(past, None if undated else draft.observed_at)


def barred(past: Subject | Fence | None, observed_at: datetime | None) -> Reason | None:
    """Whether an erasure rules out material of this date. With no date, it counts as old."""
    if isinstance(past, Subject) and past.fenced_at:
        return Reason.BEING_ERASED
    if isinstance(past, Fence) and past.objected:
        return Reason.OBJECTED
    if past is None or past.erased_at is None:
        return None
    return None if observed_at and observed_at > past.erased_at else Reason.ERASED_SINCE


def screened(content: str, is_json: bool) -> str:
    """Return the text to screen. JSON is parsed first, since its escapes could hide words."""
    return "\n".join(_strings(json.loads(content))) if is_json else content


def attached(holder: Candidate | Memory, metadata: object, ref: str) -> str:
    """Return the text that recall gives beside the content, which must be screened with it."""
    return "\n".join(_strings([metadata, ref, holder.key, holder.path, holder.system_of_record]))


def _strings(value: object) -> Iterator[str]:
    if value and isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(each)


def opted_in(people: Sequence[Subject]) -> set[str]:
    """Return the topics that all of these people have opted in to."""
    return set.intersection(*(set(each.topics) for each in people)) if people else set()


def _check_source(actor: Actor, source: SourceType) -> None:
    if actor.key:
        allowed = source in (actor.key.source_types or DECLARABLE)
    elif actor.person:
        allowed = source in (SourceType.CONSOLE, SourceType.IMPORT)
    else:
        allowed = source != SourceType.CONSOLE
    if not allowed:
        raise Forbidden(f"This key may not declare the source `{source}`.", field="source.type")


def _complete(candidate: Candidate) -> Candidate:
    if candidate.consequential and not candidate.system_of_record:
        raise Invalid(
            "A consequential memory must name where to verify it.", field="system_of_record"
        )
    if candidate.path:
        candidate = replace(candidate, kind=Kind.FACT, key="", procedure=None)
        for name, most in (("path", limits.PATH_CHARS), ("content", limits.DOCUMENT_CHARS)):
            if len(getattr(candidate, name)) > most:
                raise Invalid(f"The limit is {most} characters.", field=name)
    if candidate.procedure:
        text = candidate.procedure.as_text(candidate.content)
        if len(text) > limits.CONTENT_CHARS:
            raise Invalid(
                f"The limit is {limits.CONTENT_CHARS} characters in all.", field="procedure"
            )
        candidate = replace(candidate, content=text, kind=Kind.PROCEDURE)
    if not candidate.thread and candidate.scope.startswith("thread:"):
        candidate = replace(candidate, thread=candidate.scope.removeprefix("thread:"))
    return candidate


def _minimise(candidate: Candidate) -> tuple[Candidate, list[Reason]]:
    for name in ("key", "path", "scope", "thread"):
        check_name(getattr(candidate, name), field=name)
    check_name(" ".join(astuple(candidate.derived_by)), field="derived_by")
    check_name(" ".join([*candidate.allowed_uses, *candidate.prohibited_uses]), field="uses")
    if procedure := candidate.procedure:
        check_name(f"{procedure.system} {procedure.system_version}", field="procedure.system")
    clean, origin = Minimiser(), candidate.source
    ref = clean.text(origin.ref)[: limits.REFERENCE_CHARS]
    candidate = replace(
        candidate,
        content=_cleaned(candidate, clean),
        source=Origin(origin.type, ref, clean.text(origin.quote)),
        metadata=clean.json(candidate.metadata),
        system_of_record=clean.text(candidate.system_of_record)[: limits.NAME_CHARS],
    )
    return candidate, clean.reasons


def _cleaned(candidate: Candidate, clean: Minimiser) -> str:
    if not candidate.is_json:
        return clean.text(candidate.content if candidate.path else candidate.content.strip())
    try:
        value = clean.json(json.loads(candidate.content))
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        text.encode()  # an escape can name half a surrogate pair
    except (ValueError, RecursionError) as error:
        raise Invalid(f"This must be valid JSON. {error}", field="content") from None
    if not isinstance(value, dict):
        raise Invalid("This must be a JSON object.", field="content")
    return text


def _mentions(
    actor: Actor, candidate: Candidate, subject: Subject | None, lookups: Lookups
) -> list[Subject]:
    found = lookups.named_in(candidate.content)
    if candidate.mentions:
        if actor.only_subject:
            raise Forbidden("This key is limited to one subject.", field="mentions")
        declared = set(Subject.objects.filter(external_id__in=candidate.mentions, fenced_at=None))
        if len(declared) < len(set(candidate.mentions)):
            raise Invalid("Name only subjects that exist.", field="mentions")
        found |= declared
    return list(found - {subject})


def _drop_sensitive_quote(draft: Draft, claim: Claim) -> None:
    """Drop the quote if it touches a sensitive topic that the memory does not."""
    origin = draft.candidate.source
    # Even with an opt-in: withdrawing it would otherwise take the harmless memory too.
    if not (origin.quote and claim.about_a_person) or origin.quote in claim.text:
        return
    if not encoder.is_at_hand() or topics.classify(origin.quote, draft.policy) - draft.topics:
        draft.candidate = replace(draft.candidate, source=replace(origin, quote=""))
        draft.removed.append(Reason.QUOTE_REMOVED)


def _limit_uses(draft: Draft, claim: Claim) -> None:
    """Add the limits on use of the write's inputs, and policy's for facts about others."""
    limited = Limits.of(draft.candidate)
    for memory in draft.inputs.memories:
        limited |= Limits.of(memory)
    if claim.about_a_third_party and draft.policy.third_party_uses and draft.trust != Trust.OWN:
        limited |= Limits(allowed_uses=draft.policy.third_party_uses)
        draft.removed.append(Reason.THIRD_PARTY)
    draft.candidate = replace(draft.candidate, **limited.values())


def _apply_rules(draft: Draft, claim: Claim) -> None:
    origin = draft.candidate.source
    host = origin_of(origin.ref)
    this_text = Q(source_type=origin.type, digest=tombstones.rule_digest(draft.digest))
    # A stored rule may name its host with the final dot, or with a path and no scheme.
    origins = [host, f"{host}.", origin.ref[: limits.NAME_CHARS]]
    matching = Rule.objects.filter(this_text | Q(digest=""), origin__in=origins)
    releases = set(matching.values_list("releases", flat=True))
    # A rule vouches for a text alone: not for what is attached to it, nor for where it may go.
    plain = (
        Reason.UNCHECKED not in draft.grounds
        and draft.candidate.kind != Kind.PROCEDURE
        and not (draft.candidate.metadata or draft.policy.reviews_scope(draft.address.name))
        and draft.trust != Trust.INFERRED
    )
    if False in releases:
        draft.outcome, draft.grounds = Outcome.REJECTED, [Reason.RULE_REFUSED]
    elif releases and plain and draft.outcome == Outcome.QUARANTINED and not screen_attached(claim):
        draft.outcome, draft.grounds = Outcome.STORED, [Reason.RULE_RELEASED]
