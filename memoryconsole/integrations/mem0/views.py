"""The routes of Mem0's hosted service, as its own client calls them. See docs/connect/mem0.md."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import base, outcomes, problems
from memoryconsole.api.fields import Input
from memoryconsole.gate.vocabulary import Outcome, Reason
from memoryconsole.integrations.mem0 import adding, changing, inputs, reading
from memoryconsole.integrations.mem0.filters import Filter
from memoryconsole.integrations.mem0.reading import Shown
from memoryconsole.lib.errors import Invalid, NotFound, one
from memoryconsole.memories import guard, labels, visibility

UNSUPPORTED = (
    "Memory Console does not support this call. Of Mem0's, it has add, search, get, get_all, "
    "update, history, delete, delete_all, users and delete_users."
)
NOT_UPDATED = {
    Outcome.PROPOSED: "The change waits for a decision, and the memory is as it was.",
    Outcome.QUARANTINED: "The change waits for a decision, and the memory is as it was.",
    Outcome.REJECTED: "The change was refused, and the memory is as it was.",
}
DISPUTED = "The memory is more trusted, so it is as it was. The new text is stored beside it."


def unsupported(request: HttpRequest | Request) -> HttpResponseBase:
    return _plain_json(problems.response(400, "unsupported", UNSUPPORTED))


def _plain_json(response: HttpResponseBase) -> HttpResponseBase:
    """Label a problem as plain JSON, or the client does not read its `detail`."""
    if response.get("Content-Type") == problems.MEDIA_TYPE:
        response["Content-Type"] = "application/json"
    return response


class View(base.View):
    by_model = True
    schema = None

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return _plain_json(super().dispatch(request, *args, **kwargs))

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, MethodNotAllowed):
            return unsupported(self.request)
        return super().handle_exception(exc)

    def query(self, shape: type[Input]) -> dict[str, Any]:
        for name, value in self.request.query_params.items():
            if not value:  # taken for no filter, it would widen a delete
                raise Invalid("This may not be blank.", field=name[:100])
        return super().query(shape)

    def page(
        self,
        shape: type[inputs.Page],
        rows: QuerySet[Any] | list[Shown],
        render: Callable[[Sequence[Any]], list[Shown]],
    ) -> dict[str, Any]:
        asked = self.query(shape)
        count = len(rows) if isinstance(rows, list) else rows.count()
        number, size = asked["page"], asked["page_size"]

        def link(to: int) -> str:
            return base.absolute(self.request, f"{self.request.path}?page={to}&page_size={size}")

        return {
            "count": count,
            "next": link(number + 1) if number * size < count else None,
            "previous": link(number - 1) if number > 1 else None,
            "results": render(list(rows[(number - 1) * size : number * size])),
        }

    def delete_all(self, ids: dict[str, Any]) -> HttpResponseBase:
        count, kept = changing.delete_all(self.actor, ids.get("user_id", ""), labels.among(ids))
        if guard.must_ask(self.actor):
            return problems.response(409, Reason.DELETION_ASKED, guard.ASKED)
        message = f"Memories deleted: {count}."
        if not kept:
            return Response({"message": message, "event_id": uuid.uuid4(), "deleted": count})
        # Returned and not raised, so that the rest stays deleted.
        message += (
            f" NOT deleted: {kept}, which the person wrote or paused, a reviewer approved, or a "
            "system of record keeps. The person can delete those, and so can an erasure."
        )
        return problems.response(409, "protected", message, deleted=count, kept=kept)


def _id(text: str) -> uuid.UUID:
    try:
        return uuid.UUID(text)
    except ValueError:
        raise NotFound from None


def _only(asked: dict[str, Any], memories: list[Shown]) -> list[Shown]:
    if not asked.get("fields"):
        return memories
    return [{name: each.get(name) for name in ["id", *asked["fields"]]} for each in memories]


class Ping(View):
    def get(self, request: Request) -> Response:
        """Name the tenant. Give no email, since the client would send it in its telemetry."""
        slug = self.actor.tenant.slug
        return Response({"status": "ok", "org_id": slug, "project_id": slug, "user_email": None})


class Add(View):
    def post(self, request: Request) -> HttpResponseBase:
        asked = inputs.Add.read(request.data)
        body = adding.answer(self.actor, adding.add(self.actor, asked))
        # A conversation goes on, whatever was not learned from it. A text was asked for by name.
        if body["status"] == "FAILED" and not asked["infer"]:
            return problems.response(422, "rejected", body["message"], refused=body["refused"])
        return Response(body, status=202 if body["status"] == "HELD" else 200)


class Search(View):
    def post(self, request: Request) -> Response:
        asked = inputs.Search.read(request.data)
        return Response({"results": _only(asked, reading.search(self.actor, asked))})


class GetAll(View):
    def post(self, request: Request) -> Response:
        asked = inputs.Read.read(request.data)
        wanted = Filter(asked)

        def render(memories: Sequence[Any]) -> list[Shown]:
            return _only(asked, reading.record_and_show(self.actor, memories, wanted))

        return Response(self.page(inputs.Page, reading.matching(self.actor, wanted), render))


class DeleteAll(View):
    def delete(self, request: Request) -> HttpResponseBase:
        return self.delete_all(self.query(inputs.DeleteAll))


class OneMemory(View):
    def get(self, request: Request, id: str) -> Response:
        return Response(reading.record_and_show(self.actor, [reading.get(self.actor, _id(id))])[0])

    def put(self, request: Request, id: str) -> HttpResponseBase:
        written = changing.update(self.actor, _id(id), inputs.Update.read(request.data))
        kept = outcomes.keep(written)
        told: dict[str, Any] = {"outcome": kept["outcome"], "reasons": kept["reasons"]}
        if written.outcome not in NOT_UPDATED and written.memory_id == _id(id):
            memory = one(visibility.within_reach(self.actor), id=_id(id))
            [shown] = reading.record_and_show(self.actor, [memory])
            return Response(shown | {"text": shown["memory"]} | told)
        # Returned and not raised, so that what waits is kept.
        causes = (
            each["detail"] for each in kept["reasons"] if each["code"] != Reason.TRUSTED_SOURCE
        )
        detail = " ".join([NOT_UPDATED.get(written.outcome, DISPUTED), *causes])
        return problems.response(409, "not_updated", detail, **told)

    def delete(self, request: Request, id: str) -> HttpResponseBase:
        linked = self.query(inputs.Delete)["delete_linked"]
        count = changing.delete(self.actor, _id(id), linked=linked)
        if guard.must_ask(self.actor):
            return problems.response(409, Reason.DELETION_ASKED, guard.ASKED)
        return Response(
            {"message": "Memory deleted.", "deleted": count, "cascade_count": count - 1}
        )


class History(View):
    def get(self, request: Request, id: str) -> Response:
        return Response(reading.history(self.actor, _id(id)))


class Entities(View):
    def get(self, request: Request) -> Response:
        render = partial(reading.record_listing, self.actor)
        return Response(self.page(inputs.UsersPage, reading.entities(self.actor), render))


class OneEntity(View):
    def delete(self, request: Request, type: str, name: str) -> HttpResponseBase:
        return self.delete_all(inputs.Entities.read({f"{type}_id": name}))
