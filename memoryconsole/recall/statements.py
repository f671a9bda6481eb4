"""The statements that a recall runs. The rules in them come from `memories/visibility.py`."""

from dataclasses import dataclass
from functools import cache

from memoryconsole.gate.vocabulary import Trust
from memoryconsole.lib import limits
from memoryconsole.lib.sql import Condition
from memoryconsole.memories import visibility
from memoryconsole.threads.change import OPEN_QUESTION

# The names of the filters that are set.
Variant = frozenset[str]

# How far a shortlisted message's neighbours are looked for. Tool calls may lie between.
NEAR_POSITIONS = 2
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
LIVE_THREAD = f"t.hidden_at IS NULL AND {visibility.OWN_UNEXPIRED.on('t')}"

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
_VERSION = visibility.VERSION_GIVEN.on("m", **VALUES)
_REVISION = "EXISTS (SELECT FROM memories_revision r WHERE r.id = m.revision_id AND {})"
_MEMORY_FILTERS = {
    "since": "m.observed_at >= %(since)s",
    "until": "m.observed_at < %(until)s",
    "metadata": _REVISION.format("r.metadata @> %(metadata)s::jsonb"),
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
    "metadata": "m.metadata @> %(metadata)s::jsonb",
}


def _all(filters: dict[str, str], variant: Variant) -> str:
    return " AND ".join(
        ["m.searchable", *(sql for name, sql in filters.items() if name in variant)]
    )


def conditions(variant: Variant) -> dict[str, str]:
    """Return what a memory that is in use must also meet, by the debugger's name for it."""
    return {
        "purpose": visibility.SERVES.on("m", **VALUES),
        "rollout": f"{_VERSION} IS NOT NULL",
        "filter": _all(_MEMORY_FILTERS, variant),
    }


def explain(variant: Variant) -> str:
    """Whether the memory `id` is switched on, and meets each of the `conditions`."""
    each = [visibility.SWITCHED_ON.on("m", **VALUES), *conditions(variant).values()]
    return f"SELECT {', '.join(each)} FROM memories_memory m WHERE m.id = %(id)s"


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


MEMORIES = Tables(
    rows="memories_memory",
    terms="memories_term",
    vectors="memories_embedding",
    item="memory_id",
    within="scope_id = ANY(%(scopes)s)",
    time="observed_at",
    numbers=("greatest(last_recalled_at, confirmed_at)", "importance", "trust"),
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


def _packed(rows: str, numbers: int, texts: int = 0) -> str:
    """One row that holds every column as an array. None may be null, and texts come last."""
    names = [f"c{n}" for n in range(numbers + texts)]
    arrays = [f"array_agg({name})" for name in names]
    arrays[:numbers] = (f"array_send({each})" for each in arrays[:numbers])
    return f"SELECT {', '.join(arrays)} FROM ({rows}) AS packed ({', '.join(names)})"


def size(of: Tables) -> str:
    return f"SELECT count(*) FROM {of.rows} WHERE {of.within} AND {of.indexed}"


def postings(of: Tables) -> str:
    rows = f"""SELECT found.*, number
        FROM unnest(%(terms)s::text[]) WITH ORDINALITY wanted (term, number),
        LATERAL (SELECT {of.item}, frequency, length FROM {of.terms}
                 WHERE {of.within} AND term = wanted.term LIMIT %(most)s) AS found"""
    return _packed(rows, 4)


def rows(of: Tables, variant: Variant, *, chosen: bool) -> str:
    columns = ", ".join(["id", "length", of.time, *of.numbers, *of.texts])
    # Against an array, PostgreSQL looks each one up, and never reads the whole scope.
    among = f"id = ANY({of.around})" if chosen else "true"
    found = f"SELECT {columns} FROM {of.rows} m WHERE {eligible(of, variant)} AND {among}"
    return _packed(found, 3 + len(of.numbers), len(of.texts))


def times(of: Tables, variant: Variant) -> str:
    return _packed(f"SELECT id, {of.time} FROM {of.rows} m WHERE {eligible(of, variant)}", 2)


def any_row(of: Tables, variant: Variant) -> str:
    return f"SELECT 1 FROM {of.rows} m WHERE {eligible(of, variant)} LIMIT 1"


def _vectors(of: Tables) -> str:
    """Only the embedder's own: those of different models are never compared."""
    return f"{of.vectors} WHERE {of.within} AND model = %(model)s"


def codes(of: Tables, *, chosen: bool, most: int | None = None) -> str:
    among = f"{of.item} = ANY(%(ids)s)" if chosen else "true"
    return f"""SELECT array_send(array_agg({of.item})), string_agg(code, '') FROM
        (SELECT {of.item}, code FROM {_vectors(of)} AND {among} LIMIT {most or "ALL"}) AS found"""


def nearest(of: Tables, most: int) -> str:
    found = f"""SELECT few.id FROM (SELECT {of.item} FROM {_vectors(of)}
                                    ORDER BY signs <~> %(signs)s::varbit LIMIT %(few)s) AS few (id),
        LATERAL (SELECT vector <#> %(vector)s::halfvec FROM {of.vectors}
                 WHERE {of.item} = few.id) AS exact (distance) ORDER BY distance LIMIT {most}"""
    return _packed(found, 1)


def distances(of: Tables) -> str:
    return _packed(f"SELECT {of.item}, vector <#> %(vector)s::halfvec FROM {_vectors(of)}", 2)


def found_memories(variant: Variant) -> str:
    """The columns of `FoundMemory`, and then the scope's id."""
    return f"""
        SELECT m.id, given.number, given.content, given.metadata, source.id, source.type,
               source.ref, m.kind, m.key, m.path, m.trust, m.consequential, m.system_of_record,
               coalesce(m.review_at <= statement_timestamp(), false),
               ARRAY(SELECT other_id FROM memories_conflict WHERE memory_id = m.id),
               m.created_at, m.updated_at, m.observed_at, m.confirmed_at, m.valid_until,
               m.expires_at, m.last_recalled_at, m.scope_id
        FROM memories_memory m JOIN memories_revision given ON given.id = {_VERSION}
        JOIN memories_source source ON source.id = given.source_id
        WHERE m.id = ANY(%(ids)s) AND {eligible(MEMORIES, variant)}"""


def found_messages(variant: Variant) -> str:
    """The columns of `FoundMessage`."""
    return f"""
        SELECT id, content, metadata, (SELECT external_id FROM threads_thread WHERE id = thread_id),
               position, role, name, trust, at
        FROM threads_message m WHERE id = ANY(%(ids)s) AND {eligible(MESSAGES, variant)}"""


def most_important(variant: Variant) -> str:
    """Trusted facts and preferences, unless a filter says what is wanted."""
    lasting = "true" if variant - {"purpose", "as_of"} else LASTING.on("m")
    return f"""
        SELECT id, importance FROM memories_memory m
        WHERE {eligible(MEMORIES, variant)} AND {lasting}
        ORDER BY importance DESC, trust DESC, kind <> 'preference', confirmed_at DESC, id
        LIMIT {2 * limits.RECALL_RESULTS}"""


def open_questions(variant: Variant) -> str:
    """The latest three that threads other than `asking` left open."""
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
