"""Sending an email through the operator's mail server."""

import logging

from django.core.mail import send_mail

logger = logging.getLogger(__name__)

# Django raises ValueError for an address that it cannot encode.
ERRORS = (OSError, ValueError)


def send(subject: str, body: str, to: str) -> None:
    """Send an email, or raise one of `ERRORS`."""
    # A subject may hold a tenant's name, and a header takes no line break.
    send_mail(" ".join(subject.split()), body, None, [to])


def attempt(subject: str, body: str, to: str, *, what: str) -> bool:
    """Send an email and return whether it went. `what` is logged, so it holds no personal data."""
    try:
        send(subject, body, to)
    except ERRORS:
        logger.exception("%s was not sent.", what)
        return False
    return True
