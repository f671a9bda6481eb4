"""Browsing the tenant's memory, and deleting from it."""

import uuid

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.console import sorting
from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.administration import forms
from memoryconsole.console.pages import ask, confirm, deleted_text, posted, render_form
from memoryconsole.console.paging import page_of, page_of_search
from memoryconsole.console.sending import kept
from memoryconsole.lib.errors import Invalid
from memoryconsole.memories import queries, sayings
from memoryconsole.memories.delete import forget
from memoryconsole.reviews import browsing
from memoryconsole.threads.forget import forget_everything


@admin_page.form
@kept.searches()
def index(request: Request) -> HttpResponse:
    form, context = forms.Search(request.asked), {}
    if form.is_valid():
        found = browsing.search(request.actor, **form.cleaned_data)
        found, orders = sorting.ordered(request, found, sorting.BY_AGE)
        page = (page_of_search if form.cleaned_data["words"] else page_of)(request, found)
        queries.record_read(request.actor, page)
        context = {"page": page, "orders": orders, "filtered": any(form.cleaned_data.values())}
    return render_form(request, "administration/memories.html", form, **context)


@admin_page.form
def delete_person(request: Request, id: uuid.UUID) -> HttpResponse:
    person = browsing.get_person(request.actor, id)

    def act(typed: str) -> None:
        if typed.strip() != person.external_id.strip():
            raise Invalid(_("That is not their id."))
        count = forget_everything(request.actor, person.external_id)
        messages.success(request, deleted_text(count))

    return ask(
        request,
        forms.Typed(posted(request)),
        act,
        title=_("Delete everything about %(id)s?") % {"id": person.external_id},
        lede=_(
            "All their memories and conversations go, with whatever was derived from them. It "
            "cannot be undone. Agents can learn about them again: for an erasure with a receipt, "
            "ask a privacy officer."
        ),
        button=_("Delete everything"),
        back=reverse("browse_person", args=[id]),
        danger=True,
    )


@admin_page.form
def delete(request: Request, id: uuid.UUID) -> HttpResponse:
    preview = forget.preview(request.actor, [id])
    person, also = (
        preview.memories[0].scope.subject_id,
        sayings.find(request.actor, preview.memories),
    )

    def act() -> HttpResponse:
        messages.success(request, deleted_text(forget.forget(request.actor, [id], also=also)))
        return redirect("browse_person", person) if person else redirect("browse")

    return confirm(
        request,
        act,
        title=_("Delete this memory?"),
        lede=_("It goes with all its versions. This cannot be undone."),
        button=_("Delete"),
        back=reverse("trace", args=[id]),
        danger=True,
        template="administration/delete_memory.html",
        preview=preview,
        also=also,
    )
