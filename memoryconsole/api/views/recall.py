import uuid
from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import BriefMemorySerializer, TextOrNull, TrustField
from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind, SourceType, Trust
from memoryconsole.lib import limits
from memoryconsole.memories import visibility
from memoryconsole.memories.models import Form
from memoryconsole.recall import log, models, recall, results
from memoryconsole.recall.found import Found, FoundMessage
from memoryconsole.search import ranker
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Key
from memoryconsole.text.themes import Theme

TRUSTS = {value: str(label) for value, label in Trust.choices}


class RecallInput(fields.Input):
    subject = fields.subject_field()
    scopes = fields.Items(
        child=fields.Text(),
        required=False,
        source="scope_names",
        help_text="Also search the subject's memory under these names, and the shared if granted.",
    )
    query = fields.Text(
        limits.QUERY_CHARS,
        required=False,
        allow_blank=True,
        help_text="Omit it for the most important preferences and facts.",
    )
    limit = fields.Whole(min_value=1, max_value=limits.RECALL_RESULTS, default=recall.DEFAULT_LIMIT)
    token_budget = fields.Whole(
        min_value=1,
        max_value=limits.TOKEN_BUDGET,
        default=recall.DEFAULT_TOKEN_BUDGET,
        help_text="For the whole of `context`. A long message or text document is cut to a "
        "passage. Anything else that does not fit is left out.",
    )
    purpose = fields.Text(
        required=False, help_text="Without one, memories with limited uses stay back."
    )
    withhold = fields.Items(child=fields.Choice(list(results.WITHHOLD)), required=False)
    search = fields.Items(
        child=fields.Choice(["memories", "messages"]), required=False, allow_empty=False
    )
    thread = fields.Text(
        required=False, help_text="The one that asks. Adds its scope; if incognito, gives nothing."
    )
    topic = fields.Choice(Theme.values, required=False, help_text="Only this topic of the profile.")
    as_of = fields.Moment(required=False, help_text="What held at this earlier time.")
    threshold = fields.Share(
        required=False,
        help_text="The likeness in meaning that a result needs, unless words match: "
        f"{ranker.THRESHOLD} unless you say. With 0, the best come back however weak.",
    )
    core = fields.Flag(
        required=False,
        help_text="Also give, first, what is pinned and the person's needs, name and wishes.",
    )
    since = fields.Moment(required=False, help_text="Observed or said at or after this time.")
    until = fields.Moment(required=False, help_text="Observed or said before this time.")
    metadata = fields.Metadata(
        required=False,
        help_text="Only those whose metadata contains this. In place of a number, give "
        "a range with `gt`, `gte`, `lt` or `lte`.",
    )
    kinds = fields.Items(
        child=fields.Choice(Kind.values), required=False, help_text="Only memories of these kinds."
    )
    sources = fields.Items(
        child=fields.Choice(SourceType.values),
        required=False,
        help_text="Only memories whose text came from these types of source.",
    )
    form = fields.Choice(Form.values, required=False, help_text="Only statements, or documents.")
    path_prefix = fields.Text(
        limits.PATH_CHARS, required=False, help_text="Only documents whose path starts with this."
    )


class PassageSerializer(s.Serializer[Any]):
    spans = s.ListField(
        child=s.ListField(child=s.IntegerField(), min_length=2, max_length=2),
        help_text="The start and end of each part of `content` in the whole text, in characters.",
    )
    length = s.IntegerField(help_text="Of the whole text.")


class Scored(s.Serializer[Any]):
    type = s.CharField(help_text="`memory` or `message`.")
    score = s.FloatField(help_text="From 0 to 1. With no query, its importance.")
    passage = PassageSerializer(allow_null=True, help_text="Null if `content` is the whole text.")


class MemoryResultSerializer(Scored, BriefMemorySerializer):
    valid_until = s.DateTimeField(allow_null=True, help_text="With `as_of`: when it was replaced.")


class MessageResultSerializer(Scored):
    id = s.UUIDField()
    version = s.IntegerField()
    content = s.CharField()
    metadata = fields.Metadata()
    thread = s.CharField()
    position = s.IntegerField()
    role = s.CharField()
    name = TextOrNull()
    trust = TrustField()
    at = s.DateTimeField()


class RecalledSerializer(s.Serializer[Any]):
    """Describes what `_answer` writes out. Running it would take longer than the search does."""

    id = s.UUIDField()
    results = PolymorphicProxySerializer(
        component_name="Result",
        serializers=[MemoryResultSerializer, MessageResultSerializer],
        resource_type_field_name=None,
        many=True,
    )
    tokens = s.IntegerField(help_text="The estimated size of `context`.")
    omitted = s.IntegerField(help_text="Matches that did not fit the token budget.")
    withheld = s.DictField(child=s.IntegerField(), help_text="How many were withheld, by cause.")
    keywords_only = s.BooleanField(help_text="True when the embedder is down.")

    def get_fields(self) -> dict[str, s.Field[Any, Any, Any, Any]]:
        # Declared here, because a serializer's own `context` has the same name.
        block = s.CharField(help_text="The results, ready for a prompt. Empty if there are none.")
        return super().get_fields() | {"context": block}


