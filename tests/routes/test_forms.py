"""Walks every form: it acts only for whoever it was shown to, and once."""

import re

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.forms import BaseFormSet
from django.urls import resolve
from django.utils import timezone

from memoryconsole.console.sending import stamps
from memoryconsole.server.middleware import KEYED
from memoryconsole.settings.outbound import hosts_and_networks
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Role, Subject
from tests.console.forms import Browser, Form, forms_on
from tests.imports.steps import bring, preview
from tests.privacy.desk import DESK, latest
from tests.receiver import Receiver
from tests.routes import test_administration, test_health, test_imports, test_signin, test_webhooks
from tests.routes.requests import MISSING, OFFICER_PAGES, PAGES, SETTINGS_PAGES, STAFF_PAGES
from tests.routes.test_every_route import OAUTH, routes
from tests.routes.walk import fill
from tests.signin.conftest import provider, running_provider  # noqa: F401
from tests.support import Staff, as_owner, member_link
from tests.webhooks.hooks import Hook

# These act on the link, credentials or organisation that they carry, or only end a session.
ENTRANCES = re.compile(
    r"(link|setup|invitations|downloads|requests|privacy)/.*|account/(sign-.*|reset.*|inactive|tenants)"
)
# A login's own. Signing in as another replaces the CSRF token, which refuses them.
OF_THE_LOGIN = re.compile(r"account/(password|app|recovery-codes/).*")

HOLD = {"ground": "legal_claims", "review_on": "2999-01-01", "keeps_memories": "on"}
INTAKE = {"right": "access", "regime": "eu", "received_on": "2026-01-01", "name": "Mira"}
ENDPOINT = {"name": "Other", "url": "{receiver}", "topics": "held"}
# Those that the other walks only open. What is not given here is sent as the page shows it.
MORE = {
    "/me/assistants": {"label": "Mine"},
    "/me/data/erase": {"sure": "on"},
    "/account": {"name": "Kim"},
    "/staff/agents/keys/new": {"agent_name": "New", "permissions": "read", "reach": "everyone"},
    "/staff/connect": {"agent_name": "New"},
    "/staff/evaluation": {},
    "/staff/evaluation/runs/{run}": {},
    "/staff/evaluation/cases/upload": {"file": b"query,subject,answer\nbees?,mira,Yes\n"},
    "/staff/learning": {},
    "/staff/learning/playground": {"text": "I live in Cork."},
    "/staff/learning/settings": {},
    "/staff/organisation": {"name": "Acme"},
    "/staff/policy": {},
    "/staff/policy/try": {"content": "Keeps bees"},
    "/staff/procedures/new": {
        "scope": "team:support",
        "title": "Greet",
        "when": "Asked",
        "steps": "Smile",
    },
    "/staff/reason": {"stated-purpose": "other", "stated-note": "1"},
    "/staff/recall": {"query": "bees"},
    "/staff/search": {"q": "bees"},
    "/staff/scopes/new": {"name": "team:new"},
    "/staff/versions/{version}/evidence": {
        "form-INITIAL_FORMS": 0,
        "form-0-name": "Usual",
        "form-0-type": "representative",
        "form-0-passed": "yes",
    },
    "/staff/webhooks/new": ENDPOINT,
    "/staff/webhooks/{endpoint}/edit": ENDPOINT,
    "/staff/browse/people/{subject}": {"words": "bees"},
    f"{DESK}/settings": {},
    f"{DESK}/retention": {},
    f"{DESK}/retention/close": {"name": "team:support", "act": "close"},
    f"{DESK}/requests/{{case}}/correct": {"name": "Changed"},
    f"{DESK}/people/{{subject}}/objection": {},
    f"{DESK}/requests/new": INTAKE,
    f"{DESK}/requests/{{case}}": {"q": "mira"},
    f"{DESK}/requests/{{case}}/memories/{{memory}}": {"content": "Changed"},
    f"{DESK}/people": {"q": "mira"},
    f"{DESK}/people/{{subject}}": {"words": "bees"},
    f"{DESK}/people/{{subject}}/merge": {"q": "tom"},
    f"{DESK}/people/{{subject}}/hold": HOLD,
    f"{DESK}/erasures/{{erasure}}": {},
    f"{DESK}/exports/{{export}}": {},
}
OTHER_WALKS = [
    *(*PAGES, *STAFF_PAGES, *SETTINGS_PAGES, *OFFICER_PAGES),
    *(*test_administration.REQUESTS, *test_imports.REQUESTS, *test_webhooks.REQUESTS),
    *(*test_health.SEARCHES, *test_health.HEALTH, *test_signin.ADMINS),
]


def pages(kind=None):
    """Each route of the console, with an address for it. Without a kind, the signed-in ones."""
    for route, _view in routes():
        address = "/" + re.sub("<.*?>", MISSING, re.sub("<int:.*?>", "1", route))
        if address.startswith((*KEYED, "/api/", "/readyz", "/metrics")):
            continue
        apart = ENTRANCES.fullmatch(route) or OF_THE_LOGIN.fullmatch(route) or OAUTH.match(route)
        if kind.fullmatch(route) if kind else not apart:
            yield route, address


