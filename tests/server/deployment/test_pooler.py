"""Serving through a real PgBouncer, and refusing what it cannot carry."""

import os
from datetime import time

import psycopg
import pytest
from django.core.management import CommandError
from django.db import connection, connections

from memoryconsole.lib import sql
from memoryconsole.maintenance.scrub import nightly
from memoryconsole.server.checks import database as checks
from memoryconsole.server.deployment import startup
from memoryconsole.server.embedded import database
from memoryconsole.server.embedded.home import APP_ROLE, OWNER_ROLE
from memoryconsole.tenants.isolation import SETTING
from memoryconsole.tenants.setup import create_tenant
from tests import pgbouncer
from tests.privacy.desk import erase, export
from tests.support import Agent, Person, as_owner, columns_holding


@pytest.fixture
def pool(db):
    """Yield a function that sends one of Django's connections through PgBouncer."""
    if not pgbouncer.find():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(pgbouncer.MISSING)
    with pgbouncer.running() as folder, pytest.MonkeyPatch.context() as patch:

        def through(mode, alias="default", user=None):
            connections[alias].close()
            login = connections[alias].settings_dict
            for name, value in {
                "HOST": folder,
                "NAME": mode,
                "USER": user or login["USER"],
            }.items():
                patch.setitem(login, name, value)

        through.client = lambda: psycopg.connect(
            host=folder, dbname="transaction", user=APP_ROLE, prepare_threshold=None
        )
        yield through
        connections.close_all()


def in_three_sessions(pool, query):
    with pool.client() as first, pool.client() as second, pool.client() as third:
        return {each.execute(query).fetchone() for each in (first, second, third)}


def codes():
    # The tests' server has fsync off.
    return [each.id[-4:] for each in checks.check() if not each.id.endswith("E007")]


def test_it_serves_in_transaction_mode_and_leaves_nothing_in_a_session(pool, tenant, host):
    assert sql.run("SELECT count(*) > 0 FROM pg_prepared_statements") == [(True,)]
    pool("transaction")
    assert len(in_three_sessions(pool, "SELECT pg_backend_pid()")) == 3
    database.prepare()
    startup.require_fit_database()
    assert codes() == []

    other = Agent(create_tenant("other"), "App")
    host.remember("Keeps zzbees")
    other.remember("Keeps wasps")
    assert (host.recall("keeps"), other.recall("keeps")) == (["Keeps zzbees"], ["Keeps wasps"])
    assert "Keeps zzbees" in Person(host, "mira").page("/me")
    assert "zzbees" in str(export(host))
    assert erase(host)["state"] == "done"
    assert columns_holding("zzbees") == set()
    assert nightly._check_due(nightly.Window(time.min, time.max))

    # From 1.24, PgBouncer keeps the statement with which it was probed.
    left = f"""SELECT current_setting('statement_timeout'),
                      coalesce(current_setting('{SETTING}', true), ''),
                      (SELECT count(*) FROM pg_prepared_statements WHERE statement <> 'SELECT 1')"""
    assert in_three_sessions(pool, left) == {("0", "", 0)}


def test_what_a_shared_session_cannot_carry_is_refused(pool, tenant, host, settings, monkeypatch):
    settings.PREPARE_STATEMENTS = True
    pool("session")
    assert codes() == []
    pool("transaction")
    in_three_sessions(pool, "SELECT 1")
    if pgbouncer.version() < (1, 24):
        assert codes() == ["E009"]
        with pytest.raises(CommandError, match="prepared statements"):
            startup.require_fit_database()
    else:
        assert codes() == []
        host.remember("Keeps bees")
        assert host.recall("bees") == ["Keeps bees"]
    settings.PREPARE_STATEMENTS = None

    pool("statement")
    assert codes() == ["E008"]
    pool("transaction", user=OWNER_ROLE)
    assert codes() == ["E017"]
    with pytest.raises(CommandError, match="restricted role itself"):
        database.prepare()
    assert "assume_role" not in connection.settings_dict["OPTIONS"]

    pool("transaction", user=APP_ROLE)
    pool("transaction", "owner")
    assert codes() == []
    monkeypatch.setenv("DATABASE_OWNER_URL", "postgres://owner@pooler/transaction")
    assert codes() == ["E018"]
    with pytest.raises(CommandError, match="DATABASE_OWNER_URL"):
        database.prepare()
    assert as_owner("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'") == []
    pool("session", "owner")
    database.prepare()
    assert codes() == []
