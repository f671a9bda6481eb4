"""The gate's dry run, a procedure's evidence, and reported actions."""

import uuid
from typing import Any

from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from memoryconsole.api import fields, outcomes
from memoryconsole.api.base import View
from memoryconsole.api.schema import operation
from memoryconsole.api.serializers.memories import ReasonSerializer, TrustField
from memoryconsole.api.serializers.writes import MemoryInput
from memoryconsole.gate.topics import OWN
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
    topics = s.ListField(child=s.ChoiceField([*Topic.values, OWN]))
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
    @operation("dry_run", MemoryInput, DryRunSerializer)
    def post(self, request: Request) -> Response:
        """Try a write without storing it. Needs `write`. Shows each step's decision."""
        candidate = Candidate(**MemoryInput.read(request.data))
        found = dry_run.dry_run(self.actor, candidate, writer=self.actor)
        steps = [
            {"step": step, "reasons": outcomes.explain(reasons)} for step, reasons in found.steps
        ]
        return self.show(DryRunSerializer, vars(found) | {"steps": steps})


class Policy(View):
    @operation("get_policy", None, PolicySerializer)
    def get(self, request: Request) -> Response:
        """Read the policy's guidance. Any live key may ask."""
        return self.show(PolicySerializer, policies.current())


class Evidence(View):
    @operation("post_evidence", EvidenceInput, {201: EvidenceSerializer})
    def post(self, request: Request, id: uuid.UUID, version: int) -> Response:
        """Post test results for a procedure's version.

        Needs `write`, and another agent than the proposer. The latest run counts.
        """
        asked = EvidenceInput.read(request.data)
        posted = procedures.post_evidence(self.actor, id, version, **asked)
        return self.show(EvidenceSerializer, posted, status=201)


class Systems(View):
    @operation(
        "set_system_version",
        SystemInput,
        ExpiredSerializer,
    )
    def post(self, request: Request) -> Response:
        """Report a system's version.

        Needs `write` and the scope `environment:NAME`. Procedures for other versions expire.
        """
        asked = SystemInput.read(request.data)
        return Response({"expired": procedures.set_system_version(self.actor, **asked)})


class Actions(View):
    @operation("report_action", ActionInput, {201: ActionSerializer}, idempotent=True)
    def post(self, request: Request) -> Response:
        """Report what an agent did with a recall.

        Needs `read`, and the key that made the recall.
        """
        asked = ActionInput.read(request.data)
        reported = self.once(lambda: ActionSerializer(actions.report(self.actor, **asked)).data)
        return Response(reported, status=201)
