"""Finds out whether a pooler, such as PgBouncer, stands between a connection and PostgreSQL."""

import uuid
from typing import Any
from weakref import WeakSet

import psycopg
from django.db import connections
from django.db.backends.signals import connection_created
from django.dispatch import receiver

Driver = psycopg.Connection[Any]

_direct: WeakSet[Driver] = WeakSet()


@receiver(connection_created)
def _note(connection: Any, **_: Any) -> None:
    # PostgreSQL names its process as the connection opens. A pooler makes a number up.
    if _process(connection.connection) == connection.connection.info.backend_pid:
        _direct.add(connection.connection)


def is_direct(driver: Driver) -> bool:
    return driver in _direct


def shares_sessions(alias: str) -> bool:
    """Return whether this connection's transactions may run in other clients' sessions."""
    own = connections[alias]
    own.ensure_connection()
    if is_direct(own.connection):
        return False
    options = own.get_connection_params()
    with own.wrap_database_errors, psycopg.connect(**options, autocommit=True) as other:
        # Uneven turns, or a pooler that rotates two sessions would give each the same one.
        turns = (own.connection, own.connection, other) * 4
        seen = {(driver is other, _process(driver)) for driver in turns}
    return not len(seen) == len({process for _client, process in seen}) == 2


def tracks_statements(alias: str) -> bool:
    """Return whether a pooler keeps clients' prepared statements apart, by renaming them."""
    own, name = connections[alias], f"probe_{uuid.uuid4().hex}"
    own.ensure_connection()
    driver = own.connection
    with own.wrap_database_errors, driver.transaction():
        driver.pgconn.prepare(name.encode(), b"SELECT 1")
        found = driver.execute("SELECT 1 FROM pg_prepared_statements WHERE name = %s", [name])
        if as_named := bool(found.fetchone()):
            driver.execute(f"DEALLOCATE {name}")
    return not as_named


def _process(driver: Driver) -> int:
    [(process,)] = driver.execute("SELECT pg_backend_pid()").fetchall()
    return int(process)
