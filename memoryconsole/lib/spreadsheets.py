"""CSV that a spreadsheet opens as text."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TextIO

# A spreadsheet skips leading blanks, and some read the full-width signs as formulas too.
FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def write(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    # Without the mark, Excel does not read it as UTF-8.
    file.write("\ufeff")
    append(file, chain([header], rows))


def append(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    # Quoted throughout, so that a semicolon starts no cell where that is the separator.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
