import uuid
from datetime import date
from functools import cached_property
from typing import Any

from django.conf import settings as operator
from django.core.validators import validate_email
from rest_framework import serializers as s
from rest_framework.request import Request as HttpRequest
from rest_framework.response import Response

from memoryconsole.api import fields, paging
from memoryconsole.api.base import View, absolute
from memoryconsole.api.schema import operation
from memoryconsole.api.views.subjects import LONGEST_EMAIL
from memoryconsole.lib import limits
from memoryconsole.privacy import addresses, clock, exports, requests
from memoryconsole.privacy.models import PrivacySettings, Regime, Request
from memoryconsole.tenants import scopes


class RequestInput(fields.Input):
    right = fields.Choice(Request.Right.values)
    subject = fields.subject_field(default="")
    name = fields.Text(default="", help_text="For someone whom an officer must look up.")
    email = fields.Text(
        LONGEST_EMAIL, default="", validators=[validate_email], help_text="Where notices go."
    )
    details = fields.Text(limits.CONTENT_CHARS, default="", help_text="What they wrote.")
    received_on = s.DateField(required=False, help_text="The day it reached you. Default: today.")
    regime = fields.Choice(Regime.values, default="", help_text="Default: the tenant's.")
    language = fields.Choice(
        list(dict(operator.LANGUAGES)), default="", help_text="For emails and the copy's report."
    )
    identity_confirmed = fields.Flag(
        default=False, help_text="You know that it is the subject who asks."
    )


class RequestSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    reference = s.CharField(help_text="What the person and the officer call it.")
    right = s.ChoiceField(Request.Right.values)
    state = s.ChoiceField(Request.State.values)
    regime = s.ChoiceField(Regime.values)
    received_on = s.DateField()
    due_on = s.SerializerMethodField()
    status_url = s.SerializerMethodField(help_text="For the person. It needs no sign-in.")

    @cached_property
    def settings(self) -> PrivacySettings:
        return PrivacySettings.current()

    def get_due_on(self, found: Request) -> date:
        return clock.read(found, self.settings).due_on

    def get_status_url(self, found: Request) -> str:
        return absolute(self.context["request"], addresses.path(found))


class Requests(View):
    @operation("take_in_request", RequestInput, {201: RequestSerializer}, idempotent=True)
    def post(self, request: HttpRequest) -> Response:
        """Pass a person's request to the privacy desk.

        Needs `privacy`. It starts the legal clock, and waits for an officer.
        """
        self.actor.require_privacy()

        def take_in() -> str:
            asked = RequestInput.read(request.data)
            named = scopes.subject_for(self.actor, asked.pop("subject"))
            taken = requests.take_in(
                self.actor,
                subject=exports.subject_named(self.actor, named) if named else None,
                identity=Request.Identity.HOST if asked.pop("identity_confirmed") and named else "",
                **asked,
            )
            return str(taken.id)

        taken = Request.objects.get(id=self.once(take_in))
        return self.show(RequestSerializer, taken, status=201)

    @operation("list_requests", paging.PageQuery, paging.page_of(RequestSerializer))
    def get(self, request: HttpRequest) -> Response:
        """List requests. Needs `privacy`. Newest first."""
        found, query = requests.visible_to(self.actor), self.query(paging.PageQuery)
        return paging.paginate(self, found, query, RequestSerializer)


class OneRequest(View):
    @operation("get_request", None, RequestSerializer)
    def get(self, request: HttpRequest, id: uuid.UUID) -> Response:
        """Follow a request. Needs `privacy`."""
        return self.show(RequestSerializer, requests.get_request(self.actor, id))
