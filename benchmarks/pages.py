"""Every console page in the URL configuration: its time over HTTP, and its number of queries.

Import this after `installation.use_home`.
"""

import http.client
import logging
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

import crowd
from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver
from installation import Installation
from report import p50, table, verdict

from memoryconsole.console.forms import TABS
from memoryconsole.console.reviews.forms import INBOX_TABS
from memoryconsole.demo import sample
from memoryconsole.health import readings
from memoryconsole.health.figures import FIGURES
from memoryconsole.memories.models import Memory
from memoryconsole.privacy import addresses, erasure, exports, requests
from memoryconsole.privacy.models import Erasure, Request
from memoryconsole.reviews.models import Operation
from memoryconsole.tenants import links, members, setup
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Role, Subject, Tenant

LIMIT_MS, REPEATS = 300, 3
STAFF = "everything@example.com"
# Not pages of a tenant's: the API, signing in, and files.
NOT_PAGES = re.compile(
    r"|readyz|metrics|mcp|(api|mem0|oauth|\.well-known|account|sign-in|link|setup|invitations)/.*"
    r"|(accent|logo|downloads|me/data/copy)/.*|.*(/download|/file|\.csv|\.jsonl|\.zip)"
)

THEIR_SCOPES = "scope_id IN (SELECT id FROM tenants_scope WHERE subject_id = %(subject)s)"
THEIR_MEMORY = f"memories_memory WHERE state = 'active' AND {THEIR_SCOPES}"
THEIR_THREAD = "threads_thread WHERE subject_id = %(subject)s"
# Where an id in a route comes from, by what precedes it.
ROWS = {
    "memories": THEIR_MEMORY,
    "conversations": THEIR_THREAD,
    "threads": THEIR_THREAD,
    "people": "tenants_subject WHERE id = %(subject)s",
    "inbox": f"""memories_revision WHERE review = 'quarantined' AND memory_id IN
                 (SELECT id FROM memories_memory WHERE {THEIR_SCOPES})""",
    "procedures": "memories_memory WHERE kind = 'procedure'",
    "actions": "recall_agentaction WHERE true",
    "operations": "reviews_operation WHERE true",
    "agents": "tenants_agent WHERE name IN ('Bench', 'Support')",
    "members": "tenants_member WHERE true",
    "keys": "tenants_key WHERE NOT personal",
    "webhooks": "webhooks_endpoint WHERE true",
    "deliveries": "webhooks_delivery WHERE true",
    "scopes": "tenants_scope WHERE subject_id IS NULL",
    "passes": "consolidation_pass WHERE true",
    "requests": "privacy_request WHERE subject_id = %(subject)s",
    "holds": "tenants_hold WHERE true",
    "erasures": "privacy_erasure WHERE true",
    "exports": "privacy_export WHERE true",
    "runs": "evaluation_run WHERE true",
    "cases": "evaluation_case WHERE true",
    "answers": "recall_recall WHERE subject_id = %(subject)s",
}
# Besides each route as it is. A dictionary is posted, as searches are.
VARIANTS = {
    "me": [*(f"show={tab}" for tab in TABS if tab), "q=train", "page=2"],
    "staff/audit": ["page=20"],
    "staff/search": [{"q": "mira"}, {"q": "train"}],
    "staff/inbox": [f"tab={tab}" for tab in INBOX_TABS if tab != "held"],
    "staff/browse": [
        {"words": "train"},
        {"source": "web"},
        {"status": "paused"},
        {"scope": "team:"},
    ],
    "staff/browse/people": [{"q": "mira"}],
    "staff/actions": ["flagged=1"],
    "staff/learning": ["failed=1"],
    "staff/privacy": ["closed=1"],
    "staff/privacy/people": [{"q": "mira"}, {"q": "example.com"}],
    "staff/privacy/people/<uuid:id>": [{"q": "train"}],
}
# These mean nothing without one.
NEEDED = {
    "me/delete": ["id={memories}"],
    "me/pause": ["id={memories}"],
    "staff/privacy/erasures/new": ["subject={people}", "memory={memories}", "thread={threads}"],
}
ONE_PERSON = re.compile(
    r"me\b.*|staff/(memories|browse/memories|(privacy|browse)/people|inbox|learning/threads)/<.*|.*/erasures/new"
)


