"""What only the person may see and do with their memory, for a page that the host builds."""

import uuid
from typing import Any

from django.conf import settings
from django.db.models import Case, IntegerField, When
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, outcomes, paging
from memoryconsole.api.base import PersonView
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import (
    DeletedSerializer,
    MemorySerializer,
    WrittenSerializer,
)
from memoryconsole.api.views.exports import ExportSerializer
from memoryconsole.api.views.memories import (
    IF_MATCH,
    NOT_STORED,
    SayingsSerializer,
    required_version,
    shown,
    shown_sayings,
)
from memoryconsole.api.views.subjects import SubjectSerializer, SwitchesSerializer
from memoryconsole.gate.vocabulary import Kind, SourceType, Topic
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories import about, audience, consent, controls, queries, sayings, visibility
from memoryconsole.memories.delete import deletions, forget, tombstones
from memoryconsole.memories.models import Status
from memoryconsole.memories.write import correct, remember
from memoryconsole.memories.write.candidates import Candidate, Origin
from memoryconsole.privacy import exports, information, languages
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.recall import log
from memoryconsole.recall.lookup import look_up
from memoryconsole.tenants import holds, subjects
from memoryconsole.threads import forget as threads
from memoryconsole.threads.queries import get_thread


class AudienceSerializer(SwitchesSerializer):
    agent = s.CharField(source="ref", help_text="What names it in a switch or a filter.")
    name = s.CharField(help_text="What to show. An own assistant has the name that they gave it.")


class OverviewSerializer(s.Serializer[Any]):
    person = SubjectSerializer()
    counts = s.DictField(child=s.IntegerField(), help_text="Their memories, by status.")
    agents = AudienceSerializer(many=True, help_text="Every agent that reaches their memory.")
    offered_topics = s.ListField(child=s.CharField(), help_text="Those they can opt in to.")
    consent_wording = s.CharField(help_text="What the console's own page shows for an opt-in.")
    blocks = s.IntegerField(help_text="How many things they have said not to learn again.")
    under_hold = s.BooleanField(help_text="What they delete is hidden, and kept for a legal hold.")
    may_connect_assistants = s.BooleanField()
    retention = s.ListField(child=s.CharField(), help_text="What goes by itself, in sentences.")
    export = ExportSerializer(allow_null=True, help_text="The latest copy of their data.")


class Overview(PersonView):
    @operation("get_overview", None, OverviewSerializer)
    def get(self, request: Request) -> Response:
        """Read the person's settings and counts. These frame their page."""
        actor, person = self.actor, self.person
        subjects.record_read(actor, [person])
        with languages.of(None, person):
            wording = consent.wording(actor.tenant)
            retention = information.retention(PrivacySettings.current())
        overview = {
            "person": person,
            "counts": queries.count_by_status(queries.find_memories(actor)),
            "agents": audience.agents_of(person, own_names=True),
            "offered_topics": consent.offered(),
            "consent_wording": wording,
            "blocks": tombstones.count_blocks(person),
            "under_hold": holds.in_force().filter(subject=person).exists(),
            "may_connect_assistants": actor.tenant.personal_keys,
            "retention": retention,
            "export": exports.latest(actor),
        }
        return self.show(OverviewSerializer, overview)


class LanguageInput(fields.Input):
    language = fields.Choice([code for code, _name in settings.LANGUAGES])


class Language(PersonView):
    @operation("choose_language", LanguageInput, {204: None})
    def post(self, request: Request) -> Response:
        """Set the person's language. Their page, emails and consent wording then use it."""
        subjects.choose_language(self.actor, **LanguageInput.read(request.data))
        return Response(status=204)


class AdditionInput(fields.Input):
    content = fields.Text(limits.CONTENT_CHARS, help_text="What the person typed.")
    kind = fields.Choice(
        [(each, each.value) for each in Kind if each != Kind.PROCEDURE], default=Kind.FACT
    )


class SearchQuery(paging.PageQuery):
    q = fields.Text(help_text="What the person typed.")


