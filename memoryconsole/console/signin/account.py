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

from memoryconsole.console import access, errors
from memoryconsole.console.pages import View, done, posted
from memoryconsole.console.sending import kept
from memoryconsole.console.signin import adapters, provider, session
from memoryconsole.lib import limits
from memoryconsole.signin import logins
from memoryconsole.tenants.models import Tenant, User


class NameForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=limits.NAME_CHARS,
        required=False,
        help_text=_("Other staff see it beside what you decide."),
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
    context = {
        "form": form,
        "app": Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).first(),
        "codes_left": len(_unused_codes(request)),
    }
    return render(request, "signin/account.html", context, status=400 if form.errors else 200)


def branded(view: View) -> View:
    """Allauth's pages know no tenant, and would seem to be another site's."""

    @wraps(view)
    def wrapper(request: HttpRequest) -> HttpResponseBase:
        response, member = view(request), access.current_member(request)
        if member and isinstance(response, TemplateResponse):
            response.context_data = {**(response.context_data or {}), "tenant": member.tenant}
        return response

    return wrapper


def freshly_signed_in(view: View) -> View:
    """In place of allauth's own check, which a login with no password could never pass."""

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
    """For a view of allauth's that leads on to new recovery codes. Only that visit shows them."""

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
        """Reading the email also gets them past a throttle that someone else has filled."""
        response: HttpResponse = super().form_valid(form)
        self.request.session.flush()
        messages.success(self.request, _("Your password is changed. Sign in with it."))
        adapters.forgive_wrong_passwords(self.request, form.user)
        adapters.know_browser(response, form.user)
        return response
