"""A tool's call and its result, as each model API shapes them."""

import json


def chat(*ids, output="ok", name="lookup"):
    calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}} for id in ids
    ]
    results = [{"role": "tool", "tool_call_id": id, "content": output} for id in ids]
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *results]


def responses(*ids, output="ok", name="lookup"):
    return [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        *({"type": "function_call", "call_id": id, "name": name, "arguments": "{}"} for id in ids),
        *({"type": "function_call_output", "call_id": id, "output": output} for id in ids),
    ]


def anthropic(*ids, output="ok", name="lookup"):
    uses = [{"type": "tool_use", "id": id, "name": name, "input": {}} for id in ids]
    results = [{"type": "tool_result", "tool_use_id": id, "content": output} for id in ids]
    return [{"role": "assistant", "content": uses}, {"role": "user", "content": results}]


def ai_sdk(*ids, output="ok", name="lookup"):
    named = [{"toolCallId": id, "toolName": name} for id in ids]
    calls = [{"type": "tool-call", "input": {}, **each} for each in named]
    value = {"type": "json", "value": {"found": output}}
    results = [{"type": "tool-result", "output": value, **each} for each in named]
    return [{"role": "assistant", "content": calls}, {"role": "tool", "content": results}]


SHAPES = [chat, responses, anthropic, ai_sdk]


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text):
    return {"role": "assistant", "content": text}


def assert_valid(messages):
    """Each call is answered before anything else is said, and each result has its call."""
    waiting = []
    for message in messages:
        blocks = message["content"] if isinstance(message.get("content"), list) else []
        calls = [each["id"] for each in message.get("tool_calls", [])]
        calls += [each["id"] for each in blocks if each["type"] == "tool_use"]
        answers = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
        calls += [each["toolCallId"] for each in blocks if each["type"] == "tool-call"]
        answers += [each["toolCallId"] for each in blocks if each["type"] == "tool-result"]
        answers += [message["tool_call_id"]] if "tool_call_id" in message else []
        if message.get("type") == "function_call":
            waiting.append(message["call_id"])
        elif answers or message.get("type") == "function_call_output":
            for id in answers or [message["call_id"]]:
                assert id in waiting, json.dumps(messages)
                waiting.remove(id)
        else:
            assert not waiting, json.dumps(messages)
            waiting = calls
    assert not waiting, json.dumps(messages)
