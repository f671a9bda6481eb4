"""How much was learned, used and held on each of the last days."""

from datetime import datetime, time, timedelta

from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.console.line_chart import Line, height
from memoryconsole.lib import sql
from memoryconsole.lib.counting import Tally
from memoryconsole.tenants.isolation import current_tenant_id

DAYS = 30
# Counting stops here, so that the page costs little however busy a day was.
MOST_IN_A_DAY = 5000
ROWS = {
    _("Memories learned"): "memories_memory WHERE",
    _("Recalls"): "recall_recall WHERE",
    _("Writes held"): "memories_revision WHERE held_until IS NOT NULL AND",
}
COUNTS = f"""
    SELECT (SELECT count(*) FROM (
        SELECT FROM {{}} tenant_id = %(tenant)s
        AND created_at >= day.start AND created_at < day.until LIMIT {MOST_IN_A_DAY + 1}) counted)
    FROM unnest(%(starts)s::timestamptz[], %(ends)s::timestamptz[]) day (start, until)
    ORDER BY day.start"""


class Trend:
    def __init__(self, title: StrOrPromise, days: list[datetime], counts: list[Tally]) -> None:
        self.title, self.start, most = title, days[0], max(counts)
        capped = any(each.more for each in counts)
        self.total = Tally(sum(counts) + capped, sum(counts))
        self.top, self.bottom = most, 0
        points = (
            (height(count, high=most or 1), f"{day:%Y-%m-%d}: {count}", False)
            for day, count in zip(days, counts, strict=False)
        )
        self.lines = [Line(list(points))]
        self.description = _("%(title)s each day: at most %(most)s, and %(today)s today.") % {
            "title": title,
            "most": str(most),
            "today": str(counts[-1]),
        }


def read() -> list[Trend]:
    dates = (timezone.localdate() + timedelta(days=each) for each in range(1 - DAYS, 2))
    days = [timezone.make_aware(datetime.combine(each, time())) for each in dates]
    values = {"tenant": current_tenant_id(), "starts": days[:-1], "ends": days[1:]}
    return [
        Trend(
            title, days, [Tally(n, MOST_IN_A_DAY) for (n,) in sql.run(COUNTS.format(rows), values)]
        )
        for title, rows in ROWS.items()
    ]
