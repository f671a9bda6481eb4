"""The admin's page for second factors and the tenant's provider."""

from django import forms
from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from memoryconsole.console import fields
from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.pages import done, field_errors, posted, render_form, reporting
from memoryconsole.console.sending import stamps
from memoryconsole.console.signin import provider
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.signin import configure, identities, logins
from memoryconsole.signin.models import Identity, SignInSettings
from memoryconsole.tenants import members
from memoryconsole.tenants.models import Role

LOCKED_OUT = _(
    "That would shut you out: your provider did not say that you used a second factor. "
    "If it always asks for one, say so in its settings here."
)


class ProviderForm(forms.Form):
    issuer = fields.text(
        _("Issuer"),
        _("Such as https://id.example.com/realms/acme, exactly as its tokens name it."),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.URLInput,
    )
    client_id = fields.text(_("Client id"))
    client_secret = fields.optional(
        _("Client secret"),
        _("It is never shown again. Leave it empty to keep the one that is stored."),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    scopes = fields.text(_("Scopes"), _("Separated by spaces. Staff need “email”."))
    for_staff = fields.checkbox(
        _("Staff can sign in through it"),
        _("Members and invited people, known at first by a verified email or an invitation."),
    )
    provider_asks_second_factor = fields.checkbox(
        _("It always asks staff for a second factor"),
        _("Otherwise, where one is required, its token must say that one was used."),
    )
    for_people = fields.checkbox(_("People can sign in through it, to see their own memory"))
    subject_claim = fields.text(
        _("Claim that holds a person’s subject id"),
        _(
            "Its value must be the id that your agents send. "
            "Choose one that people cannot change for themselves."
        ),
    )

    def clean_scopes(self) -> str:
        return " ".join(dict.fromkeys(["openid", *self.cleaned_data["scopes"].split()]))


def _would_shut_out(request: Request, own: SignInSettings) -> bool:
    came = request.session.get("provider")
    return bool(came and not identities.satisfies(own, second_factor=came["second_factor"]))


@admin_page.form
def page(request: Request) -> HttpResponse:
    own, tenant = SignInSettings.current(), request.actor.tenant
    form = ProviderForm(posted(request), initial=model_to_dict(own, exclude=["client_secret"]))
    if not own.client_secret:
        form.fields["client_secret"].help_text = _("It is never shown again.")
    stamps.shows(request, form)
    if form.is_valid():
        own.provider_asks_second_factor = form.cleaned_data["provider_asks_second_factor"]
        with field_errors(form, Invalid):
            if _would_shut_out(request, own):
                raise Invalid(LOCKED_OUT, field="provider_asks_second_factor")
            configure.save_provider(request.actor, **form.cleaned_data)
            return done(request, _("The provider is saved."), "signin_settings")
    lacking = logins.staff_without_second_factor(tenant)
    connected = Identity.objects.values("member")
    unconnected = members.with_role(tenant, *Role).exclude(id__in=connected)
    context = {
        "own": own,
        "lacking": lacking,
        "unconnected": unconnected,
        **provider.addresses(tenant),
    }
    return render_form(request, "signin/settings.html", form, **context)


@admin_page.post
def second_factor(request: Request) -> HttpResponse:
    own = SignInSettings.current()
    own.requires_second_factor = request.POST.get("on") == "true"
    if _would_shut_out(request, own):
        messages.error(request, LOCKED_OUT)
    else:
        configure.require_second_factor(request.actor, on=own.requires_second_factor)
    return redirect("signin_settings")


@admin_page.post
def require_provider(request: Request) -> HttpResponse:
    with reporting(request):
        if request.POST.get("on") == "true":
            proven = request.session.get("provider", {}).get("fingerprint", "")
            configure.require_provider(request.actor, proven=proven)
        else:
            configure.allow_passwords(request.actor)
    return redirect("signin_settings")


@admin_page.post
def remove_provider(request: Request) -> HttpResponse:
    with reporting(request, _("The provider is removed.")):
        configure.remove_provider(request.actor)
    return redirect("signin_settings")