def rows_written():
    """By this transaction so far, but for sessions, which hold the notices."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables
               WHERE relname <> 'tenants_session'"""
        )
        return cursor.fetchone()[0]


def test_every_posted_form_has_the_tag_that_stamps_it():
    forms = [
        (path.name, form)
        for path in (settings.ASSETS_DIR / "templates").rglob("*.html")
        for form in re.findall(r"<form\b.*?</form>", path.read_text(), re.S)
        if re.search('method="post"|hx-post', form)
    ]
    assert len(forms) > 80
    assert [name for name, form in forms if "{% csrf_token %}" not in form] == []


def test_no_form_acts_for_someone_that_it_was_not_shown_to(tenant, mira):
    kim = Staff(tenant, *Role.values, subject="tom")
    [shown_to_mira] = forms_on(mira.page("/me/add"))[-1].fields["stamp"]
    answers = {route: kim.post(address, {"stamp": shown_to_mira}) for route, address in pages()}
    forms = {route: answer for route, answer in answers.items() if answer.status_code != 405}
    assert len(forms) > 90
    assert [route for route, answer in forms.items() if "another person" not in answer.text] == []


def test_no_form_of_a_login_acts_for_the_next_one(tenant, admin):
    browser = Browser(admin)
    hidden = browser.form("/account/password/set", "Save password").fields
    browser.send(browser.form(member_link(tenant, "kim@example.com", "admin")[1], "Continue"))
    answers = [browser.send(Form(address, hidden)) for _route, address in pages(OF_THE_LOGIN)]
    assert len(answers) > 4
    assert all("from an earlier sign-in" in each.text for each in answers)


def as_shown(visitor, address):
    """What the page's own form holds before anything is typed."""
    context, fields = visitor.get(address).context or {}, []
    for each in (context[name] for name in ("form", "sections") if name in context):
        forms = [each.management_form, *each] if isinstance(each, BaseFormSet) else [each]
        fields += [field for form in forms for field in form]
    values = {each.html_name: each.value() for each in fields}
    return {name: value for name, value in values.items() if value not in (None, False, "")}


def test_every_form_acts_once(tenant, mira, admin, victim, settings, provider):  # noqa: F811
    settings.OUTBOUND_ALLOW = hosts_and_networks("127.0.0.1")
    kim = Staff(tenant, *Role.values, email="kim@example.com")
    kim.post("/staff/members/invite", {"email": "lee@example.com", "roles": "admin"})
    imports = {
        "own_done": bring(mira, "Keeps goats")[-36:],
        "own_waiting": preview(mira, "Keeps ducks")[-36:],
        "done": bring(kim, "Keeps geese", subject="mira")[-36:],
        "waiting": preview(kim, "Keeps pigs", subject="mira")[-36:],
    }
    with Receiver() as server:
        Hook(kim, server, "Copy").do("test")
    as_owner("UPDATE privacy_erasure SET state = 'failed'")
    ids = victim | imports
    ids |= {
        "receiver": server.url,
        "colleague": str(admin.member.id),
        "invitation": latest("tenants_invitation"),
        "endpoint": latest("webhooks_endpoint"),
        "delivery": latest("webhooks_delivery"),
    }
    more = MORE | {"/staff/sign-in": provider.register(tenant) | {"for_staff": "on"}}
    sendings = [(p, data) for p, method, data in OTHER_WALKS if method == "POST" and p not in more]
    walked, not_acted = set(), {}
    for path, data in [*sendings, *more.items()]:
        address, visitor = fill(path, ids), mira if path.startswith("/me") else kim
        fields = (as_shown(visitor, address) if path in more else {}) | fill(data, ids)
        fields["stamp"] = visitor.stamp(address)

        def send(visitor=visitor, address=address, fields=fields):
            files = {
                n: SimpleUploadedFile("a.csv", v) for n, v in fields.items() if isinstance(v, bytes)
            }
            return Browser(visitor, strict=False).post(address, fields | files)

        with tenant_scope(tenant.id):
            if path.endswith("}/objection"):
                Subject.objects.update(objected_at=timezone.now())
            first, written, second = send(), rows_written(), send()
            if first.status_code == 302:
                assert rows_written() == written, address
                assert (second.status_code, second["Location"]) == (302, first["Location"]), address
                assert "/account/sign-in" not in first["Location"], address
            else:
                errors = first.context["form"].errors if "form" in (first.context or {}) else {}
                not_acted[path] = f"{first.status_code} {list(errors)}"
            transaction.set_rollback(True)
        walked.add(resolve(address).route)
    assert not not_acted, str(not_acted)
    refusing = {"stamp": stamps.make("someone else")}
    forms = {route for route, address in pages() if kim.post(address, refusing).status_code != 405}
    assert not forms - walked, str(forms - walked)
