"""The product as `pip install` gives it today. `scripts/wheel` runs this, and pytest does not."""

import argparse
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import chromium
from tests.mail_server import MailServer
from tests.server.embedded.installation import Installation
from tests.wheel.walk import Walk

ROOT = Path(__file__).parents[2]
# These could lead to a real installation, to the source tree, or to pinned versions.
NOT_PASSED_ON = ("MEMORYCONSOLE_", "DATABASE_", "CELERY_", "PYTHONPATH", "PIP_CONSTRAINT")


def install(folder, requirements):
    """Build both wheels, install them in a new environment, and return its Python."""
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    python, wheels = folder / "venv/bin/python", folder / "wheels"

    def pip(*arguments):
        command = [python, "-m", "pip", "--disable-pip-version-check", *arguments]
        return subprocess.check_output(command, cwd=folder, text=True)

    pip("wheel", "--no-deps", f"--wheel-dir={wheels}", ROOT, ROOT / "client")
    pip("install", "--no-compile", *wheels.iterdir(), *requirements)
    pinned = (ROOT / "constraints.txt").read_text().split()
    others = [each for each in pip("freeze").splitlines() if "==" in each and each not in pinned]
    print("Not as in constraints.txt:", " ".join(others) or "nothing", flush=True)
    return python


def check(folder, requirements):
    python = install(folder, requirements)
    with MailServer(password=secrets.token_hex()).serving() as mail, chromium.running() as browser:
        app = Installation(folder, python=python, MEMORYCONSOLE_SMTP_URL=mail.url)
        try:
            app.start()
            for step in Walk(app, browser, mail).steps():
                print("ok:", step, flush=True)
        finally:
            app.stop()


def main():
    parser = argparse.ArgumentParser("scripts/wheel", description="See docs/architecture.md.")
    parser.add_argument("requirements", nargs="*", help="such as django-allauth==65.23.0")
    requirements = parser.parse_args().requirements
    if not chromium.find():
        sys.exit(chromium.MISSING)
    for name in list(os.environ):
        if name.startswith(NOT_PASSED_ON) and name != "MEMORYCONSOLE_CACHE":
            del os.environ[name]
    began, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix="memoryconsole-", dir="/tmp"))
    folder.chmod(0o711)  # under root, PostgreSQL's account must pass through it
    try:
        check(folder, requirements)
    except Exception:
        print(f"FAILED. The environment, the home and the server's log are in {folder}.")
        raise
    shutil.rmtree(folder)
    print(f"Passed in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main()
