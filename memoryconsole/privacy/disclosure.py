"""What an export shows of each table: the person's own text at once, others' after review.

A table that leads to a subject needs a rule here, and the rule must name every column that can hold
text or lead to another person. No export is built until it does.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import models
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Cast

from memoryconsole.catalogue.registry import Table, tables
from memoryconsole.memories.models import Memory, Source
from memoryconsole.privacy import names, released, timeline
from memoryconsole.privacy.models import Export, Finding, Part, Request, Step, Target
from memoryconsole.privacy.released import Mark
from memoryconsole.tenants import holds
from memoryconsole.tenants.models import Member, Subject
from memoryconsole.threads.models import Thread

Condition = Callable[["Disclosure"], Q]
TEXT = (models.CharField, models.TextField, models.JSONField, models.BinaryField)


@dataclass(frozen=True)
class Rule:
    """What an export shows of one table. Columns are separated by spaces."""

    # Their own memories, conversations and details, what is computed from those, and fixed codes.
    own: str = ""
    # Somebody else wrote it. It is empty in the records, and an officer may release it.
    reviewed: str = ""
    # Not about them. It is empty in the records.
    withheld: str = ""
    # The rows that they wrote, or were sent, themselves. These are shown whole.
    theirs: Condition | None = None
    # The rows that are exported at all.
    only: Condition | None = None
    # False where rows come and go in ordinary use, and hold no text that is not also elsewhere.
    marked: bool = True


def _sent_to_them(disclosure: "Disclosure") -> Q:
    """Match the notes sent to them: not staff's own, nor those from before the match."""
    matched_since = Step.objects.filter(
        request=OuterRef("step__request"),
        type=Step.Type.MATCHED,
        created_at__gt=OuterRef("step__created_at"),
    )
    sent = ~Q(step__type__in=timeline.INTERNAL) & ~Q(Exists(matched_since))
    return Q(step__request__in=disclosure.own_requests) & sent


RULES = {
    "account_emailaddress": Rule(own="email"),
    "account_emailconfirmation": Rule(),
    "audit_event": Rule(own="action outcome reasons actor_type"),
    "consolidation_decision": Rule(own="reasons"),
    "consolidation_pass": Rule(own="model provider"),
    "evaluation_case": Rule(own="options", reviewed="scopes purpose query answer facts"),
    "evaluation_result": Rule(),
    "memories_conflict": Rule(),
    "memories_embedding": Rule(own="vector code signs model", marked=False),
    "memories_lineage": Rule(own="rule model prompt_version"),
    "memories_memory": Rule(
        own="""path key digest theme core claims matter asks system_of_record allowed_uses
               prohibited_uses"""
    ),
    # A name that merely matched would tell them that its bearer is known here too.
    "memories_mention": Rule(withheld="subject_id", only=lambda _: Q(declared=True)),
    "memories_revision": Rule(
        own="content metadata use_limits digest group seal system system_version reasons",
        reviewed="decision_note",
    ),
    "memories_source": Rule(own="ref origin quote topics model"),
    "memories_term": Rule(own="term", marked=False),
    "memories_tombstone": Rule(own="digest", marked=False),
    "mfa_authenticator": Rule(),
    "oauth_connection": Rule(own="redirect_uri resource"),
    "privacy_erasure": Rule(own="found left kept grounds receipt", reviewed="ref"),
    "privacy_export": Rule(),
    "privacy_finding": Rule(
        own="released store spans", only=lambda each: released.still_valid(each.findings)
    ),
    "privacy_note": Rule(reviewed="text", theirs=_sent_to_them),
    "privacy_notice": Rule(own="cause text"),
    "privacy_particulars": Rule(
        reviewed="name email details", theirs=lambda each: Q(request__in=each.own_requests)
    ),
    "privacy_recipient": Rule(own="name"),
    "privacy_request": Rule(own="language"),
    "privacy_step": Rule(own="facts"),
    "recall_agentaction": Rule(own="name"),
    "recall_recall": Rule(),
    "recall_result": Rule(own="source_type"),
    "recall_use": Rule(),
    "reviews_comment": Rule(reviewed="text"),
    "reviews_evidence": Rule(reviewed="ref cases"),
    "reviews_operation": Rule(own="effects expected", reviewed="ref model scope"),
    "signin_identity": Rule(own="issuer"),
    "tenants_agentswitch": Rule(),
    "tenants_consent": Rule(own="topic wording actor_type"),
    "tenants_formerid": Rule(own="external_id"),
    "tenants_hold": Rule(reviewed="note"),
    # Until it is accepted, nothing shows that the address is theirs.
    "tenants_invitation": Rule(reviewed="email"),
    "tenants_key": Rule(own="scopes label source_types"),
    "tenants_link": Rule(own="return_url", marked=False),
    "tenants_member": Rule(),
    "tenants_name": Rule(own="text", marked=False),
    "tenants_scope": Rule(own="name"),
    "tenants_session": Rule(),
    "tenants_subject": Rule(own="external_id name emails aliases topics language"),
    "tenants_user": Rule(own="email name"),
    # Its message's item holds its digest.
    "threads_attachment": Rule(own="mark data", marked=False),
    "threads_build": Rule(own="tokens"),
    "threads_message": Rule(own="name content item metadata blanks"),
    "threads_messageembedding": Rule(own="vector code signs model", marked=False),
    "threads_messageterm": Rule(own="term", marked=False),
    "threads_summaryline": Rule(own="text section model"),
    "threads_thread": Rule(own="external_id state"),
    "transfer_import": Rule(own="name notes counts columns"),
    # A file that staff bring holds many people, and a row can run on into the next.
    "transfer_row": Rule(
        own="removed reasons",
        reviewed="content details cells edits",
        withheld="place note",
        theirs=lambda each: Q(upload__person=each.subject),
    ),
    "transfer_trace": Rule(own="digest", marked=False),
}


