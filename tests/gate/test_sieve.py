import re

import pytest

from memoryconsole.gate import sieve


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"(?i)ŞIFRE", "şifre"),
        ("(?i)şifre", "Ş\u0130FRE"),
        (r"(?<!\w)token", "ก\u0e34token"),
        (r"\btoken", "a\u203ftoken"),
        (r"is\ssecret", "is\x1fsecret"),
        (r"secret", "\ud800 secret"),
        (r"(?:a|b)*c", "ab" * 100_000 + "c"),
    ],
    ids=["case", "dotted", "mark", "connector", "separator", "surrogate", "deep"],
)
def test_it_finds_what_re_finds_where_the_two_engines_differ(pattern, text):
    compiled = re.compile(pattern)
    expected = [each.span() for each in compiled.finditer(text)]
    assert expected
    assert [each.span() for each in sieve.finditer(compiled, text)] == expected


def test_a_patterns_flags_hold():
    pattern = re.compile(r"pass . word", re.VERBOSE | re.IGNORECASE | re.DOTALL)
    assert sieve.sub(pattern, "-", "a PASS\nword") == "a -"
    assert not sieve.has(pattern, "a pass  word")
