"""Waits for old transactions, since a rewrite keeps any deleted row that one could still see."""

import time
from collections.abc import Callable
from typing import TypeVar

from memoryconsole.maintenance import sql
from memoryconsole.maintenance.obstacles import NotScrubbed, Obstacle

T = TypeVar("T")

# A standby's feedback comes through a process with no database. A plain VACUUM holds nothing back.
OTHERS = """
    SELECT pid, backend_xmin FROM pg_stat_activity
    WHERE (datname = current_database() OR datname IS NULL AND backend_xmin IS NOT NULL)
      AND pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)"""
TRANSACTIONS = f"""
    SELECT pid, virtualxid FROM pg_locks JOIN ({OTHERS}) others USING (pid)
    WHERE virtualxid = virtualtransaction"""


def retry(attempt: Callable[[], T], seconds: float, *, pause: float = 0.05) -> T:
    """Repeat the attempt until it raises no `NotScrubbed`, or the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except NotScrubbed:
            if time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)


def wait_for_transactions(seconds: float) -> None:
    """Return once the open transactions have ended, and nobody can see what they deleted."""
    running = set(sql.rows(TRANSACTIONS))
    retry(lambda: _refuse([pid for pid, _ in running & set(sql.rows(TRANSACTIONS))]), seconds)
    barrier = sql.value("SELECT pg_current_xact_id()::xid::text")
    retry(lambda: _check_horizon(barrier), seconds)


def _check_horizon(barrier: str) -> None:
    # Writers first, and in every database: until they end, each new snapshot is as old as they are.
    older = "age({}) >= age(%s::xid)".format
    _refuse(sql.column(f"SELECT pid FROM pg_stat_activity WHERE {older('backend_xid')}", barrier))
    if sql.rows(f"SELECT 1 FROM pg_prepared_xacts WHERE {older('transaction')}", barrier):
        raise NotScrubbed(Obstacle.PREPARED, "See pg_prepared_xacts.")
    _refuse(sql.column(f"{OTHERS} AND {older('backend_xmin')}", barrier))
    slots = sql.column(
        f"""SELECT slot_name FROM pg_replication_slots
            WHERE {older("xmin")} OR {older("catalog_xmin")}""",
        barrier,
        barrier,
    )
    if slots:
        raise NotScrubbed(Obstacle.SLOT, f"Advance or drop {', '.join(slots)}.")


def _refuse(pids: list[int]) -> None:
    if pids:
        advice = f"See pg_stat_activity for process {', '.join(map(str, sorted(pids)))}."
        raise NotScrubbed(Obstacle.SNAPSHOT, f"{advice} A running backup is enough.")
