"""The privacy desk: what people are told, and how long things are kept."""

import uuid
from functools import partial

from django.conf import settings as operator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.api.base import absolute
from memoryconsole.audit import signing
from memoryconsole.console.access import Request, for_roles
from memoryconsole.console.pages import SAVED, ask, done, posted, render_form, reporting
from memoryconsole.console.privacy import forms
from memoryconsole.console.sending import stamps
from memoryconsole.privacy import configure, notices, retention
from memoryconsole.privacy.models import PrivacySettings
from memoryconsole.tenants import keys
from memoryconsole.tenants.models import Agent, Role

settings_page = for_roles(*configure.ROLES)


def _save(request: Request, form: forms.SettingsForm | forms.RetentionForm) -> HttpResponse:
    configure.save_settings(request.actor, **form.cleaned_data)
    return done(request, SAVED, request.path)


@settings_page.form
def settings(request: Request) -> HttpResponse:
    form = forms.SettingsForm(posted(request), instance=PrivacySettings.current())
    if not request.actor.has_role(Role.ADMIN):
        del form.fields["public_form"]
    elif not operator.EMAIL_HOST:
        form.fields["public_form"].disabled = True
    stamps.shows(request, form)
    if form.is_valid():
        return _save(request, form)
    slug = request.actor.tenant.slug
    context = {
        "public_url": PrivacySettings.current().public_form
        and absolute(request, reverse("public_request", args=[slug])),
        "agents": keys.agents(),
        "mail_server": operator.EMAIL_HOST,
        "public_key": signing.public_key(),
    }
    return render_form(request, "privacy/settings.html", form, **context)


@settings_page.form
def agent(request: Request, id: uuid.UUID) -> HttpResponse:
    found = get_object_or_404(Agent.objects.all(), id=id)
    return ask(
        request,
        forms.AgentForm(posted(request), instance=found),
        partial(configure.describe_agent, request.actor, found),
        title=found.name,
        lede=_("What an export says of this agent. Where you leave it empty, the tenant’s holds."),
        button=_("Save"),
        back=reverse("privacy_settings"),
    )


@settings_page.post
def test_email(request: Request) -> HttpResponse:
    with reporting(request, _("The mail server took a test email for you. See that it arrives.")):
        notices.send_test(request.actor)
    return redirect("privacy_settings")


@settings_page.form
def lifetimes(request: Request) -> HttpResponse:
    form = forms.RetentionForm(posted(request), instance=PrivacySettings.current())
    stamps.shows(request, form)
    if form.is_valid():
        return _save(request, form)
    saved = PrivacySettings.current()
    protected = retention.protected().count()
    context = {"lags": retention.lag(saved), "swept_at": saved.swept_at, "protected": protected}
    return render_form(request, "privacy/retention.html", form, **context)