@dataclass
class Page:
    label: str
    path: str
    form: dict | None = None


def routes(resolver: URLResolver | None = None, prefix: str = "") -> Iterator[str]:
    for each in (resolver or get_resolver()).url_patterns:
        if isinstance(each, URLResolver):
            yield from routes(each, prefix + str(each.pattern))
        elif (route := prefix + str(each.pattern)) == "staff/health/<slug:code>":
            yield from (f"staff/health/{name}" for name in FIGURES)
        elif not NOT_PAGES.fullmatch(route):
            yield route


def furnish(server: Installation, slug: str) -> None:
    """The demo's sample, and what it lacks for every page to have something to show."""
    tenant = Tenant.objects.filter(slug=slug).first() or setup.create_tenant(slug)
    with tenant_scope(tenant.id):
        if Subject.objects.filter(external_id=sample.PERSON).exists():
            return
        sample.fill(Actor(tenant))
        member = members.save_member(Actor(tenant), STAFF, roles=Role.values)
        staff = Actor(tenant, member=member)
        person = Subject.objects.get(external_id=sample.PERSON)
        requests.take_in(staff, Request.Right.RECTIFICATION, subject=person)
        exports.start(staff, Subject.objects.get(external_id="ines"))
        memory = Memory.objects.filter(scope__subject__external_id="jonas").earliest("created_at")
        erasure.start(staff, erasure.of_memory(staff, memory.id))
        Operation.objects.create(
            type=Operation.Type.RETRACT, author=member, finished_at=memory.created_at
        )
    while server.value("SELECT count(*) FROM jobs_job WHERE due_at <= now()"):
        time.sleep(0.25)


class Visit:
    """One tenant's pages, as one person and as a member with every role."""

    def __init__(self, server: Installation, slug: str, subject: str) -> None:
        self.server, self.tenant = server, Tenant.objects.get(slug=slug)
        system, self.clients = Actor(self.tenant), {}
        with tenant_scope(self.tenant.id):
            self.subject = Subject.objects.get(external_id=subject)
            paths = {
                True: links.create_console_link(system, subject)[1],
                False: links.create_member_link(system, members.save_member(system, STAFF))[1],
            }
            self.by_link = {
                "requests/<str:token>": addresses.path(Request.objects.earliest("created_at")),
                "receipts/<str:token>": addresses.path(Erasure.objects.earliest("created_at")),
            }
        for personal, path in paths.items():
            self.clients[personal] = Client(headers={"Host": "localhost"})
            self.clients[personal].post(path)

    def id(self, kind: str) -> str:
        """Where none is known, one that gives a 404, so that the page is reported as left out."""
        query = f"SELECT id FROM {ROWS.get(kind)} AND tenant_id = %(tenant)s LIMIT 1"
        known = {"subject": self.subject.id, "tenant": self.tenant.id}
        row = kind in ROWS and self.server.sql.execute(query, known).fetchone()
        return str(row[0]) if row else "00000000-0000-0000-0000-000000000000"

    def pages(self, route: str) -> Iterator[Page]:
        path = re.sub(r"(\w+)/<uuid:\w+>", lambda m: f"{m[1]}/{self.id(m[1])}", route)
        path = path.replace("<str:topic>", "health").replace("<slug:name>", "note")
        path = self.by_link.get(route, f"/{path}")
        label = "/" + re.sub(r"<\w+:(\w+)>", lambda m: m[1].upper(), route)
        for variant in NEEDED.get(route) or ["", *VARIANTS.get(route, [])]:
            if isinstance(variant, dict):
                yield Page(f"POST {label} {urlencode(variant)}", path, variant)
            else:
                query = re.sub(r"{(\w+)}", lambda m: self.id(m[1]), variant)
                named = re.sub(r"{\w+}", "ID", variant)
                yield Page(f"{label}?{named}".rstrip("?"), f"{path}?{query}")

    def client(self, page: Page) -> Client:
        return self.clients[page.path.startswith("/me")]

    def address(self, page: Page) -> str:
        """A search is posted, and its results are at the address that the answer names."""
        if not page.form:
            return page.path
        client = self.client(page)
        stamp = re.search(r'name="stamp" value="(.+?)"', client.get(page.path).text)
        answer = client.post(page.path, {**page.form, "stamp": stamp[1] if stamp else ""})
        return answer.get("Location", page.path)

    def queries(self, page: Page) -> tuple[int, list[tuple[float, str]]]:
        """In this process, where they can be counted: the status, and each with its time."""
        made = []

        def note(execute, sql, parameters, many, context):
            began = time.perf_counter()
            result = execute(sql, parameters, many, context)
            if (taken := 1000 * (time.perf_counter() - began)) > 5 and "%s" in sql:
                sql = connection.ops.compose_sql(sql, parameters)
            made.append((taken, sql))
            return result

        client, address = self.client(page), self.address(page)
        with connection.execute_wrapper(note):
            response = client.get(address)
        return response.status_code, made

    def times(self, page: Page) -> Iterator[float]:
        address, session = self.address(page), settings.SESSION_COOKIE_NAME
        headers = {"Cookie": f"{session}={self.client(page).cookies[session].value}"}
        browser = http.client.HTTPConnection(urlsplit(self.server.url).netloc, timeout=300)
        for _ in range(REPEATS):
            began = time.perf_counter()
            browser.request("GET", address, headers=headers)
            response = browser.getresponse()
            response.read()
            assert response.status == 200, f"{page.label}: {response.status}"
            yield (taken := 1000 * (time.perf_counter() - began))
            if taken > 5 * LIMIT_MS:
                break
        browser.close()


