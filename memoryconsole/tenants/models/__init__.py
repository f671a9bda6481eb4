"""The tables of identity, by job. Import them from here."""

# ruff: noqa: F403
from memoryconsole.tenants.models.agents import *
from memoryconsole.tenants.models.logins import *
from memoryconsole.tenants.models.people import *
from memoryconsole.tenants.models.scopes import *
from memoryconsole.tenants.models.settings import *
from memoryconsole.tenants.models.tenant import *
