import secrets
import shutil
import socket
import sys
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import CommandError

from memoryconsole import cli
from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.storage import LedgerFault
from memoryconsole.maintenance import startup
from memoryconsole.tenants.models import Tenant
from memoryconsole.tenants.setup import create_tenant
from tests.maintenance.commands import refusal, run
from tests.support import as_owner

pytestmark = pytest.mark.usefixtures("started")


@pytest.fixture
def command(monkeypatch):
    """Goes through the command line, in this process, and returns what it was refused with."""
    monkeypatch.setattr(cli.signal, "signal", lambda *handler: None)
    monkeypatch.setattr(cli.django, "setup", lambda: None)
    monkeypatch.setattr(settings, "EMBEDDED_DATABASE", False)  # it is already running

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["memoryconsole", *arguments])
        try:
            cli.main()
        except SystemExit as stopped:
            return str(stopped.code)

    return command


def test_commands_refuse_without_the_ledger_until_its_loss_is_accepted(agent, command):
    other = create_tenant("other")
    agent.ok("DELETE", f"memories/{agent.remember('Keeps bees')['id']}")
    assert "Nothing was changed" in run("accept_ledger_loss", "--confirm")

    Path(settings.LEDGER, max(entries.names())).unlink()
    assert "is behind" in command("create_tenant", "third")
    shutil.rmtree(settings.LEDGER)
    assert "add --confirm" in refusal("accept_ledger_loss")
    assert "is missing" in command("create_tenant", "third")
    assert not Tenant.objects.filter(slug="third").exists()

    assert command("accept_ledger_loss", "--confirm") is None
    assert command("create_tenant", "third") is None
    recorded = "SELECT tenant_id FROM audit_event WHERE action = %s ORDER BY 1"
    assert as_owner(recorded, Action.LEDGER_LOSS_ACCEPTED) == sorted(
        [(agent.tenant.id,), (other.id,)]
    )


@pytest.mark.parametrize("name", ["DIGEST_KEY", "SIGNING_KEY"])
def test_other_keys_are_refused_until_they_are_accepted(settings, name):
    setattr(settings, name, "another")
    assert "add --confirm" in refusal("accept_new_keys")
    with pytest.raises(CommandError, match=f"old value in MEMORYCONSOLE_{name}\\."):
        startup.catch_up()
    run("accept_new_keys", "--confirm")
    startup.catch_up()


def use_ledger(settings, backend, **options):
    ledger = {"BACKEND": f"memoryconsole.ledger.{backend}", "OPTIONS": options}
    settings.STORAGES = settings.STORAGES | {"ledger": ledger}


def test_a_ledger_that_is_not_a_folder_is_named(settings):
    use_ledger(settings, "storage.Folder", location=__file__)
    with pytest.raises(LedgerFault, match=r"cannot be used: .*Not a directory"):
        startup.catch_up()


def test_a_bucket_without_the_extra_names_the_extra(settings, monkeypatch):
    monkeypatch.delitem(sys.modules, "memoryconsole.ledger.bucket", raising=False)
    monkeypatch.setitem(sys.modules, "storages.backends.s3", None)
    use_ledger(settings, "bucket.Bucket")
    with pytest.raises(LedgerFault, match=r"memoryconsole\[s3\]"):
        startup.catch_up()


def test_a_bucket_that_does_not_answer_is_named(settings, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        use_ledger(
            settings,
            "bucket.Bucket",
            bucket_name="ledger",
            endpoint_url=f"http://127.0.0.1:{deaf.getsockname()[1]}",
            access_key=secrets.token_hex(8),
            secret_key=secrets.token_hex(16),
        )
        with pytest.raises(LedgerFault, match="cannot be used: Could not connect"):
            startup.catch_up()
