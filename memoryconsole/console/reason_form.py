"""The page that stands in for any staff page, until its visitor has said why they want it."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_htmx.http import HttpResponseClientRedirect

from memoryconsole.console.forms import Prose
from memoryconsole.console.sending import kept
from memoryconsole.tenants.models import StatedReason

PREFIX = "stated"


class ReasonForm(forms.Form):
    prefix = PREFIX

    purpose = forms.ChoiceField(
        label=_("What is it for?"), choices=StatedReason.Purpose.choices, widget=forms.RadioSelect
    )
    note = Prose(
        500,
        label=_("Details"),
        help_text=_("A ticket’s number is enough. Leave out what a memory says."),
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
    return show(
        request, ReasonForm(initial={"next": request.get_full_path(), "resend": resend}), 403
    )


def show(request: HttpRequest, form: ReasonForm, status: int) -> HttpResponse:
    carried = [each for each in kept.fields(request) if not each[0].startswith(f"{PREFIX}-")]
    context = {"form": form, "carried": carried}
    return render(request, "administration/state_reason.html", context, status=status)
