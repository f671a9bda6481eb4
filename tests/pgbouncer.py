"""A real PgBouncer in front of the tests' PostgreSQL. It listens only on a socket of its own."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from memoryconsole.server.embedded import postgres
from memoryconsole.server.embedded.home import APP_ROLE, DATABASE, OWNER_ROLE
from memoryconsole.server.embedded.processes import run_as
from tests.server.embedded.installation import eventually

MISSING = "No PgBouncer found. Run `apt-get install pgbouncer`, or set PGBOUNCER to its path."
# Each mode is a database's name. Sessions are lent in turn, so that what one keeps soon shows.
CONFIGURATION = """
[databases]
transaction = {server} pool_mode=transaction
session = {server} pool_mode=session
statement = {server} pool_mode=statement
[pgbouncer]
listen_addr =
listen_port = 5432
unix_socket_dir = {folder}
auth_type = trust
auth_file = {folder}/users
server_round_robin = 1
"""


def find():
    names = [os.environ.get("PGBOUNCER", ""), "pgbouncer", "/usr/sbin/pgbouncer"]
    return next(filter(None, map(shutil.which, names)), None)


def version():
    printed = subprocess.check_output([find(), "--version"], text=True)
    return tuple(map(int, re.search(r"(\d+)\.(\d+)", printed).groups()))


@contextmanager
def running():
    """Yield the folder of its socket."""
    account = postgres.account_for(settings.HOME)  # it too refuses to run as root
    with tempfile.TemporaryDirectory(prefix="memoryconsole-test-", dir="/tmp") as name:
        folder, server = Path(name), f"host={settings.HOME.sockets / 'postgres'} dbname={DATABASE}"
        (folder / "ini").write_text(CONFIGURATION.format(server=server, folder=folder))
        (folder / "users").write_text(f'"{APP_ROLE}" ""\n"{OWNER_ROLE}" ""\n')
        for path in (folder, *folder.iterdir()) if account else ():
            os.chown(path, account.pw_uid, account.pw_gid)
        with subprocess.Popen([find(), folder / "ini"], **run_as(account)) as process:
            try:
                eventually(lambda: process.poll() or (folder / ".s.PGSQL.5432").exists())
                yield name
            finally:
                process.kill()
