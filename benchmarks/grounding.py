"""Measures how many of a model's faithful notes are kept, and how many unfaithful ones dropped.

.venv/bin/python benchmarks/grounding.py            both files of cases, counts only
.venv/bin/python benchmarks/grounding.py --tuning   the tuning file alone, with its misses listed
"""

import json
import os
import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from memoryconsole.llm import checks
from memoryconsole.text import encoder
from memoryconsole.text.values import Said

CASES = Path(__file__).parent / "grounding_cases"
AT = datetime(2026, 3, 5, 12, tzinfo=UTC)


def is_kept(case: dict[str, str], note: str) -> bool:
    answer = {"number": 2, "quote": case["said"], "content": note, "kind": "fact", "importance": 1}
    asked = Said(number=1, role="assistant", text=case["asked"], at=AT)
    said = Said(number=2, role="user", text=case["said"], at=AT)
    with encoder.caching():
        return bool(checks.statement(answer, [said], [asked]))


def measure(name: str, *, show_misses: bool) -> None:
    results = defaultdict(list)
    for case in map(json.loads, (CASES / f"{name}.jsonl").read_text().splitlines()):
        language = "translated" if ">" in case["language"] else case["language"]
        groups = {"faithful": "short answers" if case["asked"] else language}
        groups["unfaithful"] = case["fault"]
        for kind, group in groups.items():
            if case[kind]:
                right = is_kept(case, case[kind]) == (kind == "faithful")
                for each in ("(all)", group):
                    results[kind, each].append(right)
                if show_misses and not right:
                    print(f"Missed, {kind}: {case['asked']} {case['said']} => {case[kind]}")
    for (kind, group), rights in sorted(results.items()):
        verb = "kept" if kind == "faithful" else "dropped"
        print(f"{name}, {kind}, {group}: {sum(rights)} of {len(rights)} {verb}")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
    encoder.fetch()
    tuning = "--tuning" in sys.argv
    for name in ["tuning"] if tuning else ["tuning", "held_out"]:
        measure(name, show_misses=tuning)
