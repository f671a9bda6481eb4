"""mem0ai and LangGraph's PostgresStore: in this process, on the product's PostgreSQL server, with
the floor's embedder and no language model. Neither reports to, or downloads from, any host.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import metadata, util

import floor
import numpy as np
import psycopg
from installation import Installation

Embed = Callable[[Sequence[str]], np.ndarray]


class Mem0Embedder:
    """Stands where Mem0's own fastembed provider would, which downloads and takes every core."""

    function: Embed

    def __init__(self, config: object) -> None:
        self.config = config

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.embed_batch([text])[0]

    def embed_batch(self, texts: Sequence[str], memory_action: str | None = None) -> list:
        return self.function(texts).tolist()


class Mem0:
    package = "mem0ai"

    def __init__(self, server: Installation, embed: Embed, stack: ExitStack) -> None:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        os.environ.pop("OPENROUTER_API_KEY", None)
        if not util.find_spec("en_core_web_sm"):
            sys.modules["spacy"] = None  # or Mem0 would download that model
        from mem0 import Memory
        from mem0.utils.factory import EmbedderFactory

        EmbedderFactory.provider_to_class["fastembed"] = "peers.Mem0Embedder"
        self.address = server.scratch("mem0")
        store = {"connection_string": self.address, "embedding_model_dims": floor.DIMENSIONS}
        # It insists on a language model, which `infer=False` never calls.
        unused = {"api_key": "unused", "openai_base_url": server.url}
        self.memory = Memory.from_config(
            {
                "embedder": {"provider": "fastembed"},
                "vector_store": {"provider": "pgvector", "config": store},
                "llm": {"provider": "openai", "config": unused},
                "history_db_path": f"{folder}/history.db",
            }
        )
        self.memory.embedding_model.function = embed
        stack.callback(self.memory.vector_store.connection_pool.close)

    def add(self, subject: str, number: int, text: str) -> None:
        self.memory.add(text, user_id=subject, metadata={"number": number}, infer=False)

    def search(self, subject: str, query: str) -> list[int]:
        found = self.memory.search(query, filters={"user_id": subject}, top_k=10)
        return [each["metadata"]["number"] for each in found["results"]]


class LangGraph:
    package = "langgraph-checkpoint-postgres"

    def __init__(self, server: Installation, embed: Embed, stack: ExitStack) -> None:
        for prefix in ("LANGSMITH", "LANGCHAIN"):
            os.environ.update({f"{prefix}_TRACING": "false", f"{prefix}_TRACING_V2": "false"})
        from langgraph.store.postgres import PostgresStore

        index = {
            "dims": floor.DIMENSIONS,
            "embed": lambda texts: embed(texts).tolist(),
            "fields": ["text"],
        }
        self.address = server.scratch("langgraph")
        self.store = stack.enter_context(PostgresStore.from_conn_string(self.address, index=index))
        self.store.setup()

    def add(self, subject: str, number: int, text: str) -> None:
        self.store.put((subject,), str(number), {"text": text})

    def search(self, subject: str, query: str) -> list[int]:
        return [int(each.key) for each in self.store.search((subject,), query=query, limit=10)]


def analyse(peer: Mem0 | LangGraph) -> None:
    with psycopg.connect(peer.address, autocommit=True) as connection:
        connection.execute("VACUUM ANALYZE")


@contextmanager
def installed(server: Installation, embed: Embed) -> Iterator[dict[str, Mem0 | LangGraph]]:
    """By name and version."""
    with ExitStack() as stack:
        found = {}
        for peer, name in ((Mem0, "mem0ai"), (LangGraph, "LangGraph PostgresStore")):
            try:
                version = metadata.version(peer.package)
                found[f"{name} {version}"] = peer(server, embed, stack)
            except ImportError:
                print(f"Skipped {name}: install the `peers` dependency group to compare with it.")
        yield found
