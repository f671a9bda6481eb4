from typing import Any

from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memoryconsole.api.base import absolute
from memoryconsole.privacy import addresses, timeline

register = template.Library()
register.filter("link", addresses.path)
register.filter("described", timeline.describe)

# The stores that mean something to a reader. The rest are summed as other records.
STORES = {
    "memories_memory": _("Memories"),
    "memories_revision": _("Versions"),
    "memories_source": _("Sources"),
    "threads_thread": _("Conversations"),
    "threads_message": _("Messages"),
    "memories_term": _("Search terms"),
    "memories_embedding": _("Vectors"),
    "recall_recall": _("Recalls"),
    "evaluation_case": _("Evaluation cases"),
    "transfer_row": _("Rows of uploads"),
    "privacy_export": _("Exports"),
}
OTHER = _("Other records")


@register.simple_tag(takes_context=True)
def full_link(context: Any, linked: addresses.Linked) -> str:
    return absolute(context["request"], addresses.path(linked))


@register.filter
def by_store(rows: dict[str, int]) -> list[tuple[object, str]]:
    """Return each label with its count, which ends in a plus where counting stopped."""
    groups: dict[object, list[int]] = {label: [] for label in STORES.values()}
    for store, count in rows.items():
        groups.setdefault(STORES.get(store, OTHER), []).append(count)
    return [
        (label, intcomma(sum(counts)) + "+" * any(getattr(n, "more", False) for n in counts))
        for label, counts in groups.items()
        if any(counts)
    ]


@register.filter
def ground(kept: dict[str, str]) -> str:
    """Translate the ground on which a receipt says that something is kept."""
    if kept["code"] != "legal_hold":
        return gettext(kept["ground"])
    name = gettext(kept["ground"].partition(" (")[0])
    return gettext("%(ground)s (GDPR Article 17(3)).") % {"ground": name}
