"""A few evaluation cases, run as they were added."""

from contextlib import suppress

from memoryconsole.demo.writers import ago
from memoryconsole.evaluation import runs
from memoryconsole.evaluation.cases import NewCase, save_case
from memoryconsole.evaluation.models import Case, Run
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants.actors import Actor

DOG = "Travels with Juno, a whippet, so hotels must take dogs"
# By how many days ago they were added.
CASES = {
    14: [
        NewCase(
            subject="mira",
            query="Where does she live?",
            should_return=["Lives in Edinburgh"],
            should_not_return=["Lives in Dublin"],
            answer="Edinburgh",
        ),
        NewCase(subject="mira", query="Find a hotel that allows pets", should_return=[DOG]),
    ],
    7: [
        # It fails, because she has paused the memory, and the debugger says so.
        NewCase(
            subject="mira",
            query="How much can the hotel cost?",
            should_return=["Keeps hotels under £140 a night"],
        ),
    ],
    0: [
        NewCase(
            subject="tomas",
            scopes=["team:support"],
            query="When will my rail refund arrive?",
            should_return=["Rail refunds take five working days"],
            should_not_return=["Flies from Madrid"],
        ),
    ],
}


def fill(system: Actor) -> None:
    for days, cases in CASES.items():
        for case in cases:
            with suppress(Invalid):  # it names a sample that the gate refused
                save_case(system, case)
        if not Case.objects.exists():
            continue
        run = runs.begin(system, ask_model=False)
        while runs.step(run.id):
            pass
        Run.objects.filter(id=run.id).update(created_at=ago(days), finished_at=ago(days))
