import json

from tests.support import run_jobs

ADA = {"subject": "ada"}
TYPED = "I live in Dublin. The door code is 4821.\nWhat should I cook, given the weather?\nThanks\n"
WEATHER = {"name": "weather", "arguments": '{"city": "Dublin"}'}
CALL = {"tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": WEATHER}]}
REPLIES = [{"content": "Noted."}, CALL, {"content": "Try dal."}, {"content": "Enjoy."}]


def script(model, replies, *, streamed=False):
    for reply in replies:
        choice = {"index": 0, "finish_reason": "tool_calls" if reply is CALL else "stop"}
        choice["delta" if streamed else "message"] = {"role": "assistant", **reply}
        body = {"id": "1", "created": 0, "model": "scripted", "choices": [choice]}
        if streamed:
            events = f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n".encode()
            model.respond(200, events, {"Content-Type": "text/event-stream"})
        else:
            model.respond(200, body)


def roles(request):
    return " ".join(each["role"] for each in request["messages"])


def assert_the_chat_had_memory(agent, model):
    first, *_, last = model.requests
    assert "4821" in str(first["messages"][-1])
    assert "4821" not in str(last)
    assert "Is vegetarian" in model.requests[1]["messages"][0]["content"]
    assert roles(last) == "system user assistant user assistant tool assistant user"
    assert json.loads(last["messages"][5]["content"]) == {"city": "Dublin", "sky": "clear"}
    assert agent.ok("GET", "threads", **ADA)["results"][0]["untrusted"]
    run_jobs()
    assert "I live in Dublin" in " ".join(agent.recall("home", **ADA))


def test_the_chat_loop(node, agent, model):
    agent.remember("Is vegetarian", **ADA)
    script(model, REPLIES)
    assert node("chat.js", TYPED) == "Noted.\nTry dal.\nEnjoy.\n"
    assert_the_chat_had_memory(agent, model)


def test_the_route_for_use_chat(node, agent, model):
    agent.remember("Is vegetarian", **ADA)
    script(model, REPLIES, streamed=True)
    shown = json.loads(node("browser.js", TYPED))
    assert [each["item"] for each in agent.thread("chat-2", **ADA)][1:] == shown[1:]
    assert_the_chat_had_memory(agent, model)


def test_the_sdk_accepts_what_a_thread_gives_back(node, model):
    script(model, [CALL, {"content": "No rain."}])
    node("shapes.js")
    assert [roles(each) for each in model.requests] == [
        "user",
        "user assistant tool",
        "user assistant tool assistant user",
    ]


def test_mem0s_npm_client(node, agent):
    assert "Dublin" in node("mem0.js")
    assert "Dublin" in agent.recall("home", **ADA)[0]
    node("mem0_calls.js")