def _answer(recalled: recall.Recalled) -> dict[str, Any]:
    names = ("id", "tokens", "omitted", "withheld", "keywords_only", "context")
    shown = [_result(found) | {"score": round(score, 4)} for found, score in recalled.results]
    return {"results": shown} | {name: getattr(recalled, name) for name in names}


def _result(found: Found) -> dict[str, Any]:
    trust = TRUSTS[found.trust]
    if isinstance(found, FoundMessage):
        own = {"type": "message", "version": 1, "name": found.name or None, "trust": trust}
        return found._asdict() | own
    same = ("id", "version", "content", "kind", "tier", "subject", "metadata", "stale", "passage")
    times = ("created_at", "updated_at", "observed_at", "expires_at", "valid_until")
    return {name: getattr(found, name) for name in (*same, *times)} | {
        "type": "memory",
        "key": found.key or None,
        "path": found.path or None,
        "scope": found.scope or None,
        "source": {"type": found.source_type, "ref": found.source_ref or None},
        "trust": trust,
        "must_verify": found.consequential,
        "system_of_record": found.system_of_record or None,
        "conflicts": found.rival_ids,
    }


class LoggedResultSerializer(s.Serializer[Any]):
    id = s.UUIDField(source="memory_id")
    version = s.IntegerField()
    score = s.FloatField()


class LoggedRecallSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    created_at = s.DateTimeField()
    results = LoggedResultSerializer(many=True)


class RecallsQuery(fields.SubjectQuery, paging.PageQuery):
    memory = fields.Id(required=False, help_text="Only the recalls that gave this memory.")
    recall = fields.Id(required=False, help_text="Only this one: what lay behind one answer.")


class GivenSerializer(s.Serializer[Any]):
    type = s.ChoiceField(["memory", "message"])
    id = s.UUIDField()
    version = s.IntegerField()
    content = s.CharField(
        allow_null=True,
        help_text="As it was given. Null for a message, and for what is deleted or out of reach.",
    )
    changed = s.BooleanField(help_text="The memory has had another version since.")


class UseSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    agent = TextOrNull()
    is_profile = s.BooleanField(help_text="It was given as general background.")
    created_at = s.DateTimeField()
    results = GivenSerializer(many=True)


def _uses(actor: Actor, page: list[models.Recall]) -> list[dict[str, Any]]:
    trail.record_each(actor, Action.RECALL_READ, ((each.subject_id, each) for each in page))
    own = Key.objects.filter(id__in={each.key_id for each in page}, personal=True)
    labels = dict(own.values_list("id", "label"))
    return [
        {
            "id": one.id,
            "agent": (one.key_id and labels.get(one.key_id)) or (one.agent and one.agent.name),
            "is_profile": one.is_profile,
            "created_at": one.created_at,
            "results": [
                {
                    "type": "message" if result.source_type == result.MESSAGE else "memory",
                    "id": result.memory_id,
                    "version": result.version,
                    "content": text,
                    "changed": bool(memory and memory.version != result.version),
                }
                for result, memory, text in given
            ],
        }
        for one, given in log.as_given(actor, page, visibility.visible_to(actor))
    ]


class Recalls(View):
    person_methods = ("GET",)

    @operation("list_recalls", RecallsQuery, paging.page_of(UseSerializer), tag="recall")
    def get(self, request: Request) -> Response:
        """List what every agent was given about a person.

        Needs `read` and `link`. Newest first. Recalls that gave nothing are left out.
        """
        query = self.query(RecallsQuery)
        filters = {"results__memory_id": query.get("memory"), "id": query.get("recall")}
        found = log.about(self.actor, query["subject"])
        found = found.filter(**{name: id for name, id in filters.items() if id})
        return paging.paginate(self, found, query, UseSerializer, _uses)


class Recall(View):
    @operation("recall", RecallInput, RecalledSerializer)
    def post(self, request: Request) -> Response:
        """Recall. Needs `read`, and a subject or a scope. Only what is in use comes back."""
        asked = RecallInput.read(request.data)
        return Response(_answer(recall.recall(self.actor, **asked)))


class LoggedRecall(View):
    @operation("get_recall", None, LoggedRecallSerializer, tag="recall")
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """See what a recall returned. Needs `read`, and the key that made the recall."""
        return self.show(LoggedRecallSerializer, log.get_recall(self.actor, id))
