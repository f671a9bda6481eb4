"""Builds the TypeScript in the docs as its reader would, with the versions in package.json."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from django.conf import settings

from tests.examples import blocks

HERE = Path(__file__).parent
MISSING = "Node is not on the PATH. Run `apt-get install nodejs npm`."
# Mem0's npm client reports to its makers unless this is in lower case.
QUIET = {"MEM0_TELEMETRY": "false", "npm_config_update_notifier": "false"}


def run(command, folder, typed="", **environment):
    done = subprocess.run(
        ["sh", "-ec", command],
        cwd=folder,
        input=typed,
        env=os.environ | QUIET | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed():
    """Return the packages' folder, which is kept between runs until package.json changes."""
    wanted = (HERE / "package.json").read_bytes()
    folder = settings.HOME.cache / "node" / hashlib.sha256(wanted).hexdigest()[:16]
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (new := Path(scratch, "new")).mkdir()
            (new / "package.json").write_bytes(wanted)
            # Mem0's peers are databases that its hosted client never loads.
            run("npm install --ignore-scripts --legacy-peer-deps --no-audit --no-fund", new)
            with suppress(OSError):  # another test process was first
                new.rename(folder)
    return folder / "node_modules"


@cache
def build(url, folder):
    folder.mkdir(exist_ok=True)
    (folder / "node_modules").symlink_to(installed())
    for own in [HERE / "package.json", *HERE.glob("*.ts")]:
        shutil.copy(own, folder)
    for code in [*blocks("typescript", "ts"), *blocks("mem0", "ts")]:
        (folder / code.splitlines()[0].removeprefix("// ")).write_text(code)
    _install, generate, start = blocks("typescript", "sh")
    run(generate + start.splitlines()[0], folder, MEMORYCONSOLE_URL=url)
    return folder


@pytest.fixture
def node(live_server, agent, model, settings, tmp_path_factory):
    """Runs a file against the live server and the scripted model, and returns what it printed."""
    if not (shutil.which("node") and shutil.which("npm")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(MISSING)
    built = build(live_server.url, tmp_path_factory.getbasetemp() / "typescript")
    settings.MODEL = ""  # the scripted model is the example's, and not the server's

    def start(name, typed=""):
        ours = {"MEMORYCONSOLE_URL": live_server.url, "MEMORYCONSOLE_KEY": agent.token}
        scripted = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "scripted"}
        return run(f"exec node {name}", built, typed, **ours, **scripted)

    return start
