import pytest

from memoryconsole.demo import sample
from memoryconsole.evaluation.models import Case
from memoryconsole.gate.vocabulary import Outcome, Reason
from memoryconsole.memories.models import Memory, Status
from memoryconsole.memories.write import admit
from memoryconsole.privacy.models import Request
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope


def surprises(caplog):
    return [each.getMessage() for each in caplog.records if each.name.endswith("demo.writers")]


def test_every_sample_gets_its_intended_outcome(tenant, caplog):
    with tenant_scope(tenant.id):
        sample.fill(Actor(tenant))
        states = dict(Memory.objects.values_list("revision__content", "state"))
        assert Case.objects.count() == 4
    assert surprises(caplog) == []
    assert states["Lives in Dublin"] == Status.SUPERSEDED
    assert states["Will need long-haul flights to reach Europe"] == Status.ACTIVE


@pytest.mark.parametrize("outcome", [Outcome.REJECTED, Outcome.QUARANTINED])
def test_the_demo_starts_whatever_the_gate_decides(tenant, caplog, monkeypatch, outcome):
    real = admit.admit

    def stricter(*args, **kwargs):
        draft = real(*args, **kwargs)
        draft.outcome, draft.grounds = outcome, [Reason.CHANGES_BEHAVIOUR]
        return draft

    monkeypatch.setattr(admit, "admit", stricter)
    with tenant_scope(tenant.id):
        sample.fill(Actor(tenant))
        assert Request.objects.count() == 3
    assert len(surprises(caplog)) > 20
