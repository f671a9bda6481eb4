"""An erasure cannot reach a process's memory, so nothing there may keep a person's words."""

import gc
import re
import uuid

import pytest

from memoryconsole.llm.text import find_quote
from memoryconsole.privacy import names
from memoryconsole.search.terms import index_terms
from memoryconsole.tenants.isolation import tenant_scope
from tests.search.scope import ranked


def is_held(word):
    """Whether a container, such as a cache or its keys, holds a text with the word inside."""
    gc.collect()
    found = gc.get_referents(*gc.get_objects())
    # The collector does not track a tuple or a dictionary of plain values.
    for _ in range(2):
        found += gc.get_referents(
            *(each for each in found if type(each) in (tuple, dict) and not gc.is_tracked(each))
        )
    return any(type(each) is str and each is not word and word in each for each in found)


@pytest.fixture
def word():
    return "".join(chr(ord("k") + int(digit, 16)) for digit in uuid.uuid4().hex[:12])


def test_a_cached_word_is_seen(word):
    re.compile(f"{word}s")
    assert is_held(word)


def test_words_are_not_kept_once_they_are_read(word, tenant):
    assert index_terms(f"{word}ungen")
    speakers = [(f"{word}a", "user"), ("", "assistant")]
    assert ranked(f"{word}a {word}ing", [f"{word}ed"], speakers=speakers, vectors=False).total[0]
    del speakers
    assert find_quote(f"{word}s", f"Two {word}s")
    with tenant_scope(tenant.id):
        sought = names.Names(salt="", forms=[[names._digest("", f"{word}a")]])
        assert list(names.spans(sought, f"Ask {word}a"))
    assert not is_held(word)
