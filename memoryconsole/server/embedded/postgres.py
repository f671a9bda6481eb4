"""The embedded PostgreSQL: private to its home, reached only through a unix socket."""

import os
import pwd
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from django.core.management import CommandError

from memoryconsole.server.embedded.home import APP_ROLE, DATABASE, OWNER_ROLE, Home, is_root
from memoryconsole.server.embedded.processes import STOP_SECONDS, Child, run_as
from memoryconsole.server.embedded.programs import program

SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "unix_socket_permissions": "0700",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "jit": "off",
    "random_page_cost": "1.1",
    # A recycled segment would keep deleted text on disk.
    "wal_recycle": "off",
    # Errors quote rows, statements and parameters; "log" ranks above "error" here.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


def server(home: Home) -> Child:
    """Return the server, ready to be started. Call only while holding the home's database lock."""
    postgres = program(home, "postgres")
    account = account_for(home)
    folder, sockets = home.folder("postgres"), home.socket_folder("postgres")
    if account is not None:
        for path in (folder, sockets):
            os.chown(path, account.pw_uid, account.pw_gid)
        for path in (folder, sockets, postgres):
            _check_reachable(path, account)
    data = folder / "data"
    if not data.exists():
        _initialise(home, data, account)
    settings = SETTINGS | {"unix_socket_directories": str(sockets)}
    return Child(
        home,
        "postgres",
        [postgres, "-D", data, *(f"--{name}={value}" for name, value in settings.items())],
        is_ready=lambda: accepts_connections(home),
        before_start=lambda: _clear_crash(data, sockets),
        account=account,
        env={"LC_ALL": "C"},
        logs_to_file=True,
        stop_signal=signal.SIGINT,
        orphan_signal=signal.SIGINT,
    )


def _connect(home: Home) -> psycopg.Connection:
    host = str(home.sockets / "postgres")
    return psycopg.connect(
        host=host, port=5432, user=OWNER_ROLE, dbname="postgres", autocommit=True
    )


def accepts_connections(home: Home) -> bool:
    try:
        _connect(home).close()
    except psycopg.OperationalError:
        return False
    return True


def create_database(home: Home) -> None:
    with _connect(home) as connection:
        connection.execute("SELECT pg_advisory_lock(0)")
        with suppress(psycopg.errors.DuplicateObject):
            connection.execute(f"CREATE ROLE {APP_ROLE} LOGIN")
        with suppress(psycopg.errors.DuplicateDatabase):
            connection.execute(f"CREATE DATABASE {DATABASE}")


def account_for(home: Home) -> pwd.struct_passwd | None:
    """Return the account that runs PostgreSQL when we are root, which it refuses to be."""
    if not is_root():
        return None
    with suppress(FileNotFoundError, KeyError):
        if owner := (home.path / "postgres" / "data").stat().st_uid:
            return pwd.getpwuid(owner)
    for name in ("memoryconsole", "postgres"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    return pwd.getpwnam("nobody")


def _check_reachable(path: Path, account: pwd.struct_passwd) -> None:
    for folder in reversed(path.parents):
        if subprocess.run(["/bin/sh", "-c", 'test -x "$0"', folder], **run_as(account)).returncode:
            raise CommandError(
                f"PostgreSQL cannot run as root, so it runs as {account.pw_name!r}, who may not "
                f"enter {folder}. Run `chmod o+x {folder}`, or keep MEMORYCONSOLE_HOME and "
                "MEMORYCONSOLE_CACHE elsewhere, such as under /var/lib."
            )


def _initialise(home: Home, data: Path, account: pwd.struct_passwd | None) -> None:
    # Built aside and renamed, so that an interrupted first run leaves no half-made database.
    draft = data.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    options = [
        f"--username={OWNER_ROLE}",
        "--auth=trust",  # the socket's folder admits nobody else
        "--encoding=UTF8",
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
    ]
    result = subprocess.run(
        [program(home, "initdb"), *options, draft],
        capture_output=True,
        text=True,
        cwd="/",
        env={"LC_ALL": "C", "TZ": "UTC"},
        **run_as(account),
    )
    if result.returncode:
        raise CommandError(f"Could not create the database:\n{result.stderr}")
    draft.rename(data)


def _clear_crash(data: Path, sockets: Path) -> None:
    """Remove a killed server's lock files, whose pid may since have gone to another process."""
    if not (data / "postmaster.pid").exists():
        return
    deadline = time.monotonic() + STOP_SECONDS
    while any(
        process.info["name"] == "postgres" and process.info["cwd"] == str(data)
        for process in psutil.process_iter(["name", "cwd"])
    ):
        if time.monotonic() > deadline:
            return  # still in use: PostgreSQL will refuse to start, and say why
        time.sleep(0.1)
    for stale in (data / "postmaster.pid", *sockets.iterdir()):
        stale.unlink(missing_ok=True)
