"""The tables and conditions of a recall's SQL. The rules come from `memories/visibility.py`."""

from dataclasses import dataclass
from functools import cache

from memoryconsole.gate.vocabulary import Reason, Trust
from memoryconsole.lib import limits
from memoryconsole.lib.sql import Condition
from memoryconsole.memories import visibility
from memoryconsole.text.themes import Theme
from memoryconsole.threads.change import OPEN_QUESTION

# The names of the filters that are set.
Variant = frozenset[str]

# How far a shortlisted message's neighbours are looked for. Tool calls may lie between.
NEAR_POSITIONS = 2
MOST_IN_CORE = 30
VALUES = {
    "agent": "%(agent)s",
    "person": "%(subject)s::text",
    "purpose": "%(purpose)s::text",
    "as_of": "%(as_of)s",
}
LASTING = Condition(
    "{form} = 'statement' AND {kind} IN ('preference', 'fact')",
    f"{{trust}} >= {Trust.STATED.value}",
)
_PERSONAL = f"""{LASTING.on("m")} AND scope_id IN (
    SELECT id FROM tenants_scope WHERE subject_id = %(subject_id)s)"""
PERSONAL_AMONG = f"SELECT id FROM memories_memory m WHERE id = ANY(%(ids)s) AND {_PERSONAL}"
AWAITS_CONSENT = f"""
    SELECT FROM memories_memory WHERE scope_id = ANY(%(scopes)s) AND asks <> ''
    AND asks = '{Reason.TOPIC_NEEDS_OPT_IN}' AND hidden_at IS NULL LIMIT 1"""
LIVE_THREAD = visibility.LIVE_THREAD.on("t")

# A row for each scope, and at least one. Each begins with the subject's own columns.
SCOPES = f"""
    SELECT person.id, EXISTS (SELECT FROM threads_thread t WHERE t.subject_id = person.id
                              AND t.external_id = %(thread)s AND t.incognito AND {LIVE_THREAD}),
           scope.id, scope.subject_id, scope.name
    FROM (SELECT) AS one
    LEFT JOIN tenants_subject person ON person.tenant_id = %(tenant)s
         AND person.external_id = %(subject)s AND person.fenced_at IS NULL
    LEFT JOIN LATERAL (
        SELECT * FROM tenants_scope WHERE subject_id = person.id AND name = ANY(%(own)s)
        UNION ALL
        SELECT * FROM tenants_scope
        WHERE tenant_id = %(tenant)s AND subject_id IS NULL AND name = ANY(%(shared)s)
    ) AS scope ON true"""

_SWITCHED_ON = visibility.allows("may_use").on("", subject="s.subject_id", agent="%(agent)s")
VERSION = visibility.VERSION_GIVEN.on("m", **VALUES)
_REVISION = "EXISTS (SELECT FROM memories_revision r WHERE r.id = m.revision_id AND {})"
_METADATA = "{0}.metadata @> %(metadata)s::jsonb AND {0}.metadata @? %(ranges)s::jsonpath"
_MEMORY_FILTERS = {
    "since": "m.observed_at >= %(since)s",
    "until": "m.observed_at < %(until)s",
    "metadata": _REVISION.format(_METADATA.format("r")),
    "kinds": "m.kind = ANY(%(kinds)s)",
    "sources": _REVISION.format(
        "(SELECT type FROM memories_source WHERE id = r.source_id) = ANY(%(sources)s)"
    ),
    "topic": "m.theme = %(topic)s",
    "form": "m.form = %(form)s",
    "path_prefix": "starts_with(m.path, %(path_prefix)s)",
    "among": "m.id = ANY(%(among)s)",
}
_MESSAGE_FILTERS = {
    "as_of": "m.at <= %(as_of)s",
    "since": "m.at >= %(since)s",
    "until": "m.at < %(until)s",
    "metadata": _METADATA.format("m"),
    # By root, since a fork shows copies.
    "shown_from": f"""m.root NOT IN (
        SELECT root FROM threads_message WHERE position >= %(shown_from)s AND thread_id IN (
            SELECT id FROM threads_thread t WHERE t.subject_id = %(subject_id)s
            AND t.external_id = %(thread)s AND {LIVE_THREAD}))""",
}


def _all(filters: dict[str, str], variant: Variant) -> str:
    return " AND ".join(
        ["m.searchable", *(sql for name, sql in filters.items() if name in variant)]
    )


def conditions(variant: Variant) -> dict[str, str]:
    """Return what a memory that is in use must also meet, by the debugger's name for it."""
    return {
        "purpose": visibility.SERVES.on("m", **VALUES),
        "rollout": f"{VERSION} IS NOT NULL",
        "filter": _all(_MEMORY_FILTERS, variant),
    }


@dataclass(frozen=True)
class Tables:
    """Where memories, or messages, are searched."""

    # The table of rows. Those of terms and vectors name a row in the column `item`.
    rows: str
    terms: str
    vectors: str
    item: str
    # Chooses, in all three, what the recall covers.
    within: str
    # The column that dates a row, and what else the ranker needs of it. Texts come last.
    time: str
    numbers: tuple[str, ...]
    texts: tuple[str, ...] = ()
    indexed: str = "true"
    # The rows that `ids` name, and whatever their scores depend on.
    around: str = "%(ids)s"


