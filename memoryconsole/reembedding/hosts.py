"""Which embedding endpoints have had people's words."""

from django.db.models import Q
from django.utils import timezone

from memoryconsole.reembedding.models import Host
from memoryconsole.search import embedder
from memoryconsole.tenants.models import Subject


def note() -> None:
    if current := embedder.provider():
        Host.objects.update_or_create(name=current, defaults={"left_at": None})
    Host.objects.filter(left_at=None).exclude(name=current).update(left_at=timezone.now())


def of(subject: Subject) -> set[str]:
    """Return each host in use since the subject came, as re-embedding sends all that is stored."""
    hosts = Host.objects.all()
    if not subject.merged_ids:  # or some of their data is older than they are
        hosts = hosts.filter(Q(left_at=None) | Q(left_at__gte=subject.created_at))
    return {*hosts.values_list("name", flat=True), embedder.provider()} - {""}
