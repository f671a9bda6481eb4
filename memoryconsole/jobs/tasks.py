from celery import shared_task

from memoryconsole.jobs import worker


@shared_task
def work(*, queue: str) -> None:
    worker.lanes[queue].work()
