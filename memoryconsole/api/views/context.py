"""What goes into an agent's prompt besides a plain recall."""

import uuid
from typing import Any

from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields
from memoryconsole.api.base import View
from memoryconsole.api.fields import SubjectQuery
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.threads import AppendedSerializer, MessageInput
from memoryconsole.api.views.threads import ThreadSettings, append_once
from memoryconsole.lib import limits
from memoryconsole.recall import build, profile, recall
from memoryconsole.tenants import scopes
from memoryconsole.tenants.models import Agent
from memoryconsole.text.themes import Theme

APPENDING = ("messages", "incognito", "lifetime", "untrusted")


def _count(least: int, help_text: str) -> fields.Whole:
    return fields.Whole(
        min_value=least, max_value=limits.TOKEN_BUDGET, required=False, help_text=help_text
    )


class ContextInput(ThreadSettings):
    messages = fields.Items(
        limits.BATCH_ITEMS,
        child=MessageInput(),
        required=False,
        help_text="Appended first, and returned as they were sent. In a tool loop, send the whole "
        "turn so far each time: only what is new is stored.",
    )
    token_budget = fields.Whole(min_value=1, max_value=limits.TOKEN_BUDGET, help_text="For it all.")
    keep_turns = _count(1, "Once trimming starts, keep at most so many. Default: all that fit.")
    after_turns = _count(1, "Start trimming past so many turns. Default: `keep_turns`.")
    after_share = fields.Share(required=False, help_text="Or past this share. Default: 0.8.")
    max_result_tokens = _count(1, "Cap each tool result at this. Default: 2,000.")
    keep_result_turns = _count(1, "Once trimming, older results are placeholders. Default: 2.")
    summarise = fields.Flag(required=False, help_text="Summarise what is cut. Default: true.")
    summary_tokens = _count(0, "Default: a fifth of the budget.")
    memory_tokens = _count(0, "Default: a fifth, or all that is unused. 0 recalls nothing.")
    query = fields.Text(limits.QUERY_CHARS, required=False, help_text="Default: their last words.")
    scopes = fields.Items(child=fields.Text(), required=False, source="scope_names")
    search = fields.Items(
        child=fields.Choice(list(recall.POOLS)),
        required=False,
        allow_empty=False,
        help_text="With `messages`, it also searches past conversations. Default: `memories`.",
    )
    purpose = fields.Text(required=False)
    context_role = fields.Choice(
        ["system", "developer", "user", "none"],
        required=False,
        help_text="The role of the message that carries `context`. With `none`, place it yourself.",
    )


class WithBlock(s.Serializer[Any]):
    def get_fields(self) -> dict[str, s.Field[Any, Any, Any, Any]]:
        # Declared here, because a serializer's own `context` has the same name.
        block = s.CharField(source="block", help_text="Ready for a prompt. It may be empty.")
        return super().get_fields() | {"context": block}


class ContextSerializer(WithBlock):
    messages = s.ListField(child=fields.Metadata(), help_text="For the model, in order.")
    tokens = s.DictField(child=s.IntegerField(), help_text="Estimated, by component.")
    total_tokens = s.IntegerField(source="total")
    saved_tokens = s.IntegerField(source="saved", help_text="Against sending the whole thread.")
    trimmed_turns = s.IntegerField()
    capped = s.IntegerField(help_text="Tool results that were cut short.")
    compacted = s.IntegerField(help_text="Tool results that became placeholders.")
    unpaired = s.IntegerField(help_text="Items left out because a call lacks its result.")
    state_omitted = s.BooleanField(help_text="The thread has a state, and it did not fit.")
    recall = s.UUIDField(source="recall_id", allow_null=True, help_text="For reporting an action.")
    appended = AppendedSerializer(
        allow_null=True, default=None, help_text="What an append would answer, if there was one."
    )


class ProfileQuery(SubjectQuery):
    token_budget = s.IntegerField(
        min_value=1, max_value=limits.TOKEN_BUDGET, default=profile.DEFAULT_TOKEN_BUDGET
    )


class LineSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    version = s.IntegerField()
    content = s.CharField()


class TopicSerializer(s.Serializer[Any]):
    topic = s.ChoiceField(Theme.values, help_text="Give it to recall for the rest.")
    count = s.IntegerField()
    memories = LineSerializer(many=True)


class ProfileSerializer(WithBlock):
    id = s.UUIDField(help_text="Of the recall that this counts as.")
    topics = TopicSerializer(many=True)


class ModeSerializer(s.Serializer[Any]):
    name = s.CharField()
    mode = s.ChoiceField(Agent.Mode.values)
    learns = s.BooleanField(help_text="If false, give the model no tool that writes memory.")
    recalls = s.BooleanField(help_text="If false, give it no tool that reads memory.")


class Context(View):
    @operation("build_context", ContextInput, ContextSerializer, idempotent=True)
    def post(self, request: Request, thread: str) -> Response:
        """Store a turn, and build the context for the next model call.

        Needs `read`. With `messages`, `incognito`, `lifetime` or `untrusted` it first appends,
        which needs `write`. It fits the budget, or answers 422 `turn_too_large` and stores nothing.
        """
        asked = ContextInput.read(request.data)
        subject, appended, live = asked.pop("subject"), None, {}
        if turn := {name: asked.pop(name) for name in APPENDING if name in asked}:
            given = turn.setdefault("messages", [])
            # Before the build, since the subject's lock comes before the thread's.
            appended = append_once(self, thread, subject=subject, resumes=True, **turn)
            # From the end, since messages of a deleted conversation are left out of the answer.
            pairs = zip(reversed(appended["messages"]), reversed(given), strict=False)
            live = {uuid.UUID(row["id"]): new.body for row, new in pairs}
        options = build.Options(**asked)
        built = build.build(self.actor, thread, subject=subject, options=options, live=live)
        shown = fields.shared(ContextSerializer).to_representation(built)
        return Response(shown | {"appended": appended})


class Profile(View):
    @operation("get_profile", ProfileQuery, ProfileSerializer, tag="recall")
    def get(self, request: Request) -> Response:
        """Read a short index of what is known. Needs `read`. Up to three lines on each topic."""
        return self.show(ProfileSerializer, profile.profile(self.actor, **self.query(ProfileQuery)))


class Mode(View):
    @operation("get_agent", SubjectQuery, ModeSerializer, tag="tenant")
    def get(self, request: Request) -> Response:
        """See whether memory is on for this agent.

        Any live key may ask. Name the subject, since a pilot covers only some.
        """
        agent = self.actor.agent
        assert agent
        subject = scopes.subject_for(self.actor, self.query(SubjectQuery)["subject"])
        able = {"learns": agent.learns(subject), "recalls": agent.recalls(subject)}
        return Response({"name": agent.name, "mode": agent.mode, **able})
