"""An endpoint as an admin sets it up, with a real server behind it."""

import re
import threading
from datetime import timedelta

from django.utils import timezone
from standardwebhooks import Webhook

from memoryconsole.celery import app
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.webhooks.models import Topic
from tests.support import as_owner


def secret_on(response):
    assert response.status_code == 200, response.text
    return re.search(r"whsec_[\w+/=]+", response.text)[0]


class Hook:
    def __init__(self, admin, server, name="Copy", topics=Topic.values):
        self.admin, self.server, self.seen = admin, server, 0
        added = admin.post(
            "/staff/webhooks/new", {"name": name, "url": server.url, "topics": topics}
        )
        self.secret = secret_on(added)
        self.path = re.search(r"/staff/webhooks/[\w-]{36}", added.text)[0]

    def news(self):
        """What has arrived since the last call, verified, as pairs of type and data."""
        work()
        fresh, self.seen = self.server.requests[self.seen :], len(self.server.requests)
        events = [Webhook(self.secret).verify(each.body, dict(each.headers)) for each in fresh]
        return [(event["type"], event["data"]) for event in events]

    def do(self, action, **data):
        return self.admin.submit(f"{self.path}/{action}", **data)


def run_due():
    """One step of each job that is due. Says whether there were any."""
    app.loader.import_default_modules()
    due = list(Job.objects.filter(run_at__lte=timezone.now()))
    for job in due:
        queue.run(job.tenant_id, job.id)
    assert not Job.objects.exclude(failures=0).values_list("kind", "last_error")
    return bool(due)


def calls_under_way():
    return [thread for thread in threading.enumerate() if thread.name == kinds.SEND_WEBHOOK]


def work():
    """As a worker would. Unlike `run_jobs`, it brings no retry forward."""
    while run_due() or calls_under_way():
        for thread in calls_under_way():
            thread.join()


def wait(**time):
    for table, column in [
        ("jobs_job", "run_at"),
        ("webhooks_delivery", "due_at"),
        ("webhooks_endpoint", "busy_until"),
        ("webhooks_endpoint", "paused_until"),
        ("webhooks_endpoint", "old_secret_until"),
    ]:
        as_owner(f"UPDATE {table} SET {column} = {column} - %s", timedelta(**time))
    work()


def log():
    return as_owner("SELECT type, state FROM webhooks_delivery ORDER BY created_at, due_at")
