from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.administration import forms
from memoryconsole.console.pages import posted, render_form, reporting
from memoryconsole.console.sending import stamps
from memoryconsole.tenants import setup


@admin_page.form
def organisation(request: Request) -> HttpResponse:
    tenant = request.actor.tenant
    names = ("name", "return_url", "accent", "frame_origins", "requires_reason")
    initial = {name: getattr(tenant, name) for name in names}
    form = forms.Organisation(posted(request), request.FILES or None, initial=initial)
    stamps.shows(request, form)
    if not tenant.logo_type:
        del form.fields["remove_logo"]
    if form.is_valid():
        with reporting(request, _("Saved."), form):
            setup.update_tenant(request.actor, **form.cleaned_data)
            return redirect("organisation")
    return render_form(request, "administration/organisation.html", form)
