from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render

from memoryconsole.console import reason_form
from memoryconsole.console.access import Request, auditor_page, staff_page
from memoryconsole.console.pages import is_local, posted
from memoryconsole.console.paging import page_of
from memoryconsole.tenants import reasons


@staff_page.form
def state(request: Request) -> HttpResponse:
    form = reason_form.ReasonForm(posted(request), initial={"next": request.GET.get("next")})
    if not form.is_valid():
        return reason_form.show(request, form, 400 if form.errors else 200)
    given = form.cleaned_data
    reasons.state(request.actor, purpose=given["purpose"], note=given["note"])
    if not is_local(given["next"]):
        return redirect("home")
    return HttpResponseRedirect(given["next"], preserve_request=given["resend"])


@staff_page.post
def end(request: Request) -> HttpResponse:
    reasons.end(request.actor)
    return redirect("overview")


@auditor_page.get
def index(request: Request) -> HttpResponse:
    page = page_of(request, reasons.stated(request.actor))
    rows = [(reason, reasons.people_opened(reason)) for reason in page]
    return render(request, "administration/reasons.html", {"page": page, "rows": rows})
