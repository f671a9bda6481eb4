"""Logins, sessions and cookies."""

import hashlib

from memoryconsole.settings.core import PUBLIC_URL, SECRET_KEY

AUTH_USER_MODEL = "tenants.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 12},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 60 * 60
ACCOUNT_ADAPTER = "memoryconsole.console.signin.adapters.AccountAdapter"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "django.contrib.auth.tokens.PasswordResetTokenGenerator"
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None

MFA_ADAPTER = "memoryconsole.console.signin.adapters.SecondFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_REAUTHENTICATION_REQUIRED = False  # see freshly_signed_in
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Memory Console"
MFA_TOTP_TOLERANCE = 1

ACCOUNT_RATE_LIMITS = {
    "login": "120/m/ip",
    # Wrong codes of a second factor. Wrong passwords are counted in signin/throttle.py.
    "login_failed": "20/m/ip,5/5m/key,100/d/key",
    "reset_password": "10/m/ip,3/15m/key",
}
# allauth counts in the default cache, so every process must share it and a restart must keep it.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "signin_attempts",
        "KEY_FUNCTION": "memoryconsole.signin.cache.key",
        # A full cache drops live entries, which would let a flood wipe the counts.
        "OPTIONS": {"MAX_ENTRIES": 10_000_000},
    }
}

# Cookies ignore ports, so two installations on one host need different names.
_installation = hashlib.sha256(f"cookie:{SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"session_{_installation}"
CSRF_COOKIE_NAME = f"csrf_{_installation}"
KNOWN_BROWSER_COOKIE_NAME = f"known_{_installation}"
PROVIDER_COOKIE_NAME = f"provider_{_installation}"
OAUTH_COOKIE_NAME = f"oauth_{_installation}"
USUAL_TENANT_COOKIE_NAME = f"tenant_{_installation}"
SESSION_ENGINE = "memoryconsole.tenants.sessions"
SESSION_COOKIE_AGE = 12 * 60 * 60
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "memoryconsole.console.errors.csrf_failure"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
