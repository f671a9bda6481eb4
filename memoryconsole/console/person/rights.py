"""My memory: a copy of my data, my erasure, and my other requests."""

from django.conf import settings
from django.contrib import auth
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryconsole.console.access import PersonRequest, person_page
from memoryconsole.console.pages import posted, render_form
from memoryconsole.console.privacy.exports import zip_or_refusal
from memoryconsole.console.privacy.own_forms import AskForm, EraseMeForm
from memoryconsole.privacy import addresses, erasure, exports, information, remedies, requests
from memoryconsole.privacy.models import Erasure, PrivacySettings, Request


@person_page.get
def rights(request: PersonRequest) -> HttpResponse:
    context = {"export": exports.latest(request.actor), "cases": requests.own(request.actor)}
    return render(request, "person/rights.html", context)


@person_page.post
def make_copy(request: PersonRequest) -> HttpResponse:
    remedies.copy_for_me(request.actor)
    return redirect("rights")


download = person_page.get(zip_or_refusal)


@person_page.form
def ask(request: PersonRequest) -> HttpResponse:
    form = AskForm(posted(request))
    if not settings.EMAIL_HOST:
        del form.fields["email"]
    if form.is_valid():
        return redirect(addresses.path(requests.take_in(request.actor, **form.cleaned_data)))
    return render_form(request, "person/ask.html", form)


@person_page.form
def erase(request: PersonRequest) -> HttpResponse:
    form = EraseMeForm(posted(request))
    copies = requests.own(request.actor).filter(right__in=Request.COPIES)
    # Once signed out, they could not fetch it, and their erasure would wait for them to.
    if not copies.filter(state=Request.State.OPEN, exports__downloaded_at=None).exists():
        del form.fields["forgo_copy"]
    if not settings.EMAIL_HOST:
        del form.fields["email"]
    if form.is_valid():
        del form.cleaned_data["sure"]
        case = remedies.erase_me(request.actor, **form.cleaned_data)
        auth.logout(request)
        return redirect(addresses.path(case))
    draft = Erasure(type=Erasure.Type.SUBJECT, subject_id=request.person.id)
    preview = erasure.preview(request.actor, draft, erasure.MOST_SHOWN)
    return render_form(request, "person/erase.html", form, preview=preview)


@person_page.get
def deletion(request: PersonRequest) -> HttpResponse:
    own = PrivacySettings.current()
    context = {"settings": own, "retention": information.retention(own)}
    return render(request, "person/deletion.html", context)
