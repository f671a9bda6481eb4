"""What is stored must not come out differently unless its version rises, which rebuilds it."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from memoryconsole.memories import index as memory_index
from memoryconsole.memories import models as memories
from memoryconsole.search import languages, traits
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Scope, Subject
from memoryconsole.text import classifier
from memoryconsole.text.changes import Reader
from memoryconsole.threads import index as message_index
from memoryconsole.threads import models as threads

# By version. Add a line for a new one.
MEMORIES = {1: "f259f56647670651", 2: "7e3950a818291f82"}
MESSAGES = {1: "6b7ec633db5e9aaa", 2: "6b7ec633db5e9aaa"}
NETWORKS = ["statements", "matters", "topics", "screening"]
REMEDY = "Raise INDEX_VERSION in {}/models.py, run makemigrations, and record the new digest here."

SAMPLES = Path(__file__).with_name("samples.txt").read_text().splitlines()
# Every listed word is a sample too, so that adding or removing one shows.
SAMPLES += [" ".join(sorted(words)) for words in languages.LITTLE_WORDS.values()]
SAMPLES += sorted(languages.AMBIGUOUS)


def digest(values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def examples(network):
    """What the network was trained on. Its answers may differ in their last digits by processor."""
    with np.load(classifier.WEIGHTS / f"{network}.npz") as weights:
        return str(weights["examples"])


def counts(rows):
    return sorted((row["term"], row["frequency"]) for row in rows.changes)


def test_a_memorys_terms_slots_length_and_classifiers(tenant):
    def derived(text):
        memory = memories.Memory(
            scope=Scope(subject=Subject(name="Mira Okafor")),
            revision=memories.Revision(content=text),
            observed_at=datetime(2024, 12, 5, tzinfo=UTC),
        )
        memory_index.describe(memory, classify=False)
        return memory.length, counts(memory_index.term_rows(memory, Reader()))

    with tenant_scope(tenant.id):
        found = digest([*map(derived, SAMPLES), *map(examples, NETWORKS)])
    assert found == MEMORIES.get(memories.INDEX_VERSION), REMEDY.format("memories")


def test_a_messages_terms_length_and_traits(tenant):
    def derived(text):
        terms = counts(message_index.term_rows(message := threads.Message(content=text)))
        return message.length, message.traits, terms

    with tenant_scope(tenant.id):
        found = digest([*map(derived, [*SAMPLES, *sorted(traits.ONESELF | traits.TIMES)])])
    assert found == MESSAGES.get(threads.INDEX_VERSION), REMEDY.format("threads")
