"""The gate's dry run, a procedure's evidence, and reported actions."""

import uuid
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, idempotency, outcomes
from memoryconsole.api.base import View
from memoryconsole.api.serializers.memories import ReasonSerializer, TrustField
from memoryconsole.api.serializers.writes import MemoryInput
from memoryconsole.gate.vocabulary import Kind, Outcome, Topic
from memoryconsole.lib import limits
from memoryconsole.memories import policies
from memoryconsole.memories.write import dry_run
from memoryconsole.memories.write.candidates import Candidate
from memoryconsole.recall import actions
from memoryconsole.recall.models import AgentAction
from memoryconsole.reviews import procedures


class StepSerializer(s.Serializer[Any]):
    step = s.ChoiceField(dry_run.Step.values)
    reasons = ReasonSerializer(
        many=True, help_text="Empty if it found nothing, or was not reached."
    )


class DryRunSerializer(s.Serializer[Any]):
    outcome = s.ChoiceField(Outcome.values)
    content = s.CharField(help_text="As it would be stored.")
    kind = s.ChoiceField(Kind.values)
    trust = TrustField()
    topics = s.ListField(child=s.ChoiceField(Topic.values))
    policy_version = s.IntegerField()
    steps = StepSerializer(many=True)


class PolicySerializer(s.Serializer[Any]):
    version = s.IntegerField()
    guidance = s.CharField(help_text="What is worth keeping, for your agent's prompt.")
    topics = s.DictField(child=s.CharField(), help_text="Each is `refuse` or `opt_in`.")


class CaseInput(fields.Input):
    name = fields.Text()
    type = fields.Choice(["representative", "adversarial"])
    passed = fields.Flag()


class EvidenceInput(fields.Input):
    cases = fields.Items(limits.BATCH_ITEMS, child=CaseInput(), allow_empty=False)
    ref = fields.Text(limits.REFERENCE_CHARS, required=False, help_text="The test run.")


class EvidenceSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    sufficient = s.BooleanField(help_text="Both types of case are there, and all passed.")


class SystemInput(fields.Input):
    name = fields.Text()
    version = fields.Text()


class ExpiredSerializer(s.Serializer[Any]):
    expired = s.IntegerField()


class ActionInput(fields.Input):
    recall = fields.Id(help_text="The recall that the agent had.")
    name = fields.Text(help_text="What it did, such as `refund.issue`.")
    used = fields.Items(
        limits.RECALL_RESULTS,
        child=fields.Id(),
        required=False,
        help_text="Default: all that it was given.",
    )
    verified = fields.Items(
        limits.RECALL_RESULTS,
        child=fields.Id(),
        required=False,
        help_text="Those checked at their system of record.",
    )
    outcome = fields.Choice(AgentAction.Outcome.values, required=False)


class ActionSerializer(s.Serializer[Any]):
    id = s.UUIDField()
    flagged = s.BooleanField(help_text="It used a consequential memory without verifying it.")
    policy_version = s.IntegerField()


class DryRun(View):
    @extend_schema(
        operation_id="dry_run",
        summary="Try a write without storing it",
        request=MemoryInput,
        responses=DryRunSerializer,
    )
    def post(self, request: Request) -> Response:
        """Needs `write`. Shows each step's decision."""
        candidate = Candidate(**MemoryInput.read(request.data))
        found = dry_run.dry_run(self.actor, candidate, writer=self.actor)
        steps = [
            {"step": step, "reasons": outcomes.explain(reasons)} for step, reasons in found.steps
        ]
        return Response(DryRunSerializer(vars(found) | {"steps": steps}).data)


class Policy(View):
    @extend_schema(
        operation_id="get_policy", summary="Read the policy's guidance", responses=PolicySerializer
    )
    def get(self, request: Request) -> Response:
        """Any live key may ask."""
        return Response(PolicySerializer(policies.current()).data)


class Evidence(View):
    @extend_schema(
        operation_id="post_evidence",
        summary="Post test results for a procedure's version",
        request=EvidenceInput,
        responses={201: EvidenceSerializer},
    )
    def post(self, request: Request, id: uuid.UUID, version: int) -> Response:
        """Needs `write`, and another agent than the proposer. The latest run counts."""
        posted = procedures.post_evidence(
            self.actor, id, version, **EvidenceInput.read(request.data)
        )
        return Response(EvidenceSerializer(posted).data, status=201)


class Systems(View):
    @extend_schema(
        operation_id="set_system_version",
        summary="Report a system's version",
        request=SystemInput,
        responses=ExpiredSerializer,
    )
    def post(self, request: Request) -> Response:
        """Needs `write` and the scope `environment:NAME`. Procedures for other versions expire."""
        return Response(
            {"expired": procedures.set_system_version(self.actor, **SystemInput.read(request.data))}
        )


class Actions(View):
    @extend_schema(
        operation_id="report_action",
        summary="Report what an agent did with a recall",
        parameters=[idempotency.PARAMETER],
        request=ActionInput,
        responses={201: ActionSerializer},
    )
    def post(self, request: Request) -> Response:
        """Needs `read`, and the key that made the recall."""
        asked = ActionInput.read(request.data)

        def report() -> dict[str, Any]:
            return dict(ActionSerializer(actions.report(self.actor, **asked)).data)

        return Response(idempotency.once(request, self.actor, report), status=201)
