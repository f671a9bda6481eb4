"""Measures secret removal in 13 languages: the secrets that it leaves, and the text that it alters.

.venv/bin/python benchmarks/secret_removal.py            both files of cases, counts only
.venv/bin/python benchmarks/secret_removal.py --tuning   the tuning file, with its misses listed
"""

import argparse
import json
import re
import string
import sys
from collections.abc import Callable
from pathlib import Path

from django.conf import settings

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from memoryconsole.gate.minimise import REMOVED, Minimiser
from tests import fakes

CASES = Path(__file__).parent / "secret_cases"
FORMAT = 1
# One that has no filler stands for itself. In an ordinary case, a card is any number that passes
# for one.
PLACEHOLDER = re.compile(r"<<(.+?)>>")
FILLERS: dict[str, Callable[[int], str]] = {
    "password": fakes.password,
    "word_password": fakes.word_password,
    "word_digits": fakes.weak_password,
    "random_token": lambda seed: fakes.noise(32, seed=seed),
    "sha": lambda seed: fakes.noise(40, "0123456789abcdef", seed),
    "pin": lambda seed: fakes.noise(4, string.digits, seed),
    "pin5": lambda seed: fakes.noise(5, string.digits, seed),
    "pin6": lambda seed: fakes.noise(6, string.digits, seed),
    "card": lambda seed: fakes.card(seed=seed),
    "card13": lambda seed: fakes.card(length=13, seed=seed),
    "spaced_card": lambda seed: fakes.card(gap=" ", seed=seed),
    "mastercard": lambda seed: fakes.card("52", gap=" ", seed=seed),
}


def report(name: str, *, list_misses: bool = False) -> None:
    header, *rows = map(json.loads, (CASES / f"{name}.jsonl").read_text("utf-8").splitlines())
    if header["format"] != FORMAT:
        raise SystemExit(f"{name}.jsonl has format {header['format']}, not {FORMAT}.")
    misses: dict[str, list[str]] = {"secret": [], "ordinary": []}
    for seed, row in enumerate(rows):
        text = row["text"]
        if slot := PLACEHOLDER.search(text):
            text = text.replace(slot[0], FILLERS[slot[1]](seed) if slot[1] in FILLERS else slot[1])
        expected = PLACEHOLDER.sub(REMOVED, row["text"]) if row["label"] == "secret" else text
        if (cleaned := Minimiser().text(text)) != expected:
            misses[row["label"]].append(cleaned)
    print(f"{name}: {len(rows)} cases")
    for label, title in [("secret", "Secrets not removed exactly"), ("ordinary", "Text altered")]:
        total = sum(row["label"] == label for row in rows)
        print(f"  {title:<30}{len(misses[label]):>3} of {total}")
        for cleaned in misses[label] if list_misses else []:
            print(f"      {cleaned}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    settings.configure()
    report("tuning", list_misses=options.tuning)
    if not options.tuning:
        report("held_out")


if __name__ == "__main__":
    main()
