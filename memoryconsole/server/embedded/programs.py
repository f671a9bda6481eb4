"""Fetches conda-forge's builds of PostgreSQL, pgvector and Valkey, once."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

from django.core.management import CommandError

from memoryconsole.server.embedded.home import Home, make_folder
from memoryconsole.server.embedded.locks import lock
from memoryconsole.server.embedded.processes import say

# A data directory opens only under the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = [f"postgresql={POSTGRES_MAJOR}", "pgvector>=0.8.1", "valkey-server"]


def program(home: Home, name: str) -> Path:
    prefix = home.cache / f"postgresql-{POSTGRES_MAJOR}"
    if not (prefix / "complete").exists():
        with lock(make_folder(home.cache, 0o755) / "fetch.lock"):
            if not (prefix / "complete").exists():
                _fetch(prefix)
    return prefix / "bin" / name


def _fetch(prefix: Path) -> None:
    say(f"Fetching PostgreSQL, pgvector and Valkey into {prefix} (about 55 MB, once)...")
    if not install(prefix, PACKAGES):
        raise CommandError(
            "Could not fetch PostgreSQL and Valkey from conda-forge. Check the network, or set "
            "DATABASE_URL and CELERY_BROKER_URL to use servers of your own."
        )


def install(prefix: Path, packages: list[str]) -> bool:
    """Install the packages and return whether it worked. If so, leave a file named `complete`."""
    # The prefix is baked into the programs, so they cannot be built elsewhere and moved in.
    shutil.rmtree(prefix, ignore_errors=True)
    command = [sys.executable, "-m", __name__, str(prefix), *packages]
    if subprocess.run(command, stdout=sys.stderr.fileno(), umask=0o022).returncode:
        return False
    (prefix / "complete").touch()
    return True


async def _install(prefix: Path, packages: list[str]) -> None:
    import rattler

    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=downloads, show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    say(f"  downloading {len(records)} packages")
    await rattler.install(records, prefix, cache_dir=downloads, show_progress=True)
    shutil.rmtree(downloads)
    say("  done")


if __name__ == "__main__":
    # py-rattler can crash while the interpreter shuts down: hence a child, and os._exit.
    try:
        asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:
        say(f"  {error}")
        os._exit(1)
    os._exit(0)