def exported() -> list[Table]:
    chosen = [table for table in tables.values() if table.subject and table.model is not Part]
    for table in chosen:
        if (rule := RULES.get(table.name)) is None:
            raise ImproperlyConfigured(f"Give {table.name} a rule in {__name__}.")
        named = sorted(f"{rule.own} {rule.reviewed} {rule.withheld}".split())
        needed = sorted(name for name, field in fields(table).items() if _needs_rule(table, field))
        if named != needed:
            raise ImproperlyConfigured(
                f"The rule for {table.name} in {__name__} must name each of these once: {needed}."
            )
    return chosen


def fields(table: Table) -> "dict[str, models.Field[Any, Any]]":
    shown = table.columns - table.secret
    return {f.attname: f for f in table.model._meta.concrete_fields if f.column in shown}


def _needs_rule(table: Table, field: "models.Field[Any, Any]") -> bool:
    element = getattr(field, "base_field", field)
    free_text = isinstance(element, TEXT) and not element.choices
    another_person = field.related_model is Subject and field.name != table.subject
    return field.column in table.content or free_text or another_person


@dataclass(frozen=True)
class Disclosure:
    """What one export may hold, as things stand. Make a new one for each build or check."""

    export: Export

    @property
    def subject(self) -> Subject:
        return self.export.subject

    @property
    def findings(self) -> QuerySet[Finding]:
        return Finding.objects.filter(export__subject=self.subject)

    @cached_property
    def own_requests(self) -> list[Request]:
        """Return the requests that they made, and not those that were only matched to them."""
        logins = Member.objects.filter(subject=self.subject).values_list("user__email", flat=True)
        forms = ["", self.subject.external_id, *names.forms_of(self.subject), *logins]
        known = {each.casefold() for each in forms}

        def is_theirs(request: Request) -> bool:
            if not request.identity or request.refusal == Request.Refusal.IDENTITY:
                return False
            signed_in = request.identity == Request.Identity.SIGNED_IN
            if request.id == self.export.request_id or (
                signed_in and request.channel == Request.Channel.PAGE
            ):
                return True
            given = getattr(request, "particulars", None)
            asked_as = {given.name.casefold(), given.email.casefold()} if given else set()
            return asked_as <= known and not request.has_lapsed

        matched = Request.objects.filter(subject_id__in=self.subject.all_ids)
        return list(filter(is_theirs, matched.select_related("particulars")))

    @property
    def _unheld_memories(self) -> QuerySet[Memory]:
        held = holds.on_memories().filter(subject=self.subject)
        return Memory.objects.filter(~Exists(held), scope__subject=self.subject)

    @property
    def _unheld_threads(self) -> QuerySet[Thread]:
        held = holds.on_threads().filter(subject=self.subject)
        return Thread.objects.filter(~Exists(held), subject=self.subject)

    def awaits_purge(self) -> bool:
        """Whether an erasure has yet to take a source, with its text, from a memory that stays."""
        listed = Source.objects.filter(id__in=Target.objects.values("object_id"))
        return listed.filter(memory__in=self._unheld_memories.filter(hidden_at=None)).exists()

    def rows(self, table: Table) -> QuerySet[Any]:
        """Return their rows, less deleted ones that await a purge. Held rows are included."""
        rows = table.about(self.subject.all_ids)
        if lookup := table.memory or table.thread:
            wholes = self._unheld_memories if table.memory else self._unheld_threads
            rows = rows.exclude(**{f"{lookup}__in": wholes.exclude(hidden_at=None).values("id")})
        only = RULES[table.name].only
        return rows.filter(only(self)) if only else rows

    def values(self, table: Table) -> dict[str, Any]:
        """Return, by column, the expression for what is shown of it."""
        rule, by_name = RULES[table.name], fields(table)
        shown: dict[str, Any] = {name: F(name) for name in by_name}
        for name in f"{rule.reviewed} {rule.withheld}".split():
            whole = [When(rule.theirs(self), then=name)] if rule.theirs else []
            field = getattr(by_name[name], "target_field", by_name[name])
            empty = Cast(Value(by_name[name].get_default(), field), field)
            shown[name] = Case(*whole, default=empty, output_field=field)
        return shown

    def marks(self) -> QuerySet[Any]:
        """Return a mark for every row whose text the export would hold."""
        each_table = []
        for table in exported():
            if table.content and RULES[table.name].marked:
                shown = self.values(table)
                mark = Mark(table, ["pk", *(shown[name] for name in sorted(table.content))])
                each_table.append(self.rows(table).values(row_mark=mark))
        return each_table[0].union(*each_table[1:], all=True)

    def ask_for_reviews(self) -> None:
        """Make a finding for each row with somebody else's text in it, if it has none yet."""
        for table in exported():
            rule = RULES[table.name]
            if not (columns := rule.reviewed.split()):
                continue
            asked = self.export.findings.filter(store=table.name).values("object_id")
            empty = {name: fields(table)[name].get_default() for name in columns}
            rows = self.rows(table).exclude(pk__in=asked).exclude(**empty)
            rows = rows.exclude(rule.theirs(self)) if rule.theirs else rows
            Finding.objects.bulk_create(
                Finding(
                    export=self.export,
                    store=table.name,
                    object_id=row["pk"],
                    spans={name: [] for name in columns if row[name]},
                )
                for row in rows.values("pk", *columns)
            )
