"""The installation: its home, keys, address and apps."""

from pathlib import Path

import django_stubs_ext
from django.conf.locale import LANG_INFO
from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import to_language

from memoryconsole.server.embedded.home import Home
from memoryconsole.settings.environment import env, is_web_address

django_stubs_ext.monkeypatch()

# A checkout keeps templates/ and static/ beside the package; a wheel keeps them inside it.
_package = Path(__file__).resolve().parents[1]
ASSETS_DIR = _package if (_package / "templates").is_dir() else _package.parent

HOME = Home.from_environment()
SECRET_KEY = env("MEMORYCONSOLE_SECRET_KEY") or HOME.secret("secret.key")
# Keys the digests that remember a deletion. Unlike SECRET_KEY, it must never change.
DIGEST_KEY = env("MEMORYCONSOLE_DIGEST_KEY") or SECRET_KEY
# Signs receipts and the audit trail.
SIGNING_KEY = env("MEMORYCONSOLE_SIGNING_KEY") or DIGEST_KEY
DEBUG = False

PUBLIC_URL = env("MEMORYCONSOLE_URL", "").strip().rstrip("/")
if PUBLIC_URL and not is_web_address(PUBLIC_URL):
    raise ImproperlyConfigured(
        "MEMORYCONSOLE_URL must be the public address, such as https://memory.example.com."
    )

INSTALLED_APPS = [
    "memoryconsole.server.embedded",
    "memoryconsole.server.deployment",
    "memoryconsole.server.checks",
    "memoryconsole.maintenance",
    "memoryconsole.demo",
    "memoryconsole.console",
    "memoryconsole.api",
    "memoryconsole.health",
    "memoryconsole.webhooks",
    "memoryconsole.signin",
    "memoryconsole.oauth",
    "memoryconsole.imports",
    "memoryconsole.privacy",
    "memoryconsole.evaluation",
    "memoryconsole.learning",
    "memoryconsole.reembedding",
    "memoryconsole.reviews",
    "memoryconsole.recall",
    "memoryconsole.threads",
    "memoryconsole.memories",
    "memoryconsole.tenants",
    "memoryconsole.catalogue",
    "memoryconsole.jobs",
    "memoryconsole.audit",
    "memoryconsole.ledger",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
    "drf_spectacular",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.staticfiles",
]

LANGUAGE_CODE = "en"
LOCALE_PATHS = [_package / "locale"]
_translated = (to_language(each.parts[-3]) for each in LOCALE_PATHS[0].glob("*/*/django.mo"))
LANGUAGES = [(code, LANG_INFO[code]["name"]) for code in ["en", *sorted(_translated)]]
LANGUAGE_COOKIE_NAME = "language"
TIME_ZONE = "UTC"
