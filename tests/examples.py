"""Runs the first Python block of a page in docs/connect, as its reader would."""

import io
import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

PAGES = Path(__file__).parent.parent / "docs" / "connect"


def blocks(page, language="python"):
    text = (PAGES / f"{page}.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)


def off_the_loop(function, *args):
    """Once a browser test has run, this thread has an event loop and `asyncio.run` refuses."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


def run_example(page, url, key, *, block=0, typed=(), **environment):
    """Returns what it printed. `environment` can point a model's SDK at a scripted server."""
    code = compile(blocks(page)[block], f"{page}.md", "exec")
    printed = io.StringIO()
    names = {"__name__": "__main__", "print": partial(print, file=printed)}
    names["input"] = mock.Mock(side_effect=[*typed, ""])
    with mock.patch.dict(os.environ, MEMORYCONSOLE_URL=url, MEMORYCONSOLE_KEY=key, **environment):
        off_the_loop(exec, code, names)
    return printed.getvalue()
