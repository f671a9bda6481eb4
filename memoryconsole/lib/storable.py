"""The text and the times that can be stored, whichever way they come in."""

import re

# PostgreSQL refuses NUL, and half a surrogate pair cannot be encoded.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")
YEARS = range(1900, 9001)
