"""Where allauth is fitted to this product."""

import time
from datetime import timedelta
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings
from django.contrib.auth.backends import AllowAllUsersModelBackend
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.signin import logins, refusals, resets, throttle
from memoryconsole.tenants import encryption
from memoryconsole.tenants.models import User
from memoryconsole.tenants.tokens import keyed_digest

KNOWN_FOR = timedelta(days=365)


def cookie_options() -> dict[str, Any]:
    return {"secure": settings.SESSION_COOKIE_SECURE, "httponly": True, "samesite": "Lax"}


def _mark(email: str) -> str:
    return keyed_digest("known browser", email.lower())


def remember_browser(response: HttpResponse, user: User) -> None:
    """Mark this browser as the login's own, so that strangers' wrong passwords never block it."""
    response.set_signed_cookie(
        settings.KNOWN_BROWSER_COOKIE_NAME,
        _mark(user.email),
        max_age=KNOWN_FOR,
        path=reverse("account_login"),
        **cookie_options(),
    )


def clear_throttle(request: HttpRequest, user: User) -> None:
    throttle.clear(email_at_address=f"{user.email} {throttle.address(request)}")


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_ajax(self, request: HttpRequest) -> bool:
        return False

    def authenticate(self, request: HttpRequest, **credentials: Any) -> User | None:
        """Check a password under our own limits. By allauth's, a stranger could lock anyone out."""
        email, address = credentials["email"].lower(), throttle.address(request)
        keys = {"address": address, "email_at_address": f"{email} {address}"}
        mark = request.get_signed_cookie(settings.KNOWN_BROWSER_COOKIE_NAME, "", max_age=KNOWN_FOR)
        if mark != _mark(email):
            keys["email"] = email
        try:
            attempt = throttle.count(**keys)
        except throttle.TooOften:
            raise ValidationError(_("Too many failed login attempts. Try again later.")) from None
        # A login that is turned off passes here, and allauth then shows it the page that says so.
        user = AllowAllUsersModelBackend().authenticate(request, email, credentials["password"])
        if user:
            attempt.delete()
        if not (user and user.is_active):
            refusals.record_for_login(email, "inactive" if user else "wrong_password")
        return user

    def login(self, request: HttpRequest, user: User) -> None:
        request.session.pop("link", None)
        request.session.pop("provider", None)
        request.session.set_expiry(0)
        super().login(request, user)
        request.session["signed_in_at"] = time.time()
        logins.record_sign_in(user)

    def post_login(self, request: HttpRequest, user: User, **options: Any) -> HttpResponse:
        response: HttpResponse = super().post_login(request, user, **options)
        remember_browser(response, user)
        return response

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        resets.request(user)

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **more: Any
    ) -> None:
        # The next page shows as much.
        if not message_template.endswith(("logged_in.txt", "recovery_codes_generated.txt")):
            super().add_message(request, level, message_template, *args, **more)


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return encryption.encrypt("second factor", text)

    def decrypt(self, encrypted_text: str) -> str:
        return encryption.decrypt("second factor", encrypted_text)
