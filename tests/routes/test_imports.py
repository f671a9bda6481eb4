from django.test import Client

from memoryconsole.tenants.models import Role
from memoryconsole.tenants.setup import create_tenant
from tests.imports.steps import bring, preview
from tests.privacy.desk import subject_id
from tests.routes.walk import EVERYTHING, assert_get_nothing, assert_pages_work, call
from tests.support import Agent, Person, Staff, Visitor, as_owner


def requests(root, waiting, done):
    return [
        (root, "GET", {}),
        (root, "POST", {"text": "Keeps bees", "subject": "mira"}),
        (f"{root}/{waiting}", "GET", {}),
        (f"{root}/{waiting}", "GET", {"edit": 1}),
        (f"{root}/{waiting}", "POST", {"action": "choose"}),
        (f"{root}/{done}", "GET", {}),
        (f"{root}/{done}", "POST", {"action": "undo"}),
        *(
            (f"{root}/{waiting}", "POST", {"action": action, "number": 1})
            for action in ("start", "discard", "leave_out", "put_back")
        ),
    ]


OWN = requests("/me/imports", "{own_waiting}", "{own_done}")
STAFF = requests("/staff/imports", "{waiting}", "{done}")
REQUESTS = OWN + STAFF


def test_import_pages(tenant, host, mira, admin, reviewer, officer):
    texts = [f"Keeps zzsecret {n} <zz>\nReads zzsecret {n} <zz>" for n in range(4)]
    paths = {
        "own_done": bring(mira, texts[0]),
        "own_waiting": preview(mira, texts[1]),
        "done": bring(admin, texts[2], subject="mira"),
        "waiting": preview(admin, texts[3], subject="mira"),
    }
    victim = {name: path[-36:] for name, path in paths.items()} | {"subject": subject_id("mira")}
    other = create_tenant("other")
    namesake, tom = Person(Agent(other, "App", can=EVERYTHING), "mira"), Person(host, "tom")
    assert_get_nothing([namesake, tom, admin, Visitor()], OWN, tenant, victim)
    outsiders = [Staff(other, *Role.values), mira, reviewer, officer, Visitor()]
    assert_get_nothing(outsiders, STAFF, tenant, victim)
    for request in STAFF:
        assert {call(each, request, victim).status_code for each in (reviewer, officer)} == {403}
    # Neither reaches the other's by their own door.
    assert mira.get(f"/me/imports/{victim['done']}").status_code == 404
    assert admin.get(f"/staff/imports/{victim['own_done']}").status_code == 404
    assert_pages_work(mira, OWN, tenant, victim)
    assert_pages_work(admin, STAFF, tenant, victim)


def test_an_upload_needs_its_csrf_token(mira):
    strict = Client(enforce_csrf_checks=True)
    strict.cookies = mira.cookies
    token = strict.get("/me/imports").context["csrf_token"]
    pasted = {"text": "Keeps bees", "stamp": mira.stamp("/me/imports")}
    assert strict.post("/me/imports", pasted).status_code == 403
    assert as_owner("SELECT id FROM transfer_import") == []
    sent = strict.post("/me/imports", pasted | {"csrfmiddlewaretoken": token})
    assert sent.status_code == 302
