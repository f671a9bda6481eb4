"""PostgreSQL's own client programs, connected as the owner."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from django.conf import settings
from django.db import connections

from memoryconsole.maintenance import sql
from memoryconsole.server.embedded.programs import program

NAMES = ("pg_dump", "pg_restore", "psql")


def folder() -> Path:
    """Return the programs' folder: from the PATH if they suit an external server, else our own."""
    if not settings.EMBEDDED_DATABASE and (found := shutil.which("pg_dump")):
        output = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        major, beside = re.search(r"\d+", output), Path(found).parent
        complete = all((beside / name).exists() for name in NAMES)
        if complete and major and int(major[0]) >= sql.server_major():
            return beside
    return program(settings.HOME, "pg_dump").parent


def login() -> tuple[list[str], dict[str, str]]:
    """Return arguments and an environment. The password is in the latter, which `ps` hides."""
    owner = connections["owner"]
    owner.ensure_connection()
    info = owner.connection.info
    password = {"PGPASSWORD": info.password} if info.password else {}
    return ["--no-password", f"--dbname={info.dsn}"], os.environ | password