class HitSerializer(MemorySerializer):
    nearness = s.IntegerField(
        allow_null=True, help_text="Null if it has the words. Otherwise 1 for the closest, then 2."
    )


class OwnMemories(PersonView):
    @operation("search_own_memories", SearchQuery, paging.page_of(HitSerializer))
    def get(self, request: Request) -> Response:
        """Search by words and by meaning.

        Newest first. Unlike recall, it finds memories in every status, and counts as no use.
        """
        query, theirs = self.query(SearchQuery), queries.find_memories(self.actor)
        hits = look_up(theirs, self.person, query["q"])
        places = (When(id=id, then=n) for n, id in enumerate(hits.near, 1))
        found = queries.in_full(theirs.filter(id__in=hits.worded + hits.near))
        ranked = found.annotate(nearness=Case(*places, output_field=IntegerField()))
        return paging.paginate(self, ranked, query, HitSerializer, queries.record_read)

    @operation(
        "add_own_memory",
        AdditionInput,
        {
            201: OpenApiResponse(WrittenSerializer, "`stored`, `superseded` or `conflict`."),
            200: OpenApiResponse(WrittenSerializer, "`duplicate`."),
            **NOT_STORED,
        },
        idempotent=True,
    )
    def post(self, request: Request) -> HttpResponseBase:
        """Add a memory in the person's own words.

        It has the highest trust. No agent can replace it, and no model can delete it.
        """
        candidate = Candidate(source=Origin(SourceType.CONSOLE), **AdditionInput.read(request.data))
        result = self.once(lambda: outcomes.keep(remember.remember(self.actor, candidate)))
        return outcomes.answer(self.actor, result)


class MemoryLineSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    content = s.CharField()
    status = s.ChoiceField(Status.values)
    created_at = s.DateTimeField()


class RelatedSerializer(s.Serializer[Any]):
    replaced = MemoryLineSerializer(many=True)
    replaced_by = MemoryLineSerializer(many=True)
    conflicts = MemoryLineSerializer(many=True)
    inputs = MemoryLineSerializer(many=True)
    derived = MemoryLineSerializer(many=True)


class DetailsSerializer(s.Serializer[Any]):
    memory = MemorySerializer()
    related = RelatedSerializer()
    readers = AudienceSerializer(many=True, help_text="The agents that reach its scope.")
    uses = s.IntegerField(help_text="How many recalls gave it.")
    can_reinstate = s.BooleanField()


