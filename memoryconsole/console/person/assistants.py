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
    if made and live.filter(id=made["key"]).exists():
        ready = _configuration(absolute(request, reverse("mcp")), made["token"])
    return render_form(request, "person/assistants.html", form, ready=ready, keys=live)


def _configuration(url: str, token: str) -> dict[str, str]:
    server = {"type": "http", "url": url, "headers": {"Authorization": f"Bearer {token}"}}
    command = ["claude", "mcp", "add", "--transport", "http", "memory", url]
    return {
        "json": json.dumps({"mcpServers": {"memory": server}}, indent=2),
        "command": shlex.join([*command, "--header", f"Authorization: Bearer {token}"]),
    }


@person_page.post
def disconnect(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    personal_keys.revoke(request.actor, id)
    return done(
        request, _("Disconnected. What it remembered stays until you delete it."), "assistants"
    )
