from typing import Any

from django.core.validators import validate_email
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import View, absolute
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import TextOrNull
from memoryconsole.gate.minimise import check_name
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.recall import log
from memoryconsole.tenants import links, setup, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Subject

LONGEST_EMAIL = 254


class SubjectInput(fields.Input):
    name = fields.Text(required=False, allow_blank=True)
    emails = fields.Items(
        child=fields.Text(LONGEST_EMAIL, validators=[validate_email]), required=False
    )
    aliases = fields.Items(child=fields.Text(), required=False, help_text="Other names they go by.")
    third_party = fields.Flag(required=False, help_text="Spoken of, but not one of your users.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        check_name(attrs.get("name", ""), field="name")
        check_name(" ".join(attrs.get("aliases", [])), field="aliases")
        return attrs


class SwitchesInput(fields.SubjectQuery):
    agent = fields.Text(default="", help_text="Omit it to switch for all agents.")
    may_learn = fields.Flag(required=False, help_text="Learn new things.")
    may_use = fields.Flag(required=False, help_text="Use what you know.")
    may_search = fields.Flag(required=False, help_text="Search past conversations. All agents.")


class LinkInput(fields.SubjectQuery):
    return_url = fields.Text(
        limits.REFERENCE_CHARS, required=False, help_text="Default: the tenant's own."
    )
    language = fields.Text(
        default="",
        help_text="Such as `de` or `de-AT`. It is used if the page has it, unless they chose one.",
    )
    recall = fields.Id(required=False, help_text="Open the memories that this recall gave.")
    embed = fields.Flag(default=False, help_text="For a frame, on one of the tenant's own sites.")

    def validate_return_url(self, value: str) -> str:
        return setup.check_return_url(value)


class SwitchesSerializer(s.Serializer[Any]):
    may_learn = s.BooleanField()
    may_use = s.BooleanField()


class AgentSwitchesSerializer(SwitchesSerializer):
    agent = s.CharField(source="agent.name")


class SubjectSerializer(SwitchesSerializer):
    subject = s.CharField(source="external_id")
    subject_id = s.UUIDField(source="id", help_text="The internal id, which webhooks name.")
    may_search = s.BooleanField()
    name = TextOrNull()
    language = TextOrNull(help_text="The one that they chose, or last saw their page in.")
    emails = s.ListField(child=s.EmailField())
    aliases = s.ListField(child=s.CharField())
    third_party = s.BooleanField()
    topics = s.ListField(child=s.CharField(), help_text="The sensitive topics opted in to.")
    agents = AgentSwitchesSerializer(many=True, source="switches")
    created_at = s.DateTimeField()


class LinkSerializer(s.Serializer[Any]):
    url = s.URLField()
    expires_at = s.DateTimeField()


CHANGED = {
    200: SubjectSerializer,
    204: OpenApiResponse(description="Done, by a key without `read`."),
}


def _shown_after_change(actor: Actor, subject: Subject) -> Response:
    # Writing must not be a way to read.
    if not actor.can(Permission.READ):
        return Response(status=204)
    return Response(SubjectSerializer(subject).data)


class SubjectsQuery(paging.PageQuery):
    q = fields.Text(default="", help_text="Any part of an id, a name, an alias or an email.")


class Subjects(View):
    @operation("list_subjects", SubjectsQuery, paging.page_of(SubjectSerializer))
    def get(self, request: Request) -> Response:
        """List subjects. Needs `read` and `link`. In order of their ids."""
        self.actor.require(Permission.LINK)
        query = self.query(SubjectsQuery)
        found = subjects.visible_subjects(self.actor) & subjects.matching(query["q"])
        found = found.prefetch_related("switches__agent")
        return paging.paginate(
            self, found, query, SubjectSerializer, subjects.record_read, order="external_id"
        )


class OneSubject(View):
    @operation("get_subject", None, SubjectSerializer)
    def get(self, request: Request, subject: str) -> Response:
        """Read a subject. Needs `read`."""
        return self.show(SubjectSerializer, subjects.get_subject(self.actor, subject))

    @operation("save_subject", SubjectInput, CHANGED)
    def patch(self, request: Request, subject: str) -> Response:
        """Set a subject's name, emails and aliases.

        Needs `write`. A new subject is made; fields that are left out stay as they are.
        """
        saved = subjects.save_subject(self.actor, subject, **SubjectInput.read(request.data))
        return _shown_after_change(self.actor, saved)


class Switches(View):
    person_methods = ("POST",)

    @operation("set_switches", SwitchesInput, CHANGED, tag="subjects")
    def post(self, request: Request) -> Response:
        """Switch learning or use on or off.

        Needs `link`, because these are the person's choices.
        """
        asked = SwitchesInput.read(request.data)
        changed = [
            subjects.set_switch(
                self.actor, asked["subject"], switch, on=asked[switch], agent_name=asked["agent"]
            )
            for switch in subjects.SWITCHES
            if switch in asked
        ]
        if not changed:
            raise Invalid("Give may_learn, may_use or may_search.", field="body")
        return _shown_after_change(self.actor, changed[-1])


class ConsoleLinks(View):
    @operation("create_console_link", LinkInput, {201: LinkSerializer}, tag="subjects")
    def post(self, request: Request) -> Response:
        """Make a link to a person's page.

        Needs `link`. It works once, for 15 minutes. Never let a model reach such a key.
        """
        asked = LinkInput.read(request.data)
        recall = asked.pop("recall", None)
        link, path = links.create_console_link(self.actor, **asked, recall=recall)
        if recall and not log.all_shown().filter(id=recall, subject=link.subject).exists():
            raise Invalid("There is no such recall for this subject.", field="recall")
        made = {"url": absolute(request, path), "expires_at": link.expires_at}
        return self.show(LinkSerializer, made, status=201)

    @operation("end_console_links", fields.SubjectQuery, {204: None}, tag="subjects")
    def delete(self, request: Request) -> Response:
        """Sign a person out of their page, and void their unused links. Needs `link`."""
        links.end_console_links(self.actor, self.query(fields.SubjectQuery)["subject"])
        return Response(status=204)
