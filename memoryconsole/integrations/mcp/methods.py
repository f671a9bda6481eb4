"""What each MCP method answers."""

from collections.abc import Callable

from memoryconsole import __version__
from memoryconsole.integrations.mcp import wire
from memoryconsole.integrations.mcp.wire import Fault, Json, Message
from memoryconsole.integrations.tools import toolbox
from memoryconsole.integrations.tools.calls import Answer, Call
from memoryconsole.lib.errors import Forbidden, Invalid
from memoryconsole.recall import profile
from memoryconsole.tenants.models import Permission

SERVER = {"name": "memoryconsole", "title": "Memory Console", "version": __version__}
OFFER = {"capabilities": {"tools": {}, "resources": {}}, "instructions": toolbox.INSTRUCTIONS}
PROFILE = {
    "uri": "memory://profile",
    "name": "profile",
    "description": "A short index of what is remembered about the person, by topic.",
    "mimeType": "text/plain",
}
NOBODY = "This connection names no person. Its host must send Memory-Subject, or use a key for one."


def _initialize(call: Call, message: Message) -> Json:
    asked, known = message.params.get("protocolVersion"), wire.HANDSHAKE_VERSIONS
    return OFFER | {"protocolVersion": asked if asked in known else known[-1], "serverInfo": SERVER}


def _list_tools(call: Call, message: Message) -> Json:
    tools = [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": tool.schema,
            "annotations": tool.hints,
        }
        for name, tool in toolbox.DESCRIBED.items()
        # By permission and not by switch, since a client keeps this list.
        if call.actor.key and tool.needs in call.actor.key.permissions
    ]
    return {"tools": tools}


def _call_tool(call: Call, message: Message) -> Json:
    name = message.params.get("name")
    if not isinstance(name, str) or name not in toolbox.DESCRIBED:
        known = " and ".join(toolbox.DESCRIBED)
        raise Fault(wire.INVALID_PARAMS, f"The tools are {known}.", status=200)
    try:
        answer = toolbox.use(toolbox.TOOLS[name], call, message.params.get("arguments") or {})
    except (Forbidden, Invalid) as problem:
        answer = Answer(str(problem) if call.subject or call.scope else NOBODY, is_error=True)
    result: Json = {"content": [{"type": "text", "text": answer.content}]}
    # Some hosts show a model the structured form in place of the text.
    if answer.data:
        result["structuredContent"] = answer.data | {"message": answer.content}
    return result | {"isError": answer.is_error}


def _has_profile(call: Call) -> bool:
    return bool(call.subject) and call.actor.can(Permission.READ)


def _read_resource(call: Call, message: Message) -> Json:
    if message.params.get("uri") != PROFILE["uri"] or not _has_profile(call):
        code = wire.INVALID_PARAMS if message.is_current else wire.NO_RESOURCE
        raise Fault(code, "There is no such resource." if call.subject else NOBODY, status=200)
    is_off = call.thread and call.reach().is_off
    text = "" if is_off else profile.profile(call.actor, call.subject).block
    content = {"uri": PROFILE["uri"], "mimeType": PROFILE["mimeType"]}
    return {"contents": [content | {"text": text or "Nothing is remembered."}]}


METHODS: dict[str, Callable[[Call, Message], Json]] = {
    "tools/list": _list_tools,
    "tools/call": _call_tool,
    "resources/list": lambda call, _: {"resources": [PROFILE] if _has_profile(call) else []},
    "resources/templates/list": lambda *_: {"resourceTemplates": []},
    "resources/read": _read_resource,
}
HANDSHAKE = METHODS | {"initialize": _initialize, "ping": lambda *_: {}}
CURRENT = METHODS | {
    "server/discover": lambda *_: OFFER | {"supportedVersions": wire.CURRENT_VERSIONS}
}


def answer(call: Call, message: Message) -> Json:
    method = (CURRENT if message.is_current else HANDSHAKE).get(message.method)
    if method is None:
        # To an older client, a 404 says that its session has ended.
        raise Fault(wire.NO_METHOD, "Method not found.", status=404 if message.is_current else 200)
    result = method(call, message)
    if not message.is_current:
        return result
    # Never cached, so that a deletion holds for the very next read.
    fresh = {} if message.method == "tools/call" else {"ttlMs": 0, "cacheScope": "private"}
    return result | fresh | {"resultType": "complete", "_meta": {f"{wire.META}serverInfo": SERVER}}
