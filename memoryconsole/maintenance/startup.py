from memoryconsole.ledger import recovery
from memoryconsole.maintenance import keys
from memoryconsole.server.embedded.processes import say


def catch_up() -> None:
    """Check the keys and replay the ledger. Call after migrating, before any other use."""
    # The keys first, since a replay makes digests.
    keys.check()
    if replayed := recovery.catch_up():
        say(f"Ledger entries replayed: {replayed}.")
