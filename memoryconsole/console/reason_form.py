"""The form that replaces a staff page until its visitor has stated a reason."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect

from memoryconsole.console import fields
from memoryconsole.console.sending import kept
from memoryconsole.lib.errors import ReasonNeeded
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import StatedReason


class ReasonForm(forms.Form):
    prefix = "stated"

    purpose = fields.radios(_("What is it for?"), StatedReason.Purpose.choices)
    note = fields.Prose(
        _("Details"),
        _("A ticket’s number is enough. Leave out what a memory says."),
        max_length=500,
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
    )
    next = forms.CharField(required=False, widget=forms.HiddenInput)
    # Whether to send the rest of the form on to `next`.
    resend = forms.BooleanField(required=False, widget=forms.HiddenInput)


def ask(request: HttpRequest) -> HttpResponse:
    if request.headers.get("HX-Request"):
        here = request.htmx.current_url_abs_path or "/"  # type: ignore[attr-defined]
        return HttpResponseClientRedirect(reverse("state_reason", query={"next": here}))
    # A file cannot be put back in a form.
    resend = request.method == "POST" and not request.FILES
    form = ReasonForm(initial={"next": request.get_full_path(), "resend": resend})
    if request.FILES:
        messages.warning(request, _("Your file was not kept. State a reason, and choose it again."))
    return show(request, form, 403)


def before_upload(actor: Actor) -> None:
    """Ask for a reason before a file is chosen, since the file could not be kept meanwhile."""
    if actor.owes_reason:
        raise ReasonNeeded


def show(request: HttpRequest, form: ReasonForm, status: int) -> HttpResponse:
    carried = [each for each in kept.fields(request) if not each[0].startswith(f"{form.prefix}-")]
    context = {"form": form, "carried": carried}
    return render(request, "administration/state_reason.html", context, status=status)
