"""JSON-RPC messages, and what each era of MCP asks of them."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# These begin with `initialize`. Since then, each request names its own version.
HANDSHAKE_VERSIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
CURRENT_VERSIONS = ["2026-07-28"]
META = "io.modelcontextprotocol/"
NAMED_BY = {"tools/call": "name", "resources/read": "uri"}

PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602
NO_RESOURCE, HEADER_MISMATCH, UNSUPPORTED_VERSION = -32002, -32020, -32022

Json = dict[str, Any]


class Fault(Exception):
    def __init__(self, code: int, message: str, *, status: int = 400, **data: Any) -> None:
        self.status = status
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


@dataclass(frozen=True)
class Message:
    method: str
    params: Json
    is_current: bool


def header_text(value: str) -> str:
    """Decode a header, which MCP may wrap in base64. Raise ValueError if it is not UTF-8."""
    wrapped = re.fullmatch(r"=\?base64\?(.*)\?=", value)
    raw = base64.b64decode(wrapped[1], validate=True) if wrapped else value.encode("latin-1")
    return raw.decode()


def id_of(body: Any) -> str | int | None:
    id = body.get("id") if isinstance(body, dict) else None
    return id if type(id) in (str, int) else None


def read(body: Any, headers: Mapping[str, str]) -> Message | None:
    """Check and return a message, or None for a notification or a reply, which get no answer."""
    if not isinstance(body, dict) or body.get("jsonrpc") != "2.0":
        raise Fault(INVALID_REQUEST, "Send a JSON-RPC 2.0 message.")
    if "result" in body or "error" in body:
        return None
    method, params = body.get("method"), body.get("params") or {}
    if not isinstance(method, str) or not isinstance(params, dict):
        raise Fault(INVALID_REQUEST, "`method` must be a string, and `params` an object.")
    if "id" not in body:
        return None
    if id_of(body) is None:
        raise Fault(INVALID_REQUEST, "`id` must be a string or a whole number.")
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    version = headers.get("MCP-Protocol-Version")
    older = version in (None, *HANDSHAKE_VERSIONS) or method == "initialize"
    if older and f"{META}protocolVersion" not in meta:
        return Message(method, params, is_current=False)
    if f"{META}protocolVersion" in meta:
        _require_headers(method, params, headers)
    if version not in CURRENT_VERSIONS:
        data = {"supported": CURRENT_VERSIONS, "requested": version}
        raise Fault(UNSUPPORTED_VERSION, "Unsupported protocol version.", status=400, **data)
    if missing := {f"{META}protocolVersion", f"{META}clientCapabilities"} - meta.keys():
        raise Fault(INVALID_PARAMS, f"`params._meta` lacks {' and '.join(sorted(missing))}.")
    return Message(method, params, is_current=True)


def _require_headers(method: str, params: Json, headers: Mapping[str, str]) -> None:
    """Check that the headers match the body, since a gateway may have decided by them."""
    said = {"MCP-Protocol-Version": params["_meta"][f"{META}protocolVersion"], "Mcp-Method": method}
    if NAMED_BY.get(method) in params:
        said["Mcp-Name"] = params[NAMED_BY[method]]
    for name, value in said.items():
        try:
            matches = header_text(headers[name]) == value
        except (KeyError, ValueError):
            matches = False
        if not matches:
            raise Fault(HEADER_MISMATCH, f"The {name} header does not match the body.")
