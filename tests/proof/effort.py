"""Which examples the generated tests make, and how many. docs/architecture.md has the variables."""

import os

from hypothesis import HealthCheck, Phase, seed, settings

EFFORT = int(os.environ.get("PROOF_EFFORT", "1"))
SEED = os.environ.get("PROOF_SEED", "1")


def seeded(name):
    return seed(f"{SEED}/{name}")


def trying(examples, **more):
    return settings(
        max_examples=examples,
        # A replay takes seconds, so shrinking a failure would take many minutes.
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        **more,
    )
