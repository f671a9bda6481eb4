from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.integrations.tools import toolbox
from memoryconsole.integrations.tools.calls import Call
from memoryconsole.lib.errors import NotFound

NAME = OpenApiParameter("name", location=OpenApiParameter.PATH, enum=list(toolbox.TOOLS))


class CallInput(fields.Input):
    subject = fields.subject_field()
    scope = fields.Text(required=False, help_text="Where it writes. With no subject, it proposes.")
    scopes = fields.Items(child=fields.Text(), required=False, help_text="Searched as well.")
    thread = fields.Text(required=False, help_text="The conversation that the call comes from.")
    untrusted = fields.Flag(default=False, help_text="The model has read untrusted content.")
    arguments = s.JSONField(help_text="As the model gave them.")


class AnswerSerializer(s.Serializer[Any]):
    content = s.CharField(help_text="Give this to the model.")
    is_error = s.BooleanField(help_text="True for a write that was held or refused, too.")
    data = s.JSONField(allow_null=True)  # type: ignore[assignment]


class ToolSerializer(s.Serializer[Any]):
    name = s.CharField()
    description = s.CharField()
    input_schema = s.JSONField()


class ToolsSerializer(s.Serializer[Any]):
    instructions = s.CharField(help_text="For the system prompt.")
    tools = ToolSerializer(many=True)


class Tools(View):
    @operation("list_tools", None, ToolsSerializer)
    def get(self, request: Request) -> Response:
        """Describe the tools. For any model that can call functions."""
        tools = [
            {"name": name, "description": tool.description, "input_schema": tool.schema}
            for name, tool in toolbox.DESCRIBED.items()
        ]
        return Response({"instructions": toolbox.INSTRUCTIONS, "tools": tools})


class OneTool(View):
    @operation("call_tool", CallInput, AnswerSerializer, NAME, idempotent=True)
    def post(self, request: Request, name: str) -> Response:
        """Pass on a model's call.

        `memory` is Anthropic's memory tool. A model's mistake is a 200 with `is_error`.
        """
        if name not in toolbox.TOOLS:
            raise NotFound(f"The tools are {', '.join(toolbox.TOOLS)}.")
        asked = CallInput.read(request.data)
        actor = self.actor.as_model(untrusted=asked.pop("untrusted"))
        arguments = asked.pop("arguments")
        call = Call(actor=actor, once=self.once, **asked)
        return Response(asdict(toolbox.use(toolbox.TOOLS[name], call, arguments)))
