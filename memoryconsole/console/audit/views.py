from functools import partial

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from memoryconsole.audit import batches, export, trail
from memoryconsole.console.access import Request, auditor_page
from memoryconsole.console.audit import names
from memoryconsole.console.audit.forms import SearchForm
from memoryconsole.console.pages import posted, render_form
from memoryconsole.console.paging import page_of


@auditor_page.form
def search(request: Request) -> HttpResponse:
    form = SearchForm(posted(request) or request.GET, actor=request.actor)
    if not form.is_valid():
        return render_form(request, "audit/trail.html", form)
    if request.method == "POST":
        return redirect(reverse("audit", query=form.address()))
    page = page_of(request, trail.read(request.actor, form.search()), 50)
    described = names.describe(request.actor.tenant, [vars(event) for event in page])
    context = {
        # Unbound, so that its times are shown in the viewer's zone.
        "form": SearchForm(actor=request.actor, initial=form.cleaned_data),
        "narrowed": bool(form.address()),
        "page": page,
        "events": list(zip(page, described, strict=True)),
        "signed": batches.progress(),
    }
    return render(request, "audit/trail.html", context)


@auditor_page.get
def download(request: Request, type: str) -> HttpResponseBase:
    form = SearchForm(request.GET, actor=request.actor)
    if not form.is_valid():
        return render_form(request, "audit/trail.html", form)
    describe = partial(names.describe, request.actor.tenant)
    return export.download(request.actor, form.search(), type, describe)