class Details(PersonView):
    @operation("get_memory_details", None, DetailsSerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        """Read a memory with what surrounds it. That is its relatives, readers and uses."""
        memory = queries.get_memory(self.actor, id)
        details = {
            "memory": memory,
            "related": queries.related(self.actor, memory),
            "readers": audience.readers_of(memory.scope, own_names=True),
            "uses": log.uses_of(memory).count(),
            "can_reinstate": controls.can_reinstate(memory),
        }
        return self.show(DetailsSerializer, details)


class RestoreInput(fields.Input):
    number = fields.Whole(min_value=1, max_value=2**31 - 1, help_text="The earlier version.")


class Restore(PersonView):
    @operation(
        "restore_version",
        RestoreInput,
        {200: WrittenSerializer, **NOT_STORED},
        IF_MATCH,
        idempotent=True,
    )
    def post(self, request: Request, id: uuid.UUID) -> HttpResponseBase:
        """Make an earlier text current again. Needs If-Match. It becomes the person's own."""
        number, version = RestoreInput.read(request.data)["number"], required_version(request)

        def write() -> outcomes.Kept:
            return outcomes.keep(correct.restore(self.actor, id, number, expected_version=version))

        return outcomes.answer(self.actor, self.once(write), is_edit=True)


class Reinstate(PersonView):
    @operation("reinstate_memory", None, MemorySerializer, idempotent=True)
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Bring back a memory that was wrongly replaced. What took its place stays too."""
        self.once(lambda: controls.reinstate(self.actor, id))
        return shown(queries.get_memory(self.actor, id))


class Confirm(PersonView):
    @operation("confirm_memory", None, MemorySerializer)
    def post(self, request: Request, id: uuid.UUID) -> Response:
        """Say that a memory still holds. It is then no longer stale."""
        controls.reconfirm(self.actor, [id])
        return shown(queries.get_memory(self.actor, id))


class Notes(PersonView):
    @operation("list_notes", paging.PageQuery, paging.page_of(MemoryLineSerializer))
    def get(self, request: Request) -> Response:
        """List the shared notes about the person. Only those about them alone are given."""
        found, query = about.open_to(self.person), self.query(paging.PageQuery)
        return paging.paginate(self, found, query, MemoryLineSerializer, queries.record_read)


class DeletionSerializer(s.Serializer[Any]):
    agent = s.CharField()
    count = s.IntegerField()
    at = s.DateTimeField()


class Deletions(PersonView):
    @operation("list_deletions", paging.PageQuery, paging.page_of(DeletionSerializer))
    def get(self, request: Request) -> Response:
        """List what agents have deleted. The texts are gone, so each entry is a count."""
        found, query = deletions.events(self.person), self.query(paging.PageQuery)
        subjects.record_read(self.actor, [self.person])
        return paging.paginate(
            self, found, query, DeletionSerializer, lambda _actor, page: deletions.described(page)
        )


class DeletionQuery(fields.Input):
    memory = fields.Id(required=False)
    thread = fields.Text(required=False)
    topic = fields.Choice(Topic.values, required=False, help_text="A sensitive one to opt out of.")


class DeletionPreviewSerializer(s.Serializer[Any]):
    memories = MemoryLineSerializer(many=True, source="going.memories")
    derived = MemoryLineSerializer(many=True, source="going.derived", help_text="These go too.")
    derived_elsewhere = s.IntegerField(
        source="going.derived_elsewhere", help_text="More that go, and are not theirs to read."
    )
    versions = s.IntegerField(source="going.versions")
    messages = s.IntegerField(source="going.messages", help_text="Those that they came from.")
    also = SayingsSerializer(help_text="What else says the same.")


class DeletionPreview(PersonView):
    @operation("preview_deletion", DeletionQuery, DeletionPreviewSerializer)
    def get(self, request: Request) -> Response:
        """See what would go with a memory, a thread or an opt-out. Nothing is changed."""
        actor, asked = self.actor, self.query(DeletionQuery)
        if len(asked) != 1:
            raise Invalid("Name one memory, thread or topic.", field="memory")
        if "thread" in asked:
            going, also = threads.preview(actor, get_thread(actor, external_id=asked["thread"]))
        elif "memory" in asked:
            going = forget.preview(actor, [asked["memory"]])
            also = sayings.find(actor, going.memories)
        else:
            ids = consent.going(self.person, asked["topic"])
            theirs = visibility.visible_to(actor).filter(id__in=ids).values_list("id", flat=True)
            going, also = forget.preview(actor, theirs), sayings.Sayings()
        preview = {"going": going, "also": shown_sayings(actor, also)}
        return self.show(DeletionPreviewSerializer, preview)


class Blocks(PersonView):
    @operation("lift_blocks", None, {204: None})
    def delete(self, request: Request) -> Response:
        """Lift all of the person's blocks. Those things can be learned again from new words."""
        tombstones.lift_blocks(self.actor, "")
        return Response(status=204)


class EverythingQuery(fields.Input):
    stop_learning = s.BooleanField(default=False, help_text="Also switch learning off.")


class Everything(PersonView):
    @operation("delete_everything", EverythingQuery, {200: DeletedSerializer}, idempotent=True)
    def delete(self, request: Request) -> Response:
        """Delete all of the person's memories and conversations. Their settings stay."""
        asked = self.query(EverythingQuery)

        def delete() -> int:
            if asked["stop_learning"]:
                subjects.set_switch(self.actor, "", "may_learn", on=False)
            return threads.forget_everything(self.actor)

        return Response({"deleted": self.once(delete)})
