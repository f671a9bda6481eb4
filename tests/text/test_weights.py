import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from memoryconsole.text import classifier

ROOT = Path(__file__).parents[2]
FOLDERS = {
    "statements": ["statements", "frames", "answers"],
    "topics": ["topics", "statements", "screening/??", "tellings", "pairs"],
    "matters": ["pairs", "statements"],
    "screening": ["screening", "statements"],
    "skim": ["topics", "statements", "screening", "tellings", "pairs"],
    "tellings": ["tellings", "pairs", "topics/*-short", "topics/*-names"],
}


def lines(*folders):
    patterns = (f"{each}.txt" if "/" in each else f"{each}/*.txt" for each in folders)
    files = [file for each in patterns for file in sorted((ROOT / "training").glob(each))]
    return [line for file in files for line in file.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("network", FOLDERS)
def test_the_weights_were_made_from_the_examples_as_they_are(network):
    digest = hashlib.sha256("\n".join(lines(*FOLDERS[network])).encode()).hexdigest()
    with np.load(classifier.WEIGHTS / f"{network}.npz") as weights:
        assert weights["examples"] == digest, "Run scripts/train."


def test_numpy_starts_no_threads_that_would_spin_beside_requests():
    count = "import memoryconsole, numpy, psutil; print(psutil.Process().num_threads())"
    unset = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    assert subprocess.check_output([sys.executable, "-c", count], env=unset).strip() == b"1"
