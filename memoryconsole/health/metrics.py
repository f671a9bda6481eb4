"""The figures for Prometheus. They are read from the database, so any web process can answer."""

from collections.abc import Iterator

from django.db.models import Min
from django.utils import timezone, translation
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from memoryconsole.health import readings
from memoryconsole.health.figures import FIGURES
from memoryconsole.health.figures.waiting import due_jobs
from memoryconsole.jobs.kinds import Queue
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant


def _gauge(name: str, help: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"memoryconsole_{name}", help, labels=labels)


def _queues() -> Metric:
    waits = _gauge("queue_wait_seconds", "The longest wait of any tenant's job.", "queue")
    first = dict(due_jobs().values_list("queue").annotate(Min("since")))
    now = timezone.now()
    for queue in Queue:
        waits.add_metric([queue.value], (now - first.get(queue, now)).total_seconds())
    return waits


class Health(Collector):
    def collect(self) -> Iterator[Metric]:
        age = _gauge("health_age_seconds", "Time since the figures were measured.", "tenant")
        red = _gauge("health_red", "1 if the figure is red.", "tenant", "figure")
        rows = _gauge("health_rows", "The rows behind a figure.", "tenant", "figure", "part")
        values = {
            name: _gauge(figure.metric, f"{figure.title}: N {figure.caption}.", "tenant")
            for name, figure in FIGURES.items()
        }
        for tenant in Tenant.objects.filter(fenced_at=None).order_by("id"):
            with tenant_scope(tenant.id):
                report, id = readings.latest(tenant), str(tenant.id)
            age.add_metric([id], report.age.total_seconds())
            for name, reading in report.readings.items():
                red.add_metric([id, name], reading.is_red)
                if reading.value is not None:
                    values[name].add_metric([id], reading.value)
                for part, count in reading.counts.items():
                    rows.add_metric([id, name, part], count)
        yield from (age, red, *values.values(), rows, _queues())


def exposition() -> bytes:
    with translation.override(None):
        return generate_latest(Health())
