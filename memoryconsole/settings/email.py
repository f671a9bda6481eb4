"""The mail server. Without one, nothing is emailed."""

from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from memoryconsole.settings.environment import env, service_url

_PORTS = {"smtp": 25, "submission": 587, "smtps": 465}
_EXAMPLE = "submission://user:password@mail.example.com"

_smtp = urlsplit(service_url("MEMORYCONSOLE_SMTP_URL", *_PORTS, example=_EXAMPLE))
if _smtp.scheme and not _smtp.hostname:
    raise ImproperlyConfigured(f"MEMORYCONSOLE_SMTP_URL must name a host, as in {_EXAMPLE}.")
if _smtp.query:  # such as ?tls=true, which must not seem to have been obeyed
    raise ImproperlyConfigured(
        "MEMORYCONSOLE_SMTP_URL takes no options. For TLS, begin it with submission:// or smtps://."
    )

EMAIL_HOST = _smtp.hostname or ""
EMAIL_USE_SSL, EMAIL_USE_TLS = _smtp.scheme == "smtps", _smtp.scheme == "submission"
EMAIL_PORT = _smtp.port or _PORTS[_smtp.scheme or "smtp"]
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_smtp.username or ""), unquote(_smtp.password or "")
if EMAIL_HOST_PASSWORD and not EMAIL_HOST_USER:
    raise ImproperlyConfigured("MEMORYCONSOLE_SMTP_URL has a password, so it must name a user.")
if not (EMAIL_HOST_USER + EMAIL_HOST_PASSWORD).isascii():  # smtplib can send no other
    raise ImproperlyConfigured("MEMORYCONSOLE_SMTP_URL must have its user and password in ASCII.")
EMAIL_TIMEOUT = 15
DEFAULT_FROM_EMAIL = env("MEMORYCONSOLE_EMAIL_FROM") or "memoryconsole@localhost"
