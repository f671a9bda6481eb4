"""The product as its users reach it: an agent over HTTP, and people through pages."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from types import SimpleNamespace

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.db import connections
from django.test import Client
from django.utils import timezone

from memoryconsole.catalogue.registry import tables
from memoryconsole.console import access
from memoryconsole.console.sending import kept, stamps
from memoryconsole.jobs import housekeeping, kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import breaker
from memoryconsole.llm.client import Cause
from memoryconsole.tenants import keys, links, members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import User
from memoryconsole.tenants.sessions import SessionStore


def in_days(days):
    return (timezone.now() + timedelta(days=days)).isoformat()


def item(content, source="user", **fields):
    source = {"type": source} if isinstance(source, str) else source
    return {"subject": "mira", "content": content, "source": source, **fields}


def codes(answer):
    return [reason["code"] for reason in answer["reasons"]]


@cache
def api_client(thread):
    """One for each thread, because a new client loads all the middleware again."""
    return Client()


class Agent:
    def __init__(self, tenant, name, can="read,write", scopes=(), **limits):
        self.tenant, self.name = tenant, name
        with tenant_scope(tenant.id):
            self.key, self.token = keys.create_key(
                Actor(tenant),
                agent_name=name,
                permissions=can.split(","),
                scope_names=scopes,
                **limits,
            )

    def send(self, method, path, /, body=None, *, headers=None, **query):
        return api_client(threading.get_ident()).generic(
            method,
            path if path.startswith(("/", "http")) else f"/api/v1/{path}",
            "" if body is None else body if isinstance(body, bytes) else json.dumps(body),
            content_type="application/json",
            headers={"Authorization": f"Bearer {self.token}", **(headers or {})},
            query_params=query,
        )

    def ok(self, *args, **kwargs):
        response = self.send(*args, **kwargs)
        assert response.status_code < 300, response.content
        return response.json() if response.content else None

    def write(self, content, source="user", *, headers=None, **fields):
        return self.send("POST", "memories", item(content, source, **fields), headers=headers)

    def remember(self, content, source="user", **fields):
        return self.ok("POST", "memories", item(content, source, **fields))["memory"]

    def edit(self, memory, content, source="user", **fields):
        body = item(content, source, **fields)
        del body["subject"]
        headers = {"If-Match": f'"{memory["version"]}"'}
        return self.send("PATCH", f"memories/{memory['id']}", body, headers=headers)

    def read(self, memory):
        return self.ok("GET", f"memories/{memory['id']}")

    def list(self, **query):
        return self.ok("GET", "memories", **{"subject": "mira", **query})["results"]

    def ask(self, query="anything", **fields):
        """With no threshold, unless one is given, so that an absence is never for want of it."""
        body = {"subject": "mira", "query": query, "threshold": 0, **fields}
        return self.ok("POST", "recall", body)

    def recall(self, query="anything", **fields):
        return [result["content"] for result in self.ask(query, **fields)["results"]]

    def say(self, thread, *turns, subject="mira"):
        messages = [{"role": role, "content": content} for role, content in turns]
        return [each["id"] for each in self.add(thread, *messages, subject=subject)["messages"]]

    def add(self, thread, *messages, **fields):
        body = {"subject": "mira", "messages": messages, **fields}
        return self.ok("POST", f"threads/{thread}/messages", body)

    def thread(self, thread, **query):
        return self.ok("GET", f"threads/{thread}/messages", **{"subject": "mira", **query})[
            "results"
        ]

    def context(self, thread, **options):
        body = {"subject": "mira", "token_budget": 4000, **options}
        return self.ok("POST", f"threads/{thread}/context", body)

    def search(self, query, **fields):
        return self.recall(query, **{"search": ["messages"], "threshold": None, **fields})


class Visitor(Client):
    def stamp(self, path):
        """What a form for this path would carry, had it just been shown."""
        cookie = self.cookies.get(settings.SESSION_COOKIE_NAME)
        request = SimpleNamespace(session=SessionStore(cookie and cookie.value))
        request.user = User.objects.filter(id=request.session.get(SESSION_KEY)).first()
        if member := access.current_member(request):
            own = path.split("?")[0].split("/")[1] == "me"
            return stamps.make(str(member.subject_id if own else member.id))
        return stamps.make(request.session.get("link", {}).get("subject", "None"))

    def post(self, path, data=None, follow=False, **options):
        """Send a freshly shown form, and go on to the page that shows a search or a new secret."""
        fields = {stamps.FIELD: self.stamp(path), **(data or {})}
        response = super().post(path, fields, follow=follow, **options)
        if f"{kept.PARAMETER}=" in response.get("Location", ""):
            return self.get(response["Location"], headers=options.get("headers"))
        return response

    def page(self, path, **query):
        response = self.get(path, query)
        assert response.status_code == 200, response.content
        return response.text

    def submit(self, path, **data):
        response = self.post(path, data, follow=True)
        assert response.status_code == 200, response.text
        assert response.redirect_chain, response.text
        return response.text


class Person(Visitor):
    def __init__(self, host, subject):
        super().__init__()
        self.submit(host.ok("POST", "console-links", {"subject": subject})["url"])

    def correct(self, memory, content):
        path = f"/me/memories/{memory['id']}/correct"
        return self.submit(path, content=content, version=memory["version"])

    def act(self, action, *memories):
        ids = [memory["id"] for memory in memories]
        page = self.submit("/me/act", action=action, id=ids)
        return (
            self.submit("/me/pause", id=ids)
            if action == "pause" and "What else says the same" in str(page)
            else page
        )

    def forget(self, *memories, **options):
        return self.submit("/me/delete", id=[memory["id"] for memory in memories], **options)

    def switch(self, switch, on, agent=""):
        return self.submit("/me/settings", switch=switch, on=on, agent=agent)


def member_link(tenant, email, *roles, subject=""):
    with tenant_scope(tenant.id):
        member = members.save_member(Actor(tenant), email, roles=roles, subject=subject)
        return member, links.create_member_link(Actor(tenant), member)[1]


class Staff(Visitor):
    def __init__(self, tenant, *roles, email="", subject=""):
        super().__init__()
        email = email or f"{'-'.join(roles) or subject}@{tenant.slug}.example"
        self.member, path = member_link(tenant, email, *roles, subject=subject)
        self.submit(path)


def as_owner(sql, *parameters):
    """Run SQL as the role that sees every tenant."""
    with connections["owner"].cursor() as cursor:
        cursor.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else None


def columns_holding(text):
    """Every `table.column` in which the text appears."""
    cells = " UNION ALL ".join(
        f"SELECT '{name}.' || cell.key, cell.value FROM {name} t, jsonb_each_text(to_jsonb(t)) cell"
        for name in tables
    )
    sql = (
        f"SELECT name FROM ({cells}) cells (name, value) WHERE strpos(lower(value), lower(%s)) > 0"
    )
    return {name for (name,) in as_owner(sql, text)}


def run_jobs(*may_fail_with):
    """Do what the worker would, until only failing jobs are left."""
    failures = dict(Job.objects.values_list("id", "failures"))
    jobs = Job.objects.order_by("due_at")
    while due := [job for job in jobs.all() if job.failures == failures.get(job.id, 0)]:
        Job.objects.update(run_at=timezone.now())
        breaker.breakers.clear()  # the time that is skipped would have ended any pause
        for job in due:
            queue.run(job.tenant_id, job.id)
    # Only the embedder and the model may fail.
    expected = {"Unavailable", *Cause.values, *may_fail_with}
    assert set(Job.objects.values_list("last_error", flat=True)) <= expected


def tidy():
    """The ten-minute housekeeping alone."""
    housekeeping.start()
    for job in Job.objects.filter(kind="chore").order_by("retry_at"):
        queue.run(job.tenant_id, job.id)
    assert not Job.objects.filter(kind="chore").values_list("last_error")


def sweep():
    """The ten-minute housekeeping, and the jobs that it starts."""
    run_jobs()
    tidy()
    run_jobs()


def pass_days(days):
    """Move every stored time back, but for sign-ins and what is signed."""
    statements = []
    for name in tables.keys() - {"audit_batch", "audit_cut", "tenants_session", "tenants_link"}:
        times = [column for column in tables[name].columns if column.endswith("_at")]
        if changes := ", ".join(f"{each} = {each} - interval '{days} days'" for each in times):
            statements.append(f"UPDATE {name} SET {changes}")
    as_owner(";".join(statements))


def at_once(*calls):
    barrier = threading.Barrier(len(calls))

    def run(call):
        try:
            barrier.wait()
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@contextmanager
def statements():
    """Collect the text of each statement that is run, the prepared ones too."""
    made = []

    def note(execute, sql, *more):
        made.append(sql)
        return execute(sql, *more)

    with connections["default"].execute_wrapper(note):
        yield made


def declare(monkeypatch, kind, function):
    """Have jobs of this kind, old or new, run the function."""
    monkeypatch.setitem(queue.handlers(), kind, function)
    monkeypatch.setitem(kinds.QUEUES, kind, kinds.QUEUES.get(kind, kinds.Queue.DEFAULT))
