from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from memoryconsole.audit import batches, export, trail
from memoryconsole.console.access import Request, auditor_page
from memoryconsole.console.audit.forms import SearchForm, actor_names
from memoryconsole.console.pages import posted, render_form
from memoryconsole.console.paging import page_of
from memoryconsole.tenants import keys
from memoryconsole.tenants.models import Member


@auditor_page.form
def search(request: Request) -> HttpResponse:
    form = SearchForm(posted(request) or request.GET, actor=request.actor)
    if not form.is_valid():
        return render_form(request, "audit/trail.html", form)
    if request.method == "POST":
        return redirect(reverse("audit", query=form.address()))
    page = page_of(request, trail.read(request.actor, form.search()), 50)
    ids = {event.actor_id for event in page}
    members = Member.objects.filter(tenant=request.actor.tenant, id__in=ids)
    names = actor_names(keys.all_keys().filter(id__in=ids), members.select_related("user"))
    context = {
        # Unbound, so that its times are shown in the viewer's zone.
        "form": SearchForm(actor=request.actor, initial=form.cleaned_data),
        "narrowed": bool(form.address()),
        "page": page,
        "events": [(event, names.get(event.actor_id)) for event in page],
        "signed": batches.progress(),
    }
    return render(request, "audit/trail.html", context)


@auditor_page.get
def download(request: Request, type: str) -> HttpResponseBase:
    form = SearchForm(request.GET, actor=request.actor)
    if not form.is_valid():
        return render_form(request, "audit/trail.html", form)
    return export.download(request.actor, form.search(), type)
