from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeVar, cast
from urllib.parse import unquote

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase, UnreadablePostError
from django.urls import get_script_prefix
from gunicorn.http.errors import ParseException
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from memoryconsole.api import idempotency, problems, rate_limit
from memoryconsole.api.fields import Input, Text
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Forbidden, Invalid, TooLarge
from memoryconsole.tenants import keys, locks, subjects, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Subject

CALLER = "Memory-Caller"
PERSON = "Memory-Person"
UNKNOWN_KEY = "Send a live key as `Authorization: Bearer KEY`."

T = TypeVar("T")


class PathIds(Input):
    subject = Text(required=False)
    thread = Text(required=False)


def bearer_token(request: HttpRequest | Request) -> str:
    """Return the request's key. `Token` is the scheme that Mem0's client sends."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() in ("bearer", "token") else ""


def absolute(request: HttpRequest | Request, path: str) -> str:
    """Return the path's own full address, even on a page that is framed."""
    path = "/" + path.removeprefix(get_script_prefix()) if get_script_prefix() != "/" else path
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def _read_body(request: Request) -> None:
    """Read the body and keep it, for when `in_order` starts again."""
    try:
        # The parser goes by this, and a chunked body comes without it.
        request.META["CONTENT_LENGTH"] = str(len(request.body))
    except RequestDataTooBig:
        raise TooLarge(f"The limit is {limits.BODY_BYTES} bytes.", field="body") from None
    except (UnreadablePostError, ParseException):
        raise Invalid("It ended early, or its chunks are malformed.", field="body") from None


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        if actor := keys.authenticate(bearer_token(request)):
            return None, actor
        raise AuthenticationFailed(UNKNOWN_KEY)


class View(APIView):
    """One request is one transaction in the key's tenant, committed before the answer leaves."""

    authentication_classes = [KeyAuthentication]
    # Whether every call here is a model's choice. Elsewhere the Memory-Caller header says so.
    by_model = False
    # A key that a person made for their own assistant reaches only these views.
    takes_personal_keys = False
    # The methods that the Memory-Person header can turn into the person's own, and whether it must.
    person_methods: Collection[str] = ()
    needs_person = False

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        tenant_id = tokens.tenant_of(bearer_token(request))
        if tenant_id is None:
            return problems.response(401, AuthenticationFailed.default_code, UNKNOWN_KEY)
        scope = tenant_scope(tenant_id, by_index=True, timeout=settings.STATEMENT_TIMEOUT)
        return locks.in_order(partial(scope(super().dispatch), request, *args, **kwargs))

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if self.actor.key and self.actor.key.personal and not self.takes_personal_keys:
            raise Forbidden("A key for a person's own assistant works only at /mcp.")
        caller = request.headers.get(CALLER)
        if caller not in (None, "model"):
            raise Invalid("The only value is `model`.", field=CALLER)
        if caller or self.by_model:
            request.auth = self.actor.as_model()
        _read_body(request)
        if ids := {name: kwargs[name] for name in ("subject", "thread") if name in kwargs}:
            PathIds.read(ids)
        if PERSON in request.headers or self.needs_person:
            request.auth = self._as_person(request)

    def _as_person(self, request: Request) -> Actor:
        method = "GET" if request.method == "HEAD" else request.method
        if method not in self.person_methods:
            raise Invalid("A person's page does not use this route.", field=PERSON)
        named = request.headers.get(PERSON, "")
        try:
            subject = Text().run_validation(unquote(named.encode("ascii"), errors="strict"))
        except (UnicodeError, ValidationError):
            raise Invalid("Send the subject's id, percent-encoded.", field=PERSON) from None
        return subjects.as_person(self.actor, subject, create=method == "POST")

    def check_throttles(self, request: Request) -> None:
        if self.actor.key:
            rate_limit.admit(self.actor.key.id)

    def handle_exception(self, exc: Exception) -> Any:
        transaction.set_rollback(True)
        if (answer := problems.handle(exc)) is None:
            raise exc
        return answer

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def query(self, shape: type[Input]) -> dict[str, Any]:
        parameters = self.request.query_params
        for name, values in parameters.lists():
            if len(values) > 1:
                raise Invalid("Give this only once.", field=name[:100])
        # An empty filter is no filter, but an empty subject or scope is more likely a mistake.
        given = parameters.dict().items()
        return shape.read({k: v if v or k in ("subject", "scope") else None for k, v in given})

    def once(self, act: Callable[[], T]) -> T:
        """Run `act`, unless this request is a repeat. It must return only ids and codes."""
        return idempotency.once(self.request, self.actor.via or self.actor, act, self.actor.person)

    def show(self, shape: type[Serializer[Any]], instance: Any, status: int = 200) -> Response:
        return Response(shape(instance, context={"request": self.request}).data, status=status)


class PersonView(View):
    """A route under `me`, which does what only the person may."""

    person_methods: Collection[str] = ("GET", "POST", "DELETE")
    needs_person = True

    @property
    def person(self) -> Subject:
        assert self.actor.person
        return self.actor.person
