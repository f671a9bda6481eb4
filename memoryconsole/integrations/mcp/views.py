from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from rest_framework.exceptions import AuthenticationFailed, ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, problems
from memoryconsole.api.base import KeyAuthentication, View, bearer_token
from memoryconsole.integrations.mcp import methods, oauth, wire
from memoryconsole.integrations.tools.calls import Call
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.oauth import connections
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor


class HostHeaders(fields.Input):
    subject = fields.Text(default="")
    scope = fields.Text(default="")
    scopes = fields.Text(limits.REFERENCE_CHARS, default="")
    thread = fields.Text(default="")
    untrusted = fields.Choice(["true", "false"], default="false")


class KeyOrAccessToken(KeyAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        _user, actor = super().authenticate(request)
        token, resource = bearer_token(request), oauth.resource(request)
        if actor.key and connections.accepts(actor.key, token, resource):
            return None, actor
        raise AuthenticationFailed("This access token has expired, or is for another address.")


class Endpoint(View):
    schema = None
    authentication_classes = [KeyOrAccessToken]
    by_model = takes_personal_keys = True

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        own = (None, f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS)
        if request.headers.get("Origin") not in own:
            return problems.response(403, "forbidden", "Pages of other origins may not call this.")
        response = super().dispatch(request, *args, **kwargs)
        if response.status_code == 401:
            response["WWW-Authenticate"] = oauth.challenge(request)
        return response

    def post(self, request: Request) -> HttpResponseBase:
        call = self._call()
        try:
            body: Any = request.data
        except ParseError as error:
            return _send(*_failed(None, wire.Fault(wire.PARSE_ERROR, str(error.detail))))
        # One version of the protocol let a client send several messages at once.
        if isinstance(body, list) and 0 < len(body) <= limits.LIST_ITEMS:
            answers = [_answer(call, each, request.headers)[0] for each in body]
            return _send(list(filter(None, answers)), 200)
        return _send(*_answer(call, body, request.headers))

    def _call(self) -> Call:
        given = {}
        for name in fields.shared(HostHeaders).fields.keys():  # noqa: SIM118
            header = f"Memory-{name.title()}"
            try:
                if (value := self.request.headers.get(header)) is not None:
                    given[name] = wire.header_text(value)
            except ValueError:
                raise Invalid("This must be UTF-8 text.", field=header) from None
        fixed = HostHeaders.read(given)
        return Call(
            actor=self.actor.as_model(untrusted=fixed["untrusted"] == "true"),
            subject=scopes.subject_for(self.actor, fixed["subject"]),
            scope=fixed["scope"],
            scopes=[each.strip() for each in fixed["scopes"].split(",") if each.strip()],
            thread=fixed["thread"],
        )


def _answer(call: Call, body: Any, headers: Mapping[str, str]) -> tuple[wire.Json | None, int]:
    try:
        if (message := wire.read(body, headers)) is None:
            return None, 202
        return {"jsonrpc": "2.0", "id": body["id"], "result": methods.answer(call, message)}, 200
    except wire.Fault as fault:
        return _failed(wire.id_of(body), fault)


def _failed(id: str | int | None, fault: wire.Fault) -> tuple[wire.Json, int]:
    return {"jsonrpc": "2.0", "id": id, "error": fault.error}, fault.status


def _send(body: Any, status: int) -> HttpResponseBase:
    return JsonResponse(body, status=status, safe=False) if body else Response(status=202)
