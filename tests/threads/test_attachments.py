import base64
import json
import zlib

import pytest

from memoryconsole.lib import limits
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Learning
from memoryconsole.threads import attachments, items
from memoryconsole.threads.window import CUT
from tests import fakes
from tests.privacy.desk import erase, export
from tests.support import as_owner, codes, columns_holding, run_jobs
from tests.threads.files import encoded, picture
from tests.threads.shapes import assistant, responses, user

ADDRESS = "https://photos.example/harbour.jpg"


def sent(*parts):
    return {"role": "user", "content": list(parts)}


def openai(data, **options):
    return {"type": "input_image", "image_url": encoded(data, "image/png"), **options}


def anthropic(data, kind="image"):
    return {"type": kind, "source": {"type": "base64", "data": encoded(data)}}


def test_images_and_files_are_counted_as_providers_count_them():
    square, photo = picture(1024, 1024), picture(3840, 2160, "JPEG")
    pages = b"<</Type/Pages>> <</Type /Page>> <</Type/Page>>"
    packed = b"%PDF-1.5 <</Type/ObjStm/Filter/FlateDecode>>stream\n" + zlib.compress(pages)
    listing = {"type": "json", "value": [{"type": "file", "url": ADDRESS}]}
    for part, expected in [
        # These three are in Anthropic's own table.
        (anthropic(picture(200, 200, "GIF")), 64),
        (anthropic(picture(1000, 1000, "WEBP")), 1296),
        (anthropic(photo), 4784),
        (openai(square), 1229),
        (openai(photo, detail="auto"), 2765),
        (openai(photo, detail="original"), 9792),
        ({"type": "image_url", "image_url": {"url": encoded(square), "detail": "low"}}, 308),
        ({"type": "input_image", "file_id": "file-1"}, 1440),
        ({"type": "file", "mediaType": "image/png", "url": encoded(square, "image/png")}, 1369),
        ({"type": "file", "mediaType": "image/png", "data": encoded(square)}, 1369),
        ({"type": "image", "image": ADDRESS}, 1610),
        (anthropic(b"%PDF-1.4 " + pages, "document"), 6000),
        ({"type": "input_file", "file_data": encoded(packed, "application/pdf")}, 6000),
        ({"type": "file", "file": {"file_data": encoded(b"one two " * 50, "text/plain")}}, 100),
        ({"type": "input_audio", "input_audio": {"data": encoded(bytes(1_000_000))}}, 2000),
        ({"type": "document", "source": {"type": "text", "data": "abcd" * 100}}, 0),
        ({"type": "tool-result", "output": listing}, 0),
    ]:
        marked, files = attachments.split(sent(part))
        assert attachments.cost(marked) == expected, marked
        assert expected < items.size(marked) < expected + 120
        assert attachments.filled(marked, files) == sent(part)


def test_a_photo_from_append_to_erasure(agent, host, tenant, model):
    with tenant_scope(tenant.id):
        Learning.objects.create(uses_model=True)
    # Its base64 spells out a key, as that of a large enough image may.
    start, key = picture(300, 300, noisy=True), fakes.aws_key()
    part = openai(start + bytes(-len(start) % 3) + base64.b64decode(f"////{key}////"))
    url = part["image_url"]
    said = sent({"type": "input_text", "text": "I live in Cork"}, part)
    first = agent.context("t", messages=[user("Hi"), assistant("Hello"), said])
    assert (first["messages"][-1], first["appended"]["reasons"]) == (said, [])
    agent.add("t", assistant("A harbour"), user("Thanks"))
    later = agent.context("t", token_budget=1000, memory_tokens=0)
    assert (later["messages"][2], later["trimmed_turns"]) == (said, 0)
    assert key in url
    run_jobs()
    assert "I live in Cork" in str(model.requests)
    assert "base64" not in str(model.requests)
    assert agent.search("Cork")[0] == "I live in Cork"
    assert columns_holding(url[500:540]) == {"threads_attachment.data"}

    for fork in ("f", "g"):
        agent.ok("POST", "threads/t/forks", {"subject": "mira", "to": fork, "position": 3})
    assert agent.ok("POST", "threads/g/pop", {"subject": "mira"})["message"]["item"] == said
    agent.ok("DELETE", "threads/t/messages", subject="mira")
    assert agent.thread("f")[-1]["item"] == said
    files = export(host)
    [record] = json.loads(files["records/threads_attachment.json"])
    assert (record["data"], record["mark"] in files["messages.json"]) == (url, True)
    assert erase(host)["state"] == "done"
    assert as_owner("SELECT 1 FROM threads_attachment") == []


def test_a_text_file_loses_its_secrets(agent):
    secret = fakes.github_token()
    for encoding in ("utf-8", "latin-1"):
        file = {"type": "file", "url": encoded(f"Köln {secret}".encode(encoding), "text/plain")}
        assert codes(agent.add("t", {"role": "user", "parts": [file]})) == ["secret_removed"]
        [kept] = agent.thread("t")[-1]["item"]["parts"]
        assert kept["url"] == encoded("Köln [removed]".encode(encoding), "text/plain")
    agent.add("t", sent({"type": "file", "data": fakes.aws_key()}))
    assert agent.thread("t")[-1]["item"]["content"] == [{"type": "file", "data": "[removed]"}]


@pytest.mark.parametrize(
    ("parts", "limit"),
    [
        ([openai(b"a" * (limits.ITEM_BYTES + 1))], limits.ITEM_BYTES),
        ([{"type": "input_text", "text": "a" * limits.ITEM_BYTES}], limits.ITEM_BYTES),
        ([openai(picture(1, 1, seed=n)) for n in range(101)], limits.LIST_ITEMS),
    ],
)
def test_limits(agent, parts, limit):
    body = {"subject": "mira", "messages": [sent(*parts)]}
    answer = agent.send("POST", "threads/t/messages", body)
    assert (answer.status_code, f" {limit} " in answer.json()["detail"]) == (400, True)


def test_a_tools_screenshot_is_left_out_only_for_want_of_room(agent):
    output = [{"type": "input_text", "text": "The page"}, openai(picture(1920, 1080))]
    agent.add("t", user("Look"), *responses("a", output=output))
    assert agent.context("t")["messages"][-1]["output"] == output
    assert agent.context("t", token_budget=500)["messages"][-1]["output"] == "The page" + CUT


def test_a_new_photo_is_not_taken_for_one_that_the_person_deleted(agent, mira):
    old, new = (sent(openai(picture(8, 8, seed=n))) for n in (1, 2))
    agent.add("t", old)
    [(id,)] = as_owner("SELECT id FROM threads_thread")
    mira.submit(f"/me/conversations/{id}/delete")
    agent.add("t", old, new)
    assert [each["item"] for each in agent.thread("t")] == [new]
