"""Patterns made of people's own words, which no cache may keep after an erasure."""

import regex


def uncached(source: str) -> "regex.Pattern[str]":
    """Compile a pattern that ignores case. `re` and `regex` would both keep its source."""
    pattern = regex.compile(source, regex.IGNORECASE, cache_pattern=False)
    # The library notes the source even so.
    regex.purge()
    return pattern
