import difflib
import json
import re
from datetime import date as Day
from datetime import datetime

from django import template
from django.template.defaultfilters import date
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memoryconsole.gate import disguises
from memoryconsole.gate.vocabulary import Reason, SourceType
from memoryconsole.memories.models import Revision, Source, Status
from memoryconsole.recall.models import Recall
from memoryconsole.tenants import personal_keys
from memoryconsole.tenants.actors import ActorType
from memoryconsole.tenants.models import Member

register = template.Library()

ORIGINS = {
    SourceType.CONSOLE: _("You wrote this yourself"),
    SourceType.USER: _("You told %(agent)s"),
    SourceType.SYSTEM: _("%(agent)s took this from your records"),
    SourceType.AGENT: _("%(agent)s noted this"),
    SourceType.IMPORT: _("This was imported"),
    SourceType.INFERENCE: _("%(agent)s guessed this"),
    SourceType.TOOL: _("%(agent)s got this from a tool"),
    SourceType.WEB: _("%(agent)s read this on the web"),
    SourceType.DOCUMENT: _("%(agent)s read this in a document"),
    SourceType.EMAIL: _("%(agent)s read this in an email"),
    SourceType.SUMMARY: _("%(agent)s summarised this"),
    SourceType.REFLECTION: _("%(agent)s concluded this"),
    SourceType.TRAJECTORY: _("%(agent)s learned this from its work"),
}
# Comparing is quadratic at worst; past this, the versions are shown whole.
MOST_COMPARISONS = 4_000_000


@register.filter
def assistant(row: Source | Recall) -> str:
    """Name the agent of a source or a recall, for the person's own pages."""
    if row.agent is None:
        return gettext("The system")
    return personal_keys.name_for_person(row.agent, row.key_id)


@register.filter
def origin(source: Source) -> str:
    return str(ORIGINS[SourceType(source.type)]) % {"agent": assistant(source)}


@register.filter
def badge(status: str) -> SafeString:
    return format_html('<span class="badge badge-{}">{}</span>', status, Status(status).label)


@register.filter
def reason(code: str) -> str:
    return str(Reason(code).label)


@register.filter
def inert(text: str) -> SafeString:
    """Render held text for a reviewer, with no links and with hidden characters marked."""
    marked = '<mark class="hidden-text">{}<span>{}</span></mark>'
    runs = disguises.reveal(text)
    return format_html_join(
        "", "{}", ((format_html(marked, *run) if run[1] else run[0],) for run in runs)
    )


def _time(moment: datetime | Day, pattern: str) -> SafeString:
    if not isinstance(moment, datetime):
        return format_html('<time datetime="{}">{}</time>', str(moment), date(moment, pattern))
    text = date(timezone.localtime(moment), pattern)
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(timespec="seconds"), text)


@register.filter
def day(moment: datetime | Day) -> SafeString:
    # Translators: a date format, in the notation of Django's `date` filter.
    return _time(moment, gettext("j M Y"))


@register.filter
def long_day(moment: Day) -> str:
    # Translators: a date format with the month in full, in the notation of Django's `date` filter.
    return date(moment, gettext("j F Y"))


@register.filter
def minute(moment: datetime) -> SafeString:
    # Translators: a date and time format, in the notation of Django's `date` filter.
    return _time(moment, gettext("j M Y, H:i"))


@register.simple_tag
def diff(old: str, new: str) -> SafeString:
    """Render the new text, with removed and added parts marked."""
    # Steps read best line by line, and a statement word by word.
    unit = r"[^\n]+\n?|\n" if "\n" in old + new else r"\s*\w+|\s*\S"
    end = "\n" if "\n" in old + new else ""
    before, after = (re.findall(unit, text + end) for text in (old, new))
    if len(before) * len(after) > MOST_COMPARISONS:
        before, after = [old], [new]
    parts = []
    # A step that was only renumbered has not changed.
    left, right = ([re.sub(r"^\d+\. ", "", each) for each in side] for side in (before, after))
    for change, i, j, k, m in difflib.SequenceMatcher(None, left, right).get_opcodes():
        if change == "equal":
            parts.append(inert("".join(after[k:m])))
            continue
        for tag, label, words in (
            ("del", _("removed:"), before[i:j]),
            ("ins", _("added:"), after[k:m]),
        ):
            if words:
                marked = '<{0}><span class="sr-only">{1} </span>{2}</{0}>'
                parts.append(format_html(marked, tag, label, inert("".join(words))))
    return format_html_join("", "{}", ((part,) for part in parts))


@register.filter
def writer(revision: Revision) -> str:
    if revision.agent:
        return revision.agent.name
    if revision.writer_type == ActorType.MEMBER:
        member = Member.objects.filter(id__in=[revision.writer_id]).first()
        return member.label if member else gettext("A former member")
    return (
        gettext("The person") if revision.writer_type == ActorType.PERSON else gettext("The system")
    )


@register.filter
def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
