"""How threads and their items are given and shown."""

from typing import Any

from rest_framework import serializers as s

from memoryconsole.api import fields
from memoryconsole.api.serializers.memories import DeletedSerializer, ReasonSerializer, TextOrNull
from memoryconsole.lib import limits
from memoryconsole.threads import attachments
from memoryconsole.threads.append import NewMessage
from memoryconsole.threads.models import Message, Role

ITEM_FIELDS = {"type", "parts", "providerOptions", "tool_calls", "tool_call_id"}


class Item(fields.Metadata):
    def measured(self, data: dict[str, Any]) -> Any:
        return attachments.split(data)[0]


class MessageInput(fields.Input):
    role = fields.Choice(
        [each for each in Role.values if each != Role.OTHER],
        required=False,
        help_text="A `tool` message makes the thread untrusted.",
    )
    content = fields.Text(limits.MESSAGE_CHARS, required=False, allow_blank=True)
    name = fields.Text(required=False, allow_blank=True, help_text="Who or what spoke.")
    item = Item(
        limits.ITEM_BYTES,
        limits.ITEM_DEPTH,
        required=False,
        help_text="In place of those three: any item, for when it also needs `at` or `metadata`.",
    )
    at = fields.Moment(required=False, keep_offset=True, help_text="Default: now.")
    metadata = fields.Metadata(required=False)
    first_party = fields.Flag(
        required=False, help_text="Your code vouches for this tool result, as policy can by name."
    )

    def to_internal_value(self, data: Any) -> Any:
        bare = isinstance(data, dict) and "item" not in data
        if bare and (ITEM_FIELDS & data.keys() or isinstance(data.get("content"), list)):
            data = {"item": data}
        return super().to_internal_value(data)

    def validate(self, attrs: dict[str, Any]) -> NewMessage:
        if "item" not in attrs:
            for name in {"role", "content"} - attrs.keys():
                raise s.ValidationError({name: ["This field is required."]})
        elif not attrs["item"] or attrs.keys() & {"role", "content", "name"}:
            raise s.ValidationError({"item": ["Give an item, or else a role and its content."]})
        return NewMessage(**attrs)


class AppendedMessageSerializer(s.Serializer[Any]):
    id = s.UUIDField(help_text="For a write's `derived_from`.")
    position = s.IntegerField()


class MessageSerializer(AppendedMessageSerializer):
    turn = s.IntegerField()
    role = s.ChoiceField(Role.values)
    name = TextOrNull()
    content = s.CharField()
    item = fields.Metadata(
        source="body_with_files", help_text="As it was given, ready for a model's API."
    )
    at = s.DateTimeField()
    metadata = fields.Metadata()
    withheld = s.SerializerMethodField(
        help_text="With `Memory-Person`: its sentences that assistants are not given."
    )

    def get_withheld(self, message: Message) -> list[str]:
        return message.withheld_sentences if self.context["request"].auth.person else []


class AppendedSerializer(s.Serializer[Any]):
    messages = AppendedMessageSerializer(many=True)
    reasons = ReasonSerializer(many=True, help_text="What was removed, if anything.")


class PoppedSerializer(DeletedSerializer):
    id = s.UUIDField(allow_null=True, help_text="The message's. Null if the thread was empty.")
    message = MessageSerializer(allow_null=True)


class StateSerializer(s.Serializer[Any]):
    state = fields.Metadata()
    version = s.IntegerField(source="state_version", help_text="Of the state.")


class ThreadSerializer(StateSerializer):
    thread = s.CharField(source="external_id")
    agent = TextOrNull(source="agent.name")
    length = s.IntegerField(help_text="Its last position.")
    turns = s.IntegerField()
    tokens = s.IntegerField()
    incognito = s.BooleanField()
    untrusted = s.BooleanField(help_text="Whether untrusted content has entered it.")
    parent = TextOrNull(source="parent.external_id")  # type: ignore[assignment]
    parent_position = s.IntegerField(allow_null=True)
    closed_at = s.DateTimeField(allow_null=True)
    expires_at = s.DateTimeField(allow_null=True)
    created_at = s.DateTimeField()
