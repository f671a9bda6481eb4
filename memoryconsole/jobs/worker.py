"""One process with threads set aside for each queue, so that a slow queue stops no other."""

import logging
import os
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context

from celery import current_app
from celery.worker import state

from memoryconsole.jobs import broker, queue
from memoryconsole.jobs.models import Job
from memoryconsole.ledger import recovery
from memoryconsole.lib import request_ids

logger = logging.getLogger(__name__)

LONGEST_STEP_SECONDS = 900
RECORDING_SECONDS = 30


class Lane:
    """A queue's share of this worker."""

    def __init__(self, name: str, threads: int) -> None:
        self.name = name
        self.free = threading.Semaphore(threads)
        self.called = False
        self.last_tenant = uuid.UUID(int=0)

    def work(self) -> None:
        """Run all that is due. If the lane is full, leave that to those who are in it."""
        self.called = True
        while self.called and self.free.acquire(blocking=False):
            try:
                self.called = False
                while state.should_stop is None and self.step():
                    pass
            finally:
                self.free.release()

    def step(self) -> bool:
        recovery.ensure()
        job = queue.take_turn(self.name, self.last_tenant)
        if job is None:
            return False
        self.last_tenant = job.tenant_id
        with request_ids.using(job.logged_as):
            try:
                with _time_limit(job) as on_claim:
                    queue.run(job.tenant_id, job.id, on_claim)
            except Exception as error:
                logger.exception("Job %s (%s) could not commit.", job.id, job.kind)
                queue.back_off(job, error)
        return True


lanes: dict[str, Lane] = {}


@contextmanager
def _time_limit(job: Job) -> Iterator[Callable[[int], None]]:
    """If a step is stuck, record that and end the process, as a thread cannot be killed.

    Other steps run again, with no failure counted. Yields the `on_claim` for `queue.run`.
    """
    backends: list[int] = []

    def give_up() -> None:
        logger.critical(
            "Job %s (%s) is stuck. This worker exits, to be started again.", job.id, job.kind
        )
        # The database may be what hangs.
        threading.Timer(RECORDING_SECONDS, os._exit, [1]).start()
        try:
            queue.record_hang(job, next(iter(backends), None))
        except Exception:
            logger.exception("The failure of job %s could not be recorded.", job.id)
        os._exit(1)

    timer = threading.Timer(LONGEST_STEP_SECONDS, copy_context().run, [give_up])
    timer.start()
    try:
        yield backends.append
    finally:
        timer.cancel()
        timer.join()  # or a step whose query was ended would count a second failure


def run(queues: Sequence[str], threads: int) -> int:
    """Work until SIGTERM, finish the steps under way, and return the exit status."""
    queue.handlers(), queue.chores()  # imported now, and not by several threads at once
    lanes.update({name: Lane(name, threads) for name in queues})
    worker = current_app.Worker(
        queues=[broker.list_of(name) for name in lanes],
        pool_cls="threads",
        # One more, to answer calls for lanes that are full.
        concurrency=len(lanes) * threads + 1,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    # Even when quiet it announces its end there, in a line that is not a log's.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    worker.start()
    return worker.exitcode or 0
