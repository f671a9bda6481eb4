"""The examples in docs/connect. They are read from there, so what is shown is what tests run."""

import re
import shlex
from dataclasses import dataclass
from functools import cache

from django.conf import settings

PAGES = ["http", "python", "mcp", "anthropic", "openai-agents", "langgraph", "mem0"]
BLOCK = re.compile(r"^```(\w+)\n(.*?)\n```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Snippet:
    name: str
    title: str
    # Each language and its code.
    blocks: list[tuple[str, str]]


@cache
def _read(name: str) -> Snippet:
    """Read a page's title, its install commands and its first example."""
    text = (settings.ASSETS_DIR / "docs" / "connect" / f"{name}.md").read_text(encoding="utf-8")
    blocks = BLOCK.findall(text)
    example = next(at for at, (_, code) in enumerate(blocks) if not code.startswith("pip "))
    return Snippet(name, text.partition("\n")[0].removeprefix("# "), blocks[: example + 1])


def filled(url: str, token: str) -> list[Snippet]:
    values = {"MEMORYCONSOLE_URL": url, "MEMORYCONSOLE_KEY": token}
    return [_fill(_read(name), values) for name in PAGES]


def _fill(snippet: Snippet, values: dict[str, str]) -> Snippet:
    """Put the values in a JSON configuration, or in shell exports, so that code holds no key."""
    *install, (language, code) = snippet.blocks
    if language == "json":
        code = re.sub(r"\$\{(\w+)\}", lambda found: values[found[1]], code)
        return Snippet(snippet.name, snippet.title, [(language, code)])
    shell = [f"export {name}={shlex.quote(value)}" for name, value in values.items()]
    shell += [each for _, each in install]
    return Snippet(snippet.name, snippet.title, [("sh", "\n".join(shell)), (language, code)])
