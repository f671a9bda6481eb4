"""A member of staff at the desk, working through its pages."""

import re

from memoryconsole.console.reviews.policy_form import PolicyForm
from memoryconsole.gate.policy import Policy
from tests.support import Staff, as_owner, run_jobs

PASSING = [
    {"name": "usual", "type": "representative", "passed": True},
    {"name": "hostile", "type": "adversarial", "passed": True},
]
SHARED = {"subject": None, "scope": "team:support"}


def revision_id(memory, number=None):
    sql = "SELECT id FROM memories_revision WHERE memory_id = %s AND number = %s"
    return as_owner(sql, memory["id"], number or memory["version"])[0][0]


class Desk(Staff):
    def rows(self, **query):
        page = self.page("/staff/inbox", **query)
        return re.findall(r'class="row-title[^>]*>(.*?)</a>', page, re.DOTALL)

    def decide(self, memory, action, number=None, **more):
        id = revision_id(memory, number)
        return self.submit("/staff/inbox/decide", id=id, action=action, **more)

    def approve(self, memory, number=None, **rollout):
        path = f"/staff/versions/{revision_id(memory, number)}/approve"
        return self.confirm(path, **{"owner": self.member.id, "percent": 100, **rollout})

    def confirm(self, path, **data):
        """Change who has which version, and agree if that leaves an agent with none."""
        return self.post(path, {"confirmed": "", **data}, follow=True).text

    def finish(self, path, data):
        """Start an operation, let the worker finish it, and return its page."""
        response = self.post(path, data)
        assert response.status_code == 302, response.text
        run_jobs()
        page = self.page(response["Location"])
        assert "Finished." in page
        return page

    def draft_policy(self, changes=None):
        form = PolicyForm(None, policy=Policy())
        data = {field.name: field.value() for field in form} | (changes or {})
        return self.finish("/staff/policy", {name: value for name, value in data.items() if value})

    def publish_policy(self, changes, *, apply=False):
        path = re.search(r'action="([^"]*/publish)"', self.draft_policy(changes))[1]
        return self.finish(path, {"apply": ""}) if apply else self.submit(path)

    def retract(self, **selection):
        return self.finish("/staff/incidents", {"start": "", **selection})

    def roll_back(self, since, **selection):
        data = {"start": "", "since": since.isoformat(), **selection}
        return self.finish("/staff/incidents?roll_back", data)


REINSTATED = "Back in use, since what replaced them is not"


def effects(page):
    """The counts on an operation's page, by their headings."""
    return dict(re.findall(r"<h2>([^<]+): (\d+)</h2>", page))
