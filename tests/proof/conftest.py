import pytest
from hypothesis.internal.cache import LRUCache
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

from memoryconsole.gate import screening, topics
from memoryconsole.memories import rulings, sayings


@pytest.fixture(autouse=True)
def same_examples(monkeypatch):
    """Hypothesis mixes in the literals of whatever is imported, so a seed alone fixes nothing."""
    monkeypatch.setattr(providers, "_get_local_constants", Constants)
    monkeypatch.setattr(providers, "CONSTANTS_CACHE", LRUCache(1024))


@pytest.fixture
def without_meaning(monkeypatch):
    """Generated texts mean nothing, so the classifiers' answers to them cannot be foretold."""
    monkeypatch.setattr(sayings, "find", lambda *arguments, **options: sayings.Sayings())
    monkeypatch.setattr(rulings, "deny", lambda revisions: None)
    monkeypatch.setattr(rulings.Rulings, "__bool__", lambda self: False)
    monkeypatch.setattr(topics, "classify", lambda *arguments, **options: frozenset())
    monkeypatch.setattr(screening, "by_meaning", lambda *arguments, **options: [])
