"""Breaks the product on purpose, to show that the state machine notices.

Its name keeps it out of the quick tests: run `scripts/test tests/proof/sabotage.py`.
"""

import pytest

from memoryconsole.memories import lineage, transitions
from memoryconsole.memories.delete import forget, retract
from tests.proof import test_state_machine as machine


def nothing(*arguments, **options):
    pass


HARMS = {
    "a newer value replaces nothing": (transitions, "_supersede", nothing),
    "a summary outlives a correction": (transitions, "_retire_derived", nothing),
    "a summary outlives a pause": (lineage, "rebind", nothing),
    "a summary does not come back": (transitions, "_reinstate_derived", nothing),
    "a retraction stops at its source": (retract, "with_derived", set),
    "a deletion only hides": (forget.erasers, "erase_memories", transitions.hide),
}


@pytest.mark.parametrize("harm", HARMS)
def test_the_state_machine_notices(harm, tenant, monkeypatch):
    monkeypatch.setattr(*HARMS[harm])
    with pytest.raises(AssertionError) as caught:
        machine.test_any_sequence_of_changes_matches_the_model(tenant)
    assert caught.traceback[-1].name in ("compare", "recall", "teardown")
