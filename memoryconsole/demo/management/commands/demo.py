from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.text import slugify

from memoryconsole.demo import crowd, sample
from memoryconsole.demo.writers import PLANNER, TEAM
from memoryconsole.server.embedded.management.commands import serve
from memoryconsole.tenants import keys, links, members
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Agent, Tenant

LIFETIME = timedelta(days=1)

INTRODUCTION = """
Larkspur Travel is a fictional company. Each link works once; restart for new ones.
A few hundred more customers arrive in the background during the first minutes.

{links}

Ask what an agent would be told:

  curl {url}/api/v1/recall \\
    -H 'Authorization: Bearer {token}' \\
    -d '{{"subject": "mira", "query": "Does she have any pets?", "limit": 1}}'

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
                crowd.start()
            _link, path = links.create_console_link(system, sample.PERSON, lifetime=LIFETIME)
            paths = {"Person": path}
            for role, (_name, email) in sample.STAFF.items():
                member = members.save_member(system, email)
                paths[str(role.label)] = links.create_member_link(system, member)[1]
            _key, token = keys.create_key(
                system,
                agent_name=PLANNER,
                permissions=["read", "write", "link"],
                scope_names=[TEAM],
                expires_at=timezone.now() + LIFETIME,
            )
        lines = "\n".join(
            f"  {who:<17} {url}{path}\n  {'':<17} Tour: docs/tour.md#{slugify(who)}"
            for who, path in paths.items()
        )
        return INTRODUCTION.format(links=lines, url=url, token=token, home=settings.HOME.path)
