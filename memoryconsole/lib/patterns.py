"""Patterns made of people's own words, which no cache may keep after an erasure."""

import regex


def uncached(source: str) -> "regex.Pattern[str]":
    """It ignores case. `re.compile` and `regex.compile` would both hold on to the source."""
    pattern = regex.compile(source, regex.IGNORECASE, cache_pattern=False)
    # The library notes the source even so.
    regex.purge()
    return pattern
