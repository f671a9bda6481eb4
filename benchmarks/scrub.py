"""Times the scrub, its longest lock, a backup and a restore, in an embedded installation.

.venv/bin/python benchmarks/scrub.py [MEMORIES ...]
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import bulk
import installation

SIZES = [10_000, 100_000]
RUNS = 3


def timed(function, *args, **kwargs):
    began = time.monotonic()
    result = function(*args, **kwargs)
    return time.monotonic() - began, result


def measure(file: Path) -> None:
    from memoryconsole.maintenance import sql
    from memoryconsole.maintenance.backup import backup
    from memoryconsole.maintenance.restore import restore
    from memoryconsole.maintenance.scrub.run import scrub

    runs = [timed(scrub, lock_timeout=3, wait=120) for _ in range(RUNS)]
    locks = [max((held, table) for table, held in report.locks.items()) for _, report in runs]
    memories, terms, size = sql.rows(
        """SELECT (SELECT count(*) FROM memories_memory), (SELECT count(*) FROM memories_term),
                  pg_database_size(current_database())"""
    )[0]
    print(f"{memories:,} memories, {terms:,} terms, {size / 1e6:.0f} MB")
    print(f"  scrub         median {statistics.median(seconds for seconds, _ in runs):.1f} s")
    median, (worst, table) = statistics.median(held for held, _ in locks), max(locks)
    print(f"  longest lock  median {median:.2f} s, worst {worst:.2f} s ({table})")
    print(f"  backup        {timed(backup, file)[0]:.1f} s, {file.stat().st_size / 1e6:.0f} MB")
    print(f"  restore       {timed(restore, file)[0]:.1f} s", flush=True)


def main() -> None:
    sizes = sorted(map(int, sys.argv[1:])) or SIZES
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        installation.use_home(home)
        from memoryconsole.maintenance import startup
        from memoryconsole.search import embedder
        from memoryconsole.server.embedded.database import database_for_command

        with database_for_command():
            startup.catch_up()
            embedder.fetch()
            bulk.write_one()
            for start, stop in zip([0, *sizes], sizes, strict=False):
                bulk.copy(start, stop, per_subject=100)
                measure(Path(home, "backup.dump"))


if __name__ == "__main__":
    main()
