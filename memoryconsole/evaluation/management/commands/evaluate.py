from argparse import ArgumentTypeError
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.core.management import CommandError, CommandParser

from memoryconsole.evaluation import runs
from memoryconsole.evaluation.models import Result, Run
from memoryconsole.search import embedder
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.management.base import TenantCommand

THRESHOLDS = {
    "min_hit_rate": "Hit rate",
    "max_wrong_rate": "Wrong-memory rate",
    "min_answer_rate": "Right answers with memory",
    "min_fact_rate": "Facts kept by summaries",
}


def share(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError("give a share from 0 to 1, such as 0.9")


class Command(TenantCommand):
    help = "Run a tenant's evaluation cases. Exits with 1 if a threshold is not met."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        for option, label in THRESHOLDS.items():
            flag, text = f"--{option.replace('_', '-')}", f"{label.lower()}, from 0 to 1"
            parser.add_argument(flag, type=share, metavar="SHARE", help=text)
        parser.add_argument("--no-model", action="store_true", help="check only what comes back")

    def act(self, actor: Actor, options: dict[str, Any]) -> str:
        self.run = runs.begin(actor, ask_model=not options["no_model"])
        return ""

    def handle(self, *args: Any, **options: Any) -> str:
        with suppress(embedder.Unavailable):  # the report says so
            embedder.fetch()
        embedder.warm_up()
        super().handle(*args, **options)
        run, more = self.run, True
        while more:
            with tenant_scope(run.tenant_id):
                more = runs.step(run.id)
        with tenant_scope(run.tenant_id):
            run.refresh_from_db()
            self.stdout.write("\n".join(_report(run)))
        if unmet := list(_unmet(run, options)):
            raise CommandError(" ".join(unmet))
        return ""


def _report(run: Run) -> Iterator[str]:
    """Yield the report's lines: only ids and numbers, since it ends up in a build's logs."""
    yield f"Cases: {run.cases}, of which {run.failed} failed and {run.skipped} were skipped."
    for label, part, whole in [
        (THRESHOLDS["min_hit_rate"], run.hits, run.wanted),
        (THRESHOLDS["max_wrong_rate"], run.wrong, run.unwanted),
        (THRESHOLDS["min_answer_rate"], run.right_with, run.answers),
        ("Right answers without memory", run.right_without, run.answers),
        (THRESHOLDS["min_fact_rate"], run.facts_kept, run.facts),
    ]:
        if whole:
            yield f"{label}: {part / whole:.3f} ({part} of {whole})"
    if run.keywords_only:
        yield "The embedder was down or being changed, so recall fell back on keywords."
    for result in runs.results(run):
        if result.state == Result.State.FAILED:
            yield f"Failed: /staff/evaluation/cases/{result.case_id}"
        if result.failure:
            yield f"{result.get_failure_display()}: /staff/evaluation/cases/{result.case_id}"


def _unmet(run: Run, options: dict[str, Any]) -> Iterator[str]:
    for option, label in THRESHOLDS.items():
        (side, name), bound = option.split("_", 1), options[option]
        if bound is None:
            continue
        if (rate := getattr(run, name)) is None:
            yield f"{label}: no case measured it."
        elif run.model_failures and name in ("answer_rate", "fact_rate"):
            yield f"{label}: the model failed on some cases."
        elif rate < bound if side == "min" else rate > bound:
            yield f"{label}: {rate:.3f} is {'below' if side == 'min' else 'above'} {bound}."
