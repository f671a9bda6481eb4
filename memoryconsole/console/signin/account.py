"""A login's own pages: its name, password and second factor. Most are allauth's."""

from functools import wraps
from typing import Any

from allauth.account import views as allauth
from allauth.mfa.base import views as mfa
from allauth.mfa.models import Authenticator
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.response import TemplateResponse
from django.urls import reverse, reverse_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from memoryconsole.console import access, errors, fields
from memoryconsole.console.pages import View, done, posted, render_form
from memoryconsole.console.sending import kept
from memoryconsole.console.signin import adapters, provider, session
from memoryconsole.signin import logins
from memoryconsole.signin.models import Identity, SignInSettings
from memoryconsole.tenants.models import Tenant, User


class NameForm(forms.Form):
    name = fields.optional(
        _("Name"),
        _("Other staff see it beside what you decide."),
        widget=forms.TextInput({"autocomplete": "name", "dir": "auto"}),
    )


@access.member_page.form
def account(request: access.Request) -> HttpResponse:
    if not isinstance(user := request.user, User):  # they came through the provider
        refused = request.method == "POST"
        return errors.page(403) if refused else render(request, "signin/account.html")
    form = NameForm(posted(request), initial={"name": user.name})
    if form.is_valid():
        logins.rename(user, form.cleaned_data["name"])
        return done(request, _("Your name is saved."), "account")
    context: dict[str, Any] = {
        "app": Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).first(),
        "codes_left": len(_unused_codes(request)),
    }
    if SignInSettings.current().admits_staff:
        context["connected"] = Identity.objects.filter(member=request.member).exists()
        context["connect"] = provider.connecting_url(request, request.actor.tenant)
        context["is_fresh"] = session.is_fresh(request)
    return render_form(request, "signin/account.html", form, **context)


def branded(view: View) -> View:
    """Give one of allauth's pages the member's tenant, so that it shows their name and logo."""

    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponseBase:
        response, member = view(request), access.current_member(request)
        if member and isinstance(response, TemplateResponse):
            response.context_data = {**(response.context_data or {}), "tenant": member.tenant}
        return response

    return wrapper


def freshly_signed_in(view: View) -> View:
    """Require a recent sign-in. A login with no password could never pass allauth's check."""

    @login_required
    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponseBase:
        if session.is_fresh(request):
            return view(request)
        return TemplateResponse(request, "signin/sign_in_again.html", status=403)

    return branded(wrapper)


def _unused_codes(request: HttpRequest) -> list[str]:
    codes = Authenticator.objects.filter(user=request.user, type=Authenticator.Type.RECOVERY_CODES)
    return [code for each in codes for code in each.wrap().get_unused_codes()]


def making_codes(view: View) -> View:
    """Decorate a view of allauth's that makes recovery codes, so only the next page shows them."""

    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponseBase:
        response, path = view(request), reverse("mfa_view_recovery_codes")
        if response.get("Location") == path:
            return kept.redirect(request, _unused_codes(request), path=path)
        return response

    return freshly_signed_in(wrapper)


@require_safe
@branded
@login_required
def recovery_codes(request: HttpRequest) -> HttpResponse:
    made = kept.read(request) or []
    codes = [code for code in _unused_codes(request) if code in made]
    return TemplateResponse(request, "mfa/recovery_codes/index.html", {"codes": codes})


def sign_in(request: HttpRequest) -> HttpResponse:
    context = {"usual": provider.usual_tenant(request), "is_set_up": Tenant.objects.exists()}
    view = allauth.LoginView.as_view(extra_context=context)
    response: HttpResponse = view(request)
    return response


def enter_code(request: HttpRequest) -> HttpResponse:
    # Without the field, allauth would take the request for a passkey's.
    if request.method == "POST" and "code" not in request.POST:
        return errors.page(400)
    response: HttpResponse = mfa.authenticate(request)
    return response


def ask_for_reset(request: HttpRequest) -> HttpResponse:
    if not settings.EMAIL_HOST:
        return render(request, "signin/no_email.html")
    response: HttpResponse = allauth.password_reset(request)
    return response


class ChoosePassword(allauth.PasswordResetFromKeyView):  # type: ignore[misc]
    success_url = reverse_lazy("account_login")

    def form_valid(self, form: Any) -> HttpResponse:
        """Save the password, and clear any throttle that someone else has filled."""
        response: HttpResponse = super().form_valid(form)
        self.request.session.flush()
        messages.success(self.request, _("Your password is changed. Sign in with it."))
        adapters.clear_throttle(self.request, form.user)
        adapters.remember_browser(response, form.user)
        return response
