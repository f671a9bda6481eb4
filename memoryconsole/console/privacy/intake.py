"""The public form, by which someone with no login makes a request and confirms their email."""

import secrets
from datetime import date, timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from memoryconsole.console import errors
from memoryconsole.console.pages import get_or_post, posted, render_form
from memoryconsole.console.privacy.own_forms import PublicForm
from memoryconsole.console.sending import sealed
from memoryconsole.lib import mail
from memoryconsole.privacy import addresses, clock, requests
from memoryconsole.privacy.models import PrivacySettings, Request
from memoryconsole.signin import throttle
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant

# Until it is confirmed, a request is kept encrypted under a key that only its email holds.
LIFETIME = timedelta(days=3)


@get_or_post
def form(request: HttpRequest, slug: str) -> HttpResponse:
    tenant = get_object_or_404(Tenant, slug=slug, fenced_at=None)
    with tenant_scope(tenant.id):
        own = PrivacySettings.current()
    if not (own.public_form and settings.EMAIL_HOST):
        return errors.page(404)
    asked = PublicForm(posted(request))
    if asked.is_valid():
        try:
            email = asked.cleaned_data["email"].casefold()
            throttle.count(request_from=throttle.address(request), request_for=email)
        except throttle.TooOften:
            return errors.page(429, _("Try again in an hour."))
        when = {"received_on": clock.day_of(own), "language": get_language()}
        if _send_link(tenant, own, asked.cleaned_data | when):
            return redirect(f"{request.path}?sent")
        asked.add_error(None, _("We could not email you. Check the address, or try again later."))
    return render_form(request, "privacy/public_form.html", asked, tenant=tenant, settings=own)


def _send_link(tenant: Tenant, own: PrivacySettings, asked: dict[str, object]) -> bool:
    token = secrets.token_urlsafe(24)
    sealed.reserve(name := _name(tenant, token), LIFETIME)
    sealed.fill(name, asked)
    url = addresses.absolute(reverse("confirm_request", args=[tenant.slug, token]))
    context = {"sender": own.controller or tenant.name, "url": url}
    body = render_to_string("email/confirm_request.txt", context)
    subject = _("Confirm your privacy request to %(sender)s") % context
    failure = mail.attempt(
        subject, body, str(asked["email"]), reply_to=own.contact, what="A request's confirmation"
    )
    if failure:
        sealed.release(name)
    return not failure


def _name(tenant: Tenant, token: str) -> str:
    return f"request {tenant.id} {token}"


@get_or_post
def confirm(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    """Take the request in, on a POST: a mail scanner that opens the link confirms nothing."""
    tenant = get_object_or_404(Tenant, slug=slug, fenced_at=None)
    with tenant_scope(tenant.id):
        if (asked := sealed.read(name := _name(tenant, token), lock=True)) is None:
            return errors.page(410, _("Make your request again."), title=_("This link has expired"))
        if "status" in asked:
            return redirect(asked["status"])
        if request.method != "POST":
            context = {"tenant": tenant, "right": Request.Right(asked["right"]).label}
            return render(request, "privacy/confirm_request.html", context)
        asked["received_on"] = date.fromisoformat(asked["received_on"])
        status = addresses.path(requests.take_in(Actor(tenant), channel="form", **asked))
        sealed.fill(name, {"status": status})
        return redirect(status)
