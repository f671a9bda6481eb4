from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from memoryconsole.console import reason_form
from memoryconsole.console.access import Request, form_page, staff_page
from memoryconsole.console.paging import page_of
from memoryconsole.console.reviews.common import posted
from memoryconsole.tenants import reasons
from memoryconsole.tenants.models import Role


@form_page
@staff_page(*Role)
def state(request: Request) -> HttpResponse:
    form = reason_form.ReasonForm(posted(request), initial={"next": request.GET.get("next")})
    if not form.is_valid():
        return reason_form.show(request, form, 400 if form.errors else 200)
    given = form.cleaned_data
    reasons.state(request.actor, purpose=given["purpose"], note=given["note"])
    if not given["next"].startswith("/") or not url_has_allowed_host_and_scheme(
        given["next"], None
    ):
        return redirect("home")
    return HttpResponseRedirect(given["next"], preserve_request=given["resend"])


@require_POST
@staff_page(*Role)
def end(request: Request) -> HttpResponse:
    reasons.end(request.actor)
    return redirect("overview")


@require_safe
@staff_page(Role.ADMIN, Role.PRIVACY_OFFICER)
def index(request: Request) -> HttpResponse:
    page = page_of(request, reasons.stated(request.actor))
    rows = [(reason, reasons.people_opened(reason)) for reason in page]
    return render(request, "administration/reasons.html", {"page": page, "rows": rows})
