from allauth.account import views as allauth
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from django.urls import path

from memoryconsole.console.person import entrance
from memoryconsole.console.signin import account, provider, settings
from memoryconsole.console.signin.account import branded, freshly_signed_in, making_codes

# Names that begin with account_ or mfa_ are the ones that allauth looks up.
urlpatterns = [
    path("account", account.account, name="account"),
    path("account", account.account, name="mfa_index"),
    path("account/sign-in", account.sign_in, name="account_login"),
    path("account/sign-in/code", account.enter_code, name="mfa_authenticate"),
    path("account/sign-out", entrance.sign_out, name="account_logout"),
    path("account/sign-in-again", entrance.sign_in_again, name="sign_in_again"),
    path("account/inactive", allauth.account_inactive, name="account_inactive"),
    path("account/password", branded(allauth.password_change), name="account_change_password"),
    path("account/password/set", branded(allauth.password_set), name="account_set_password"),
    path("account/reset", account.ask_for_reset, name="account_reset_password"),
    path("account/reset/sent", allauth.password_reset_done, name="account_reset_password_done"),
    path(
        "account/reset/<slug:uidb36>/<slug:key>",
        account.ChoosePassword.as_view(),
        name="account_reset_password_from_key",
    ),
    path("account/app", making_codes(totp.activate_totp), name="mfa_activate_totp"),
    path("account/app/remove", freshly_signed_in(totp.deactivate_totp), name="mfa_deactivate_totp"),
    path("account/recovery-codes", account.recovery_codes, name="mfa_view_recovery_codes"),
    path(
        "account/recovery-codes/new",
        making_codes(codes.generate_recovery_codes),
        name="mfa_generate_recovery_codes",
    ),
    path("sign-in/<slug:slug>", provider.choose, name="tenant_sign_in"),
    path("sign-in/<slug:slug>/me", provider.start, {"staff": False}, name="provider_for_people"),
    path("sign-in/<slug:slug>/staff", provider.start, {"staff": True}, name="provider_for_staff"),
    path("sign-in/<slug:slug>/callback", provider.callback, name="provider_callback"),
    path("staff/sign-in", settings.page, name="signin_settings"),
    path("staff/sign-in/second-factor", settings.second_factor, name="require_second_factor"),
    path("staff/sign-in/require-provider", settings.require_provider, name="require_provider"),
    path("staff/sign-in/remove-provider", settings.remove_provider, name="remove_provider"),
]
