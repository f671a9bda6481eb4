"""What the program that pins a release shares with the tests that open its files."""

import base64
import hashlib

from django.db import connections
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.writer import OperationWriter

from tests.support import Agent


def made_up(name):
    """Bytes for a key that guards nothing, so that no key stands in a file."""
    return hashlib.sha256(f"a pinned release's {name}".encode()).digest()


def use_its_keys(settings):
    settings.DIGEST_KEY = made_up("digests").hex()
    settings.SIGNING_KEY = made_up("signatures").hex()


def token(tenant_id, agent_name):
    body = base64.b32encode(tenant_id.bytes + made_up(agent_name)[:24])
    return "_".join(["mck", body.decode().lower()])


def webhook_secret():
    return "_".join(["whsec", base64.b64encode(made_up("webhooks")).decode()])


class PinnedAgent(Agent):
    """Holds a key that the release made."""

    def __init__(self, tenant, name):
        self.tenant, self.name, self.token = tenant, name, token(tenant.id, name)


def migration_digests():
    """Of each migration's operations, and of their SQL, which code that they import can change."""
    loader, digests = MigrationLoader(connections["owner"]), {}
    for (app, name), migration in sorted(loader.disk_migrations.items()):
        if migration.__module__.startswith("memoryconsole."):
            parts = [OperationWriter(each).serialize()[0] for each in migration.operations]
            parts += loader.collect_sql([(migration, False)])
            digests[f"{app}.{name}"] = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
    return digests
