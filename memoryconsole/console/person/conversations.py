"""My memory: stored conversations."""

import uuid

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.forms import SelectionForm
from memoryconsole.console.paging import page_of
from memoryconsole.console.person.change import UNDER_HOLD, confirms
from memoryconsole.tenants import holds
from memoryconsole.threads import forget, queries


@person_page.get
def conversations(request: PersonRequest) -> HttpResponse:
    page = page_of(request, queries.with_openings(request.actor))
    queries.record_read(request.actor, page)
    return render(request, "person/conversations.html", {"page": page})


@person_page.get
def conversation(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    thread = queries.get_thread(request.actor, id=id)
    page = page_of(request, queries.read_messages(request.actor, thread), 100)
    return render(request, "person/conversation.html", {"thread": thread, "page": page})


@person_page.form
def delete(request: PersonRequest, id: uuid.UUID) -> HttpResponse:
    thread = queries.get_thread(request.actor, id=id)
    preview, also = forget.preview(request.actor, thread)
    asked, keep = SelectionForm.read(request.POST), request.POST.get("learned") == "keep"
    if keep and asked["block"]:
        messages.error(request, _("What you keep cannot also be refused. Nothing was deleted."))
    if confirms(request, preview.extent, also.extent) and not (keep and asked["block"]):
        forget.forget_threads(
            request.actor,
            thread_ids=[thread.id],
            keep_learned=keep,
            block=asked["block"],
            also=also.without(asked["spare"]),
        )
        if holds.on_threads().filter(subject=request.person).exists():
            messages.warning(request, UNDER_HOLD)
        else:
            messages.success(request, _("Deleted the conversation."))
        return redirect("conversations")
    context = {"thread": thread, "preview": preview, "also": also}
    context |= {"keep": keep, "asked": asked, "spared": asked["spare"]}
    return render(request, "person/conversation_delete.html", context)
