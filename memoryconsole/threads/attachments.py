"""Takes the images and files out of an item, and puts them back. Plain values in and out.

A stored item has a short mark in place of each. So nothing that reads or changes its text ever
meets their bytes, and only an answer that gives the item to its caller has to load them.
"""

import base64
import binascii
import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from memoryconsole.gate.minimise import Minimiser
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.search import tokens
from memoryconsole.threads import arguments, media

Part = dict[str, Any]
# By mark, each as it was sent: base64, or a data URL.
Files = dict[str, str]

# The types of the parts that hold them, in OpenAI's, Anthropic's, the AI SDK's and Mem0's shapes.
OPENAI_IMAGES = {"image_url", "input_image", "computer_screenshot", "image_generation_call"}
IMAGES = OPENAI_IMAGES | {"image", "image-data", "image-url"}
PARTS = IMAGES | {"file", "input_file", "document", "input_audio", "audio", "media"}
PARTS |= {"file-data", "file-url", "reasoning-file", "pdf_url", "mdx_url"}
FIELDS = {"data", "url", "image", "image_url", "file_data", "result"}
REFERENCES = {"url", "image", "image_url", "file_url", "file_id", "data"}

ENCODED = re.compile(r"(data:[^,]{0,200};base64,)?([A-Za-z0-9+/_\r\n-]++)={0,2}\s*")
MARK = re.compile(r"\[(?:image|PDF|text|file), \d{1,9} bytes, (\d{1,12}) tokens, [0-9a-f]{16}\]")
NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a]")
# A shorter run of such letters may be an id or a key.
FEWEST_BARE_CHARS = 256


def split(item: Any, clean: Minimiser | None = None) -> tuple[Any, Files]:
    """Return the item with marks, and what they stand for. `clean` is applied to text files."""
    files: Files = {}

    def marked(value: Any, field: str, part: Part | None) -> Any:
        if isinstance(value, list):
            return [marked(each, "", None) for each in value]
        if isinstance(value, dict):
            kind = str(value.get("type"))
            part = value if kind in PARTS else None if kind == "text" else part
            return {name: marked(each, name, part) for name, each in value.items()}
        if part and field in FIELDS and isinstance(value, str):
            if found := _take(value, part, clean):
                value, files[found[0]] = found
            if len(files) > limits.LIST_ITEMS:
                raise Invalid(f"An item has at most {limits.LIST_ITEMS} files.", field="messages")
        return value

    return marked(item, "", None), files


def _take(sent: str, part: Part, clean: Minimiser | None) -> tuple[str, str] | None:
    """Return the mark for a file and what to keep of it, or None if this is no file."""
    if not (match := ENCODED.fullmatch(sent)):
        return None
    prefix, letters = match[1] or "", match[2]
    try:
        data = base64.b64decode(letters + "==", altchars=b"-_")
    except binascii.Error:
        return None
    certain = bool(prefix) or len(letters) >= FEWEST_BARE_CHARS
    if size := media.image_size(data):
        kind, cost = "image", media.image_tokens(size, _rule(part))
    elif data.startswith(b"%PDF-"):
        kind, cost = "PDF", media.pdf_tokens(data)
    elif not NOT_TEXT.search(data) and (certain or data.isascii()):
        if len(data) > limits.ITEM_BYTES:
            raise Invalid(f"A text file has at most {limits.ITEM_BYTES} bytes.", field="messages")
        text, encoding = _as_text(data)
        if clean and (cleaned := clean.text(text)) != text:
            text, data = cleaned, cleaned.encode(encoding)
            sent = prefix + base64.b64encode(data).decode()
        kind, cost = "text", tokens.estimate(text)
    elif certain:
        kind, cost = "file", _unread_tokens(part, len(data))
    else:
        return None
    digest = hashlib.sha256(sent.encode()).hexdigest()[:16]
    return f"[{kind}, {len(data)} bytes, {cost} tokens, {digest}]", sent


def _as_text(data: bytes) -> tuple[str, str]:
    """Return the text, and an encoding that gives the same bytes back."""
    try:
        return data.decode(), "utf-8"
    except UnicodeDecodeError:
        return data.decode("latin-1"), "latin-1"


def _rule(part: Part) -> media.Rule:
    """Return OpenAI's rule for its shapes, and else Anthropic's, which counts more."""
    if part["type"] not in OPENAI_IMAGES:
        return media.ANTHROPIC
    detail = dict(_strings(part)).get("detail", "")
    return media.OPENAI.get(detail, media.OPENAI["high"])


def _unread_tokens(part: Part, length: int = 0) -> int:
    if part["type"] in IMAGES or str(part.get("mediaType")).startswith("image"):
        return media.image_tokens(None, _rule(part))
    return media.file_tokens(length)


def _strings(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _strings(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _strings(each)
    elif isinstance(value, str):
        yield field, value


def marks(item: Any) -> list[str]:
    return [text for field, text in _strings(item) if field in FIELDS and MARK.fullmatch(text)]


def cost(item: Any) -> int:
    """Return the tokens for an item's images and files, whether it holds them or names them."""
    held = sum(int(found[1]) for found in map(MARK.fullmatch, marks(item)) if found)
    return held + sum(map(_unread_tokens, _named(item)))


def _named(value: Any) -> Iterator[Part]:
    """Yield the parts that give only an address or an id. A tool's JSON holds no parts."""
    if isinstance(value, list):
        for each in value:
            yield from _named(each)
    elif isinstance(value, dict) and not arguments.is_invocation(value):
        if str(value.get("type")) in PARTS:
            given = dict(_strings(value))
            if given.keys() & REFERENCES and "text" not in given.values() and not marks(value):
                yield value
        elif value.get("type") != "json":
            yield from _named([value.get(name) for name in ("content", "parts", "output", "value")])


def filled(value: Any, files: Mapping[str, str]) -> Any:
    """Return an item with these files in place of their marks."""
    if not files:
        return value
    if isinstance(value, dict):
        return {name: filled(each, files) for name, each in value.items()}
    if isinstance(value, list):
        return [filled(each, files) for each in value]
    return files.get(value, value) if isinstance(value, str) else value
