"""The admin's page for second factors and the tenant's provider."""

from django import forms
from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.pages import done, posted
from memoryconsole.console.sending import stamps
from memoryconsole.console.signin import provider
from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.signin import configure, identities, logins
from memoryconsole.signin.models import SignInSettings

LOCKED_OUT = _(
    "That would shut you out: your provider did not say that you used a second factor. "
    "If it always asks for one, say so in its settings here."
)


class ProviderForm(forms.Form):
    issuer = forms.CharField(
        label=_("Issuer"),
        max_length=limits.REFERENCE_CHARS,
        widget=forms.URLInput,
        help_text=_("Such as https://id.example.com/realms/acme, exactly as its tokens name it."),
    )
    client_id = forms.CharField(label=_("Client id"), max_length=limits.NAME_CHARS)
    client_secret = forms.CharField(
        label=_("Client secret"),
        max_length=limits.REFERENCE_CHARS,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("It is never shown again. Leave it empty to keep the one that is stored."),
    )
    scopes = forms.CharField(
        label=_("Scopes"),
        max_length=limits.NAME_CHARS,
        help_text=_("Separated by spaces. Staff need “email”."),
    )
    for_staff = forms.BooleanField(
        label=_("Staff can sign in through it"),
        required=False,
        help_text=_("Members and invited people, known at first by their verified email."),
    )
    provider_asks_second_factor = forms.BooleanField(
        label=_("It always asks staff for a second factor"),
        required=False,
        help_text=_("Otherwise, where one is required, its token must say that one was used."),
    )
    for_people = forms.BooleanField(
        label=_("People can sign in through it, to see their own memory"), required=False
    )
    subject_claim = forms.CharField(
        label=_("Claim that holds a person’s subject id"),
        max_length=limits.NAME_CHARS,
        help_text=_(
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
        try:
            if _would_shut_out(request, own):
                raise Invalid(LOCKED_OUT, field="provider_asks_second_factor")
            configure.save_provider(request.actor, **form.cleaned_data)
        except Invalid as problem:
            form.add_error(problem.field, problem.detail)
        else:
            return done(request, _("The provider is saved."), "signin_settings")
    context = {"own": own, "form": form, "lacking": logins.staff_without_second_factor(tenant)}
    context |= provider.addresses(tenant)
    return render(request, "signin/settings.html", context, status=400 if form.errors else 200)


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
def remove_provider(request: Request) -> HttpResponse:
    configure.remove_provider(request.actor)
    return done(request, _("The provider is removed."), "signin_settings")
