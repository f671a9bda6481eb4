"""Serving pages and the API."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from memoryconsole import __version__
from memoryconsole.lib import limits
from memoryconsole.settings.core import ASSETS_DIR, PUBLIC_URL
from memoryconsole.settings.environment import env

_workers = env("MEMORYCONSOLE_WEB_WORKERS", "").strip() or "2"
if not _workers.isdecimal() or not int(_workers):
    raise ImproperlyConfigured("MEMORYCONSOLE_WEB_WORKERS must be a number, 1 or more.")
WEB_WORKERS = int(_workers)
METRICS_TOKEN = env("MEMORYCONSOLE_METRICS_TOKEN", "")

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

# How far to believe the headers that a proxy adds. Without one, a client could write them.
_proxies = env("MEMORYCONSOLE_PROXIES", "").strip() or "0"
if not _proxies.isdecimal():
    raise ImproperlyConfigured(
        "MEMORYCONSOLE_PROXIES must be the number of proxies in front of the server, such as 1."
    )
ALLAUTH_TRUSTED_PROXY_COUNT = int(_proxies)
if ALLAUTH_TRUSTED_PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")

# Sent only in answer to a request that came over TLS.
SECURE_HSTS_SECONDS = 365 * 86_400 if PUBLIC_URL.startswith("https:") else 0
SILENCED_SYSTEM_CHECKS = [
    # `server/checks` refuses these itself, and names a variable that the operator can set.
    *(f"security.{code}" for code in ("W004", "W009", "W011", "W012", "W016", "W018")),
    # Subdomains, preloading and the redirect to https are for whoever runs the proxy.
    *(f"security.{code}" for code in ("W005", "W008", "W021")),
]

MIDDLEWARE = [
    "memoryconsole.server.request_log.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "memoryconsole.console.middleware.private_responses",
    "memoryconsole.server.middleware.refuse_overload",
    "memoryconsole.server.middleware.require_ledger",
    "memoryconsole.server.middleware.chunked_bodies",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "memoryconsole.server.middleware.ready_for_any_host",
    "django.middleware.common.CommonMiddleware",
    "memoryconsole.server.middleware.straight_to_api",
    # The rest are for pages only.
    "memoryconsole.console.framing.framed_pages",
    "memoryconsole.console.middleware.viewer_language",
    "memoryconsole.console.sending.limits.within_limits",
    "memoryconsole.console.sending.once.act_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "memoryconsole.console.middleware.viewer_time_zone",
]

ROOT_URLCONF = "memoryconsole.urls"
WSGI_APPLICATION = "memoryconsole.wsgi.application"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["memoryconsole.console.sending.stamps"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
FORM_RENDERER = "memoryconsole.console.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["memoryconsole.api.parsing.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "memoryconsole.api.parsing.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "memoryconsole.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "memoryconsole.api.problems.handle",
    "UNAUTHENTICATED_USER": None,
    # An error may echo a field name that is not valid Unicode.
    "UNICODE_JSON": False,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Memory Console API",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "PATH_CONVERTER_OVERRIDES": {"text": str},
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}
