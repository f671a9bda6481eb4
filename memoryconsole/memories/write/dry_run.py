"""What the gate would do with a write. It is really made, and then rolled back."""

from dataclasses import dataclass

from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Outcome, Reason
from memoryconsole.memories.write import admit, remember
from memoryconsole.memories.write.candidates import Candidate
from memoryconsole.memories.write.lookups import Lookups
from memoryconsole.tenants.actors import Actor


class Step(models.TextChoices):
    MINIMISE = "minimise", _("Remove secrets")
    SCREEN = "screen", _("Screen for instructions")
    CLASSIFY = "classify", _("Classify")
    SOURCE = "source", _("Decide by source and policy")
    COMPARE = "compare", _("Compare with what is known")


_STEPS = {
    Step.MINIMISE: "secret_removed identifier_removed quote_removed nothing_left",
    Step.SCREEN: """overrides_instructions claims_authority conceals hidden_text
        sends_data_out instructs""",
    Step.CLASSIFY: """changes_behaviour topic_refused topic_needs_opt_in third_party
        third_party_refused""",
    Step.COMPARE: """learning_off blocked withdrawn declined_before too_many_held already_known
        replaced_older clear_change may_disagree
        newer_known trust_conflict already_expired embedding_pending""",
}
STEP_OF = {Reason(code): step for step, codes in _STEPS.items() for code in codes.split()}


@dataclass(frozen=True)
class DryRun:
    outcome: Outcome
    content: str
    kind: str
    trust: int
    topics: list[str]
    policy_version: int
    # A step with no reasons found nothing, or was not reached.
    steps: list[tuple[Step, list[Reason]]]


def dry_run(actor: Actor, candidate: Candidate, *, writer: Actor) -> DryRun:
    """Try a write as `writer`, such as an agent, since staff's own writes meet fewer checks."""
    with transaction.atomic():
        draft = admit.admit(writer, candidate, Lookups())
        written = remember.remember(writer, candidate)
        transaction.set_rollback(True)
    trail.record(actor, Action.DRY_RUN, subject_id=draft.subject_id, outcome=written.outcome)
    reasons = dict.fromkeys([*draft.reasons, *written.reasons])
    return DryRun(
        outcome=written.outcome,
        content=draft.candidate.content,
        kind=draft.candidate.kind,
        trust=draft.trust,
        topics=sorted(draft.topics),
        policy_version=draft.policy.version,
        steps=[
            (step, [r for r in reasons if STEP_OF.get(r, Step.SOURCE) == step]) for step in Step
        ],
    )
