"""The paths of Anthropic's memory tool. A directory is only a prefix that some file has."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from memoryconsole.integrations.tools.calls import Refusal

ROOT = "/memories"
LEVELS = 2
# Nothing here touches a disk, but a path that a model made may be passed on to what does.
UNSAFE = re.compile(r"[\\\x00-\x1f\x7f]|(?:^|/)\.\.(?:/|$)")


def checked(path: str) -> str:
    decoded = path
    while unquote(decoded) != decoded:
        decoded = unquote(decoded)
    if UNSAFE.search(decoded):
        raise Refusal("Error: A path may not hold `..`, a backslash or a control character.")
    if not f"{path}/".startswith(f"{ROOT}/"):
        raise Refusal(f"Error: The path must be {ROOT}, or start with {ROOT}/.")
    return posixpath.normpath(path)


def parents(path: str) -> list[str]:
    return [str(each) for each in PurePosixPath(path).parents]


def listing(directory: str, files: Iterable[tuple[str, int]]) -> Iterator[str]:
    """Yield a directory's listing, from the path and size of each file below it."""
    sizes = Counter({directory: 0})
    for path, size in files:
        sizes[directory] += size
        parts = path.removeprefix(f"{directory}/").split("/")
        for depth, name in enumerate(parts[:LEVELS], 1):
            if name.startswith(".") or name == "node_modules":
                break
            sizes["/".join([directory, *parts[:depth]]) + "/" * (depth < len(parts))] += size
    for path in sorted(sizes, key=lambda each: each.split("/")):
        yield f"{_size(sizes[path])}\t{path}"


def _size(count: int) -> str:
    scale, unit = next(each for each in ((2**20, "M"), (2**10, "K"), (0, "B")) if count >= each[0])
    return f"{count / (scale or 1):.1f}".removesuffix(".0") + unit