def _measure(title: str, large: Visit, small: Visit, chosen: list[str], *, slow: bool) -> None:
    rows, skipped = [], []
    for route in chosen:
        for page, twin in zip(large.pages(route), small.pages(route), strict=True):
            status, few = small.queries(twin)
            if status == 405:
                continue  # it only takes a POST, and changes something
            status, many = large.queries(page)
            if status != 200:
                skipped.append(f"`{page.label}` ({status})")
                continue
            rows.append((p50(list(large.times(page))), page.label, len(few), len(many)))
            for taken, sql in many if slow else ():
                if taken > 20:
                    print(f"-- {page.label}: {taken:.0f} ms\n{sql};", flush=True)
    header = ["Page", "p50 (ms)", "Queries, demo's data", "Queries here", f"Under {LIMIT_MS} ms"]
    lines = [
        [f"`{label}`", f"{ms:.0f}", few, many, verdict(ms < LIMIT_MS)]
        for ms, label, few, many in sorted(rows, reverse=True)
    ]
    table(title, header, lines)
    if rows:
        fast, most = sum(row[0] < LIMIT_MS for row in rows), max(row[3] for row in rows)
        more = max(many - few for _ms, _label, few, many in rows)
        print(f"{fast} of {len(rows)} are under {LIMIT_MS} ms; the median is", end=" ")
        print(f"{p50([row[0] for row in rows]):.0f} ms. None makes over {most} queries,", end=" ")
        print(f"or over {more} more than with the demo's data alone.")
    if skipped:
        print("Not measured:", ", ".join(skipped))


def _time_health(slug: str) -> None:
    began = time.perf_counter()
    with tenant_scope(Tenant.objects.get(slug=slug).id):
        readings.take()
    print(f"The job that measures health takes {time.perf_counter() - began:.1f} s.")


def measure(server: Installation, slug: str, *, matching: str, slow: bool) -> None:
    logging.disable(logging.INFO)  # a line for each request in this process would bury the tables
    furnish(server, "small")
    _time_health(slug)
    small, chosen = Visit(server, "small", sample.PERSON), list(routes())
    chosen = [route for route in chosen if re.search(matching, route)]
    _measure("Console pages", Visit(server, slug, sample.PERSON), small, chosen, slow=slow)
    personal = [route for route in chosen if ONE_PERSON.fullmatch(route)]
    title = "The pages of one person who has a tenth of all the memories"
    _measure(title, Visit(server, slug, crowd.HEAVY), small, personal, slow=slow)
