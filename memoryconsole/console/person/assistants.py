"""My memory: connecting an assistant of one's own."""

import json
import shlex
import uuid

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.api.base import absolute
from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.forms import AssistantForm
from memoryconsole.console.pages import done, posted, render_form, reporting
from memoryconsole.console.sending import kept
from memoryconsole.tenants import personal_keys


@person_page.form
def assistants(request: PersonRequest) -> HttpResponse:
    form = AssistantForm(posted(request))
    if form.is_valid():
        with reporting(request, form=form):
            key, token = personal_keys.create(request.actor, **form.cleaned_data)
            return kept.redirect(request, {"key": key.id, "token": token})
    made, live, ready = kept.read(request), personal_keys.of(request.person), None
    url = absolute(request, reverse("mcp"))
    if made and live.filter(id=made["key"]).exists():
        ready = _configurations(url, made["token"])
    keys = live.select_related("connection")
    return render_form(request, "person/assistants.html", form, url=url, ready=ready, keys=keys)


def _configurations(url: str, token: str) -> dict[str, str]:
    """Return what each kind of client needs in order to use a key."""
    bearer = f"Bearer {token}"
    server = {"type": "http", "url": url, "headers": {"Authorization": bearer}}
    command = ["claude", "mcp", "add", "--transport", "http", "--scope", "user", "memory", url]
    # Claude Desktop on Windows splits an argument at a space, so the value goes in a variable.
    arguments = ["-y", "mcp-remote", url, "--header", "Authorization:${AUTH_HEADER}"]
    arguments += ["--allow-http"] if url.startswith("http:") else []
    bridge = {"command": "npx", "args": arguments, "env": {"AUTH_HEADER": bearer}}
    return {
        "json": json.dumps({"mcpServers": {"memory": server}}, indent=2),
        "command": shlex.join([*command, "--header", f"Authorization: {bearer}"]),
        "vs_code": json.dumps({"servers": {"memory": server}}, indent=2),
        "bridge": json.dumps({"mcpServers": {"memory": bridge}}, indent=2),
    }


@person_page.post
def disconnect(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    personal_keys.revoke(request.actor, id)
    return done(
        request, _("Disconnected. What it remembered stays until you delete it."), "assistants"
    )
