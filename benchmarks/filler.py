"""Bulk rows by SQL, with generated text, the product's real search terms and synthetic vectors.

Each row copies one that was written through the API, so a column not named here keeps a real value.
Everything is staged in temporary tables:

- `pool`: distinct texts, with their terms and vectors;
- `planned`: the rows to make, in the order in which they will lie on disk.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import written
from installation import Installation
from pgvector import HalfVector
from pgvector.psycopg import register_vector
from report import progress
from texts import Texts

from memoryconsole.search import codes, tokens
from memoryconsole.search.terms import index_terms, length

NEW = "gen_random_uuid()"
MEMORY_TABLES = ["memory", "source", "revision", "term", "embedding"]
TABLES = {
    "memories": [f"memories_{name}" for name in MEMORY_TABLES],
    "messages": ["threads_message", "threads_messageterm", "threads_messageembedding"],
}
_WRITTEN = {
    "memories": """SELECT m.id, content, vector FROM memories_memory m
        JOIN memories_revision r ON r.id = revision_id
        JOIN memories_embedding e ON e.memory_id = m.id
        JOIN tenants_scope c ON c.id = m.scope_id JOIN tenants_subject s ON s.id = subject_id
        WHERE external_id = %s AND state = 'active' ORDER BY m.created_at""",
    "messages": """SELECT m.id, content, vector FROM threads_message m
        JOIN threads_messageembedding e ON e.message_id = m.id AND e.passage = 0
        JOIN tenants_subject s ON s.id = m.subject_id
        WHERE external_id = %s ORDER BY m.created_at""",
}


def id_of(kind: str, name: str) -> str:
    """Ids are digests of names, so that rows find each other without a join."""
    return f"md5('{kind}' || {name})::uuid"


def serial(table: str) -> str:
    return f"nextval('{table}_id_seq')"


class Filler:
    def __init__(self, server: Installation) -> None:
        self.server, self.run = server, server.sql.execute
        register_vector(server.sql)

    def copy(self, table: str, rows: str, **changes: str) -> None:
        """Insert a row for each of `rows`, which calls the row to imitate `p`."""
        listed = """SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = %s::regclass
                    AND attnum > 0 AND NOT attisdropped AND attgenerated = ''"""
        names = [name for (name,) in self.run(listed, [table])]
        changes = {self.server.value("SELECT quote_ident(%s)", k): v for k, v in changes.items()}
        assert changes.keys() <= set(names), f"{table} has no {changes.keys() - set(names)}"
        values = ", ".join(changes.get(name, f"p.{name}") for name in names)
        made = self.run(f"INSERT INTO {table} ({', '.join(names)}) SELECT {values} FROM {rows}")
        if made.rowcount >= 500_000:
            progress(f"{made.rowcount:,} rows in {table}")

    def like(self, table: str, where: str = "true") -> str:
        """One row to imitate, for the `rows` of `copy`."""
        assert self.server.value(f"SELECT EXISTS (SELECT FROM {table} WHERE {where})"), table
        return f"(SELECT * FROM {table} WHERE {where} LIMIT 1) p"

    @contextmanager
    def unindexed(self, tables: list[str]) -> Iterator[None]:
        """One transaction. Building indexes afterwards is many times faster than keeping them."""
        with self.server.sql.transaction():
            self.run("LOCK jobs_job IN EXCLUSIVE MODE")  # or a job that reads them could deadlock
            self.run("SET LOCAL work_mem = '512MB'; SET LOCAL maintenance_work_mem = '1GB'")
            constraints = self.run(
                """SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid)
                   FROM pg_constraint WHERE contype IN ('f', 'p', 'u')
                   AND ARRAY[conrelid, confrelid]::regclass[] && %s::text[]::regclass[]
                   ORDER BY contype""",
                [tables],
            ).fetchall()
            for table, name, _definition in constraints:
                self.run(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
            indexes = self.run(
                """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
                   WHERE indrelid = ANY(%s::text[]::regclass[])""",
                [tables],
            ).fetchall()
            for name, _definition in indexes:
                self.run(f"DROP INDEX {name}")
            yield
            self.run("SET CONSTRAINTS ALL IMMEDIATE")
            progress("building indexes")
            for _name, definition in indexes:
                self.run(definition)
            for table, name, definition in reversed(constraints):
                self.run(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")

    def pool(self, what: str, size: int) -> None:
        """The first are those written through the API, with their true vectors. Each later vector
        is a blend of three true ones and noise, so that distances are spread as real ones are.
        """
        real = self.run(_WRITTEN[what], [written.SUBJECTS[what]]).fetchall()
        true = np.array([vector.to_numpy() for _id, _text, vector in real], np.float32)
        texts, draw = Texts(["pool", what]), np.random.default_rng(0)
        vectors = draw.standard_normal((size, true.shape[1]), np.float32) / true.shape[1] ** 0.5
        for _ in range(3):
            vectors += true[draw.integers(len(true), size=size)] / 2
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors[: len(true)] = true[:size]
        self.run(
            """DROP TABLE IF EXISTS pool, original;
               CREATE TEMP TABLE pool (t int, model uuid, content text, tokens int, length int,
                   terms text[], frequencies int[], vector halfvec STORAGE PLAIN, code bytea)"""
        )
        with self.server.sql.cursor().copy("COPY pool FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types(
                ["int4", "uuid", "text", "int4", "int4", "text[]", "int4[]", "halfvec", "bytea"]
            )
            for t, vector in enumerate(vectors):
                model, text, _vector = real[t % len(real)]
                if t >= len(real):
                    text = texts.memory() if what == "memories" else texts.message()
                counts = index_terms(text)
                indexed = [
                    length(text),
                    list(counts),
                    list(counts.values()),
                    HalfVector(vector),
                ]
                copy.write_row(
                    [t, model, text, tokens.estimate(text), *indexed, codes.encode(vector)]
                )
        self.run("ANALYZE pool")

    def plan(self, rows: str) -> None:
        """`rows` selects `n`, `person` (or a shared scope), `t` (a text of the pool) and `at`."""
        self.run(
            f"""DROP TABLE IF EXISTS planned;
                CREATE TEMP TABLE planned AS
                SELECT r.*, {NEW} AS id, {NEW} AS source, {NEW} AS revision,
                       {id_of("subject", "person")} AS subject, {id_of("scope", "person")} AS scope
                FROM ({rows}) r;
                ANALYZE planned"""
        )
        # Hashing the small side and streaming `planned` keeps its order.
        self.run("SET LOCAL enable_mergejoin = off; SET LOCAL join_collapse_limit = 1")
        people = "(SELECT DISTINCT person, subject, scope FROM planned WHERE person !~ ':') r"
        anyone = self.like("tenants_subject", f"external_id = '{written.SUBJECTS['memories']}'")
        self.copy("tenants_subject", f"{people}, {anyone}", id="subject", external_id="person")
        own = self.like("tenants_scope", "subject_id NOTNULL AND name = ''")
        self.copy("tenants_scope", f"{people}, {own}", id="scope", subject_id="subject")
        shared = f"(SELECT DISTINCT person, scope FROM planned WHERE person ~ ':') r, {own}"
        self.copy("tenants_scope", shared, id="scope", subject_id="NULL", name="person")

    def _index(self, terms: str, vectors: str, where: str = "true", **owner: str) -> None:
        rows = f"(SELECT * FROM planned WHERE {where}) r JOIN pool USING (t)"
        self.copy(
            terms,
            f"{rows} CROSS JOIN {self.like(terms)} CROSS JOIN unnest(terms, frequencies) u (t, f)",
            id=serial(terms),
            term="u.t",
            frequency="u.f",
            length="pool.length",
            **owner,
        )
        rows += f" CROSS JOIN {self.like(vectors)}"
        first = {"passage": "0", "vector": "pool.vector", "code": "pool.code"}
        self.copy(vectors, rows, id=NEW, **first, **owner)

    def memories(self, indexed: str = "true", **changes: dict[str, str]) -> None:
        """`changes` are further ones, for `memory`, `source` or `revision`."""

        def rows(table: str, link: str) -> str:
            self.run(f"DROP TABLE IF EXISTS original; CREATE TEMP TABLE original (LIKE {table})")
            self.run(
                f"""INSERT INTO original SELECT DISTINCT ON ({link}) * FROM {table}
                    WHERE {link} IN (SELECT model FROM pool); ANALYZE original"""
            )
            return f"planned r JOIN pool USING (t) JOIN original p ON p.{link} = pool.model"

        dates = ["observed_at", "confirmed_at", "valid_from", "created_at", "updated_at"]
        digest = "encode(sha256(uuid_send(r.id)), 'hex')"
        memory = {"id": "r.id", "scope_id": "r.scope", "revision_id": "r.revision"}
        memory |= {"digest": digest, "length": "pool.length", "consolidated": "true"}
        source = {"id": "r.source", "memory_id": "r.id", "observed_at": "r.at"}
        revision = {"id": "r.revision", "memory_id": "r.id", "source_id": "r.source"}
        revision |= {"content": "pool.content", "digest": digest}
        for name, link, own in (
            ("memory", "id", memory | dict.fromkeys(dates, "r.at")),
            ("source", "memory_id", source),
            ("revision", "memory_id", revision),
        ):
            table, own = f"memories_{name}", own | {"created_at": "r.at"} | changes.get(name, {})
            self.copy(table, rows(table, link), **own)
        self._index(
            "memories_term", "memories_embedding", indexed, memory_id="r.id", scope_id="r.scope"
        )

    def messages(self) -> None:
        length = written.THREAD_LENGTH
        thread = id_of("thread", f"person || '/' || n / {length}")
        threads = f"""(SELECT {thread} AS id, subject, count(*), max(at) AS at FROM planned
                       GROUP BY 1, 2) r, {self.like("threads_thread")}"""
        self.copy(
            "threads_thread",
            threads,
            **dict.fromkeys(["created_at", "last_message_at"], "r.at"),
            id="r.id",
            subject_id="r.subject",
            external_id="r.id",
            length="r.count",
        )
        self.copy(
            "threads_message",
            "planned r JOIN pool USING (t) JOIN threads_message p ON p.id = pool.model",
            **{name: f"pool.{name}" for name in ("content", "tokens", "length")},
            id="r.id",
            root="r.id",
            thread_id=thread,
            subject_id="r.subject",
            position=f"n % {length} + 1",
            turn=f"n % {length} / 2 + 1",
            at="r.at",
        )
        tables = TABLES["messages"][1:]
        self._index(*tables, message_id="r.id", subject_id="r.subject")


def dated(n: str, total: int) -> str:
    """Spread over the last year."""
    return f"now() - interval '365 days' * (1 - {n}::float / {total})"


def scopes(server: Installation, what: str, sizes: list[int]) -> None:
    """For each size a subject, such as `memories-10000`, whose rows lie together."""
    if not (sizes := [size for size in sizes if not server.count(what, f"{what}-{size}")]):
        return
    filler = Filler(server)
    filler.pool(what, max(sizes))
    with filler.unindexed(TABLES[what]):
        for size in sizes:
            filler.plan(
                f"""SELECT n, '{what}-{size}' AS person, n AS t, {dated("n", size)} AS at
                    FROM generate_series(0, {size - 1}) n"""
            )
            filler.memories() if what == "memories" else filler.messages()


def tidy(server: Installation) -> None:
    """What autovacuum and the checkpointer would otherwise do in the middle of a measurement."""
    server.sql.execute("VACUUM ANALYZE")
    server.sql.execute("CHECKPOINT")
