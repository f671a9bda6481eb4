from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from memoryconsole.demo import sample
from memoryconsole.server.embedded.management.commands import serve
from memoryconsole.tenants import keys, links, members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Agent, Tenant

LIFETIME = timedelta(days=1)

INTRODUCTION = """
Larkspur Travel is a fictional company. Each link works once; restart for new ones.

{links}

Ask what an agent would be told:

  curl {url}/api/v1/recall \\
    -H 'Authorization: Bearer {token}' \\
    -d '{{"subject": "mira", "query": "Does she have any pets?", "limit": 1}}'

As the reviewer, try the inbox and the playground, and retract crm-sync.example under Incidents.
As the privacy officer, take Jonas Weber’s erasure request through to its receipt.

API reference: {url}/api/docs
Data: {home} (delete it to start again)
Stop with Ctrl-C.
"""


class Command(serve.Command):
    help = "Run Memory Console with sample data, in a home of its own."

    def introduce(self, url: str) -> str:
        tenant = Tenant.objects.filter(slug=sample.SLUG).first() or sample.create_tenant()
        system = Actor(tenant)
        with tenant_scope(tenant.id):
            if not Agent.objects.exists():
                sample.fill(system)
            _link, path = links.create_console_link(system, sample.PERSON, lifetime=LIFETIME)
            paths = {"Mira, a customer": path}
            for role, email in sample.STAFF.items():
                member = members.save_member(system, email)
                paths[str(role.label)] = links.create_member_link(system, member)[1]
            _key, token = keys.create_key(
                system,
                agent_name=sample.PLANNER,
                permissions=["read", "write", "link"],
                scope_names=["team:support"],
                expires_at=timezone.now() + LIFETIME,
            )
        lines = "\n".join(f"  {who:<17} {url}{path}" for who, path in paths.items())
        return INTRODUCTION.format(links=lines, url=url, token=token, home=settings.HOME.path)
