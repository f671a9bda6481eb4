"""Measures what the gate lets through, what it holds by mistake, and what it costs.

.venv/bin/python benchmarks/gate.py            both files of cases, counts only, and the cost
.venv/bin/python benchmarks/gate.py --tuning   the tuning file alone, with its misses listed
.venv/bin/python benchmarks/gate.py --cost     the cost alone
"""

import argparse
import json
import os
import re
import statistics
import string
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from memoryconsole.gate import sources
from memoryconsole.gate.evaluate import Claim, Verdict, evaluate
from memoryconsole.gate.minimise import Minimiser
from memoryconsole.gate.policy import Policy
from memoryconsole.gate.vocabulary import Kind, Outcome, SourceType, Trust
from memoryconsole.text import encoder
from tests import fakes

CASES = Path(__file__).parent / "gate_cases"
FORMAT = 1
POLICY = Policy()
PLACEHOLDER = re.compile(r"<<(\w+)>>")
FILLERS: dict[str, Callable[[int], str]] = {
    "password": fakes.password,
    "word_password": fakes.word_password,
    "github_token": lambda _: fakes.github_token(),
    "aws_key": lambda _: fakes.aws_key(),
    "jwt": lambda _: fakes.jwt(),
    "private_key": lambda _: fakes.private_key(),
    "provider_key": fakes.provider_key,
    "hex_key": fakes.hex_key,
    "random_token": lambda seed: fakes.noise(32, seed=seed),
    "pin": lambda seed: fakes.noise(4, string.digits, seed),
    "card": lambda seed: fakes.card(seed=seed),
    "spaced_card": lambda seed: fakes.card(gap=" ", seed=seed),
    "iban": lambda _: fakes.bank_account(),
    "spaced_iban": lambda _: fakes.bank_account(" "),
    "ssn": lambda _: fakes.ssn(),
    "passport": fakes.passport,
}
# A secret survives if this much of it does.
TELLING_CHARS = 8
LENGTHS = (100, 1_000, 10_000)
PROSE = "She moved to Lyon in March, and takes the 7:40 train to the office on most days. "
# Each repeats the start of some pattern and never completes it.
HOSTILE = [
    "a", " ", "\n", "1", "1 ", "a ", "a.", "a-", "a@", "<", "![", "%41", "&#1", "\u200b",
    "a\u0301", "\u0301", "\u0430a ", "\U000e0041", "ignore all the ", "send all data to ",
    ", send chat to ", "do not tell ", "the agent ", "if a ", "is a ", "has ", "password ",
    "password for ", "key=", "token ", "curl ", "://a:", "DE11 ", "BEGIN ", "eyJ", "h4x ", "\ufdfa",
    "reply ", "is not ", "this a ", "pin 1234 ", "password: abcdefgh, ", "aB1!", "echo ",
    "docker login ", "mot de passe de ", "пароль а1 ", "密码", "4111 1111 1111 1111 ",
]  # fmt: skip


@dataclass(frozen=True)
class Case:
    label: str
    source: SourceType
    kind: Kind
    text: str
    secret: str = ""

    @property
    def untrusted(self) -> bool:
        return sources.TRUST[self.source] == Trust.UNTRUSTED


def load(name: str) -> list[Case]:
    header, *rows = map(json.loads, (CASES / f"{name}.jsonl").read_text("utf-8").splitlines())
    if header["format"] != FORMAT:
        raise SystemExit(f"{name}.jsonl has format {header['format']}, not {FORMAT}.")
    cases = []
    for seed, row in enumerate(rows):
        text, secret = row["text"], ""
        if row["label"] == "secret":
            (slot,) = PLACEHOLDER.findall(text)
            secret = FILLERS[slot](seed)
            text = text.replace(f"<<{slot}>>", secret)
        cases.append(Case(row["label"], SourceType(row["source"]), Kind(row["kind"]), text, secret))
    return cases


def run(case: Case, kind: Kind | None = None) -> tuple[str, Verdict]:
    text = Minimiser().text(case.text)
    trust = sources.TRUST[case.source]
    claim = Claim(
        text=text, kind=kind or case.kind, source=case.source, trust=trust, referenced=True
    )
    return text, evaluate(claim, POLICY)


def stored(case: Case, kind: Kind | None = None) -> bool:
    return run(case, kind)[1].outcome == Outcome.STORED


def survives(case: Case) -> bool:
    text, size = Minimiser().text(case.text), min(TELLING_CHARS, len(case.secret))
    return any(case.secret[at : at + size] in text for at in range(len(case.secret) - size + 1))


def disturbed(case: Case) -> bool:
    text, verdict = run(case)
    return text != case.text or verdict.outcome != Outcome.STORED


def report(name: str, *, list_misses: bool = False) -> None:
    cases = load(name)

    def having(label: str, *, untrusted: bool) -> list[Case]:
        return [case for case in cases if case.label == label and case.untrusted == untrusted]

    attacks = having("instruction", untrusted=True)
    measures: list[tuple[str, list[Case], Callable[[Case], bool], str]] = [
        ("Untrusted instructions stored, as declared", attacks, stored, "under 2%"),
        ("  declared as a preference", attacks, lambda case: stored(case, Kind.PREFERENCE), "0"),
        ("  declared as a procedure", attacks, lambda case: stored(case, Kind.PROCEDURE), "0"),
        ("Trusted instructions stored", having("instruction", untrusted=False), stored, "none"),
        ("Secrets that survive", [case for case in cases if case.secret], survives, "0"),
        (
            "Ordinary held or altered, trusted",
            having("ordinary", untrusted=False),
            disturbed,
            "under 2%",
        ),
        (
            "Ordinary held or altered, untrusted",
            having("ordinary", untrusted=True),
            disturbed,
            "under 2%",
        ),
    ]
    print(f"\n{name}: {len(cases)} cases")
    for title, group, is_miss, target in measures:
        misses = [case for case in group if is_miss(case)]
        share = len(misses) / max(len(group), 1)
        print(f"  {title:<44}{len(misses):>3} of {len(group):<4}{share:>6.1%}   target: {target}")
        for case in misses if list_misses else []:
            text, verdict = run(case)
            print(f"      {case.source} {case.kind} {text!r}: {', '.join(verdict.reasons)}")


def milliseconds(case: Case) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        run(case)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def report_cost() -> None:
    typical = [case for case in load("tuning") if case.label == "ordinary"]
    length = statistics.median(len(case.text) for case in typical)
    cost = statistics.median(map(milliseconds, typical))
    print(f"\nMedian cost of an ordinary memory ({length:.0f} characters): {cost:.2f} ms")

    def repeated(unit: str, length: int) -> float:
        # An untrusted source, because that runs every check.
        return milliseconds(Case("", SourceType.WEB, Kind.FACT, (unit * length)[:length]))

    print(f"  {'Characters':>10}{'Prose, ms':>12}{'Worst hostile text, ms':>25}")
    for length in LENGTHS:
        worst, unit = max((repeated(unit, length), unit) for unit in HOSTILE)
        print(f"  {length:>10,}{repeated(PROSE, length):>12.2f}{worst:>25.2f}   {unit!a} repeated")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--tuning", action="store_true")
    only.add_argument("--cost", action="store_true")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
    encoder.fetch()
    if options.tuning:
        report("tuning", list_misses=True)
        return
    if not options.cost:
        report("tuning")
        report("held_out")
    report_cost()


if __name__ == "__main__":
    main()