_THEME = f"array_position(ARRAY{Theme.values}, theme::text) - 1"
MEMORIES = Tables(
    rows="memories_memory",
    terms="memories_term",
    vectors="memories_embedding",
    item="memory_id",
    within="scope_id = ANY(%(scopes)s)",
    time="observed_at",
    numbers=("greatest(last_recalled_at, confirmed_at)", "importance", "trust", _THEME),
)
MESSAGES = Tables(
    rows="threads_message",
    terms="threads_messageterm",
    vectors="threads_messageembedding",
    item="message_id",
    within="subject_id = %(subject_id)s",
    time="at",
    numbers=("thread_id", "position", "traits"),
    texts=("role || ' ' || name",),
    indexed="searchable",
    around=f"""ARRAY(SELECT unnest(ARRAY(
        SELECT id FROM threads_message WHERE thread_id = chosen.thread_id AND position
        BETWEEN chosen.position - {NEAR_POSITIONS} AND chosen.position + {NEAR_POSITIONS}))
        FROM threads_message chosen WHERE chosen.id = ANY(%(ids)s))""",
)


@cache
def eligible(tables: Tables, variant: Variant) -> str:
    """Return the condition on the rows, as `m`, that this recall may give."""
    if tables is MESSAGES:
        return _eligible_messages(variant)
    current = visibility.HELD_AT if "as_of" in variant else visibility.CURRENT
    return f"""
        m.scope_id = ANY(ARRAY(
            SELECT id FROM tenants_scope s WHERE id = ANY(%(scopes)s) AND {_SWITCHED_ON}))
        AND {current.on("m", **VALUES)} AND {visibility.RECALLABLE.on("m", **VALUES)}
        AND {" AND ".join(conditions(variant).values())}"""


def _eligible_messages(variant: Variant) -> str:
    person = {"subject": "%(subject_id)s", "agent": "%(agent)s"}
    # Found once from the side of the memories, which is far quicker than asking of each message.
    withheld = visibility.withheld_roots(
        "made.scope_id IN (SELECT id FROM tenants_scope WHERE subject_id = %(subject_id)s)",
        unless=visibility.SERVES.on("made", **VALUES),
    )
    return f"""
        m.subject_id = %(subject_id)s AND NOT m.withdrawn AND m.root NOT IN ({withheld})
        AND {visibility.allows("may_use").on("", **person)}
        AND {visibility.allows("may_search").on("", **person)}
        AND m.thread_id IN (
            SELECT id FROM threads_thread t WHERE t.subject_id = %(subject_id)s AND {LIVE_THREAD})
        AND {_all(_MESSAGE_FILTERS, variant)}"""


def most_important(variant: Variant) -> str:
    """Return SQL for trusted facts and preferences, or for what a filter asks for."""
    lasting = "true" if variant - {"purpose", "as_of", "shown_from"} else LASTING.on("m")
    return f"""
        SELECT id, importance FROM memories_memory m
        WHERE {eligible(MEMORIES, variant)} AND {lasting}
        ORDER BY importance DESC, trust DESC, kind <> 'preference', confirmed_at DESC, id
        LIMIT {2 * limits.RECALL_RESULTS}"""


def core(variant: Variant) -> str:
    """Return SQL for what is pinned, and then the person's needs, name and wishes."""
    return f"""
        SELECT id, 1::float FROM memories_memory m WHERE {eligible(MEMORIES, variant)}
        AND (pinned OR core > 0) AND (pinned OR {_PERSONAL})
        ORDER BY pinned DESC, core DESC, confirmed_at DESC, id LIMIT {MOST_IN_CORE}"""


def open_questions(variant: Variant) -> str:
    """Return SQL for the latest three questions that other threads left open."""
    elsewhere = "(SELECT thread_id FROM memories_source WHERE id = r.source_id)"
    return f"""
        SELECT id, 1::float FROM memories_memory m WHERE {eligible(MEMORIES, variant)}
        AND key <> '' AND starts_with(key, '{OPEN_QUESTION}')
        AND {_REVISION.format(f"{elsewhere} IS DISTINCT FROM %(asking)s")}
        ORDER BY created_at DESC LIMIT 3"""


# Logs a recall's results, and notes the use on each memory without waiting for a writer.
ADD_RESULTS = """
    WITH noted AS (UPDATE memories_memory SET last_recalled_at = %(now)s WHERE id = ANY(ARRAY(
        SELECT id FROM memories_memory WHERE id = ANY(%(ids)s) FOR NO KEY UPDATE SKIP LOCKED)))
    INSERT INTO recall_result
        (tenant_id, recall_id, memory_id, rank, score, version, source_type, tier)
    SELECT %(tenant)s, %(recall)s, memory_id, rank, score, version, source_type, tier
    FROM json_populate_recordset(NULL::recall_result, %(rows)s)"""
