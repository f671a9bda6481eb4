"""Sending an email through the operator's mail server."""

import logging
import re
from datetime import timedelta
from smtplib import (
    SMTPException,
    SMTPRecipientsRefused,
    SMTPResponseException,
    SMTPServerDisconnected,
)
from typing import NamedTuple

from django.core.mail import EmailMessage

from memoryconsole.jobs import queue
from memoryconsole.jobs.models import Job

logger = logging.getLogger(__name__)

# Django raises ValueError for an address that it cannot encode.
ERRORS = (OSError, ValueError)
ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=10), timedelta(hours=1)


class Failure(NamedTuple):
    # The server's code, or the error's class. Its words could name the recipient.
    cause: str
    may_pass: bool


def send(subject: str, body: str, to: str, *, reply_to: str = "") -> None:
    """Send an email, or raise one of `ERRORS`. Replies go to any address within `reply_to`."""
    # A subject may hold a tenant's name, and a header takes no line break.
    line = " ".join(subject.split())
    EmailMessage(line, body, to=[to], reply_to=ADDRESS.findall(reply_to)[:1]).send()


def attempt(subject: str, body: str, to: str, *, what: str, reply_to: str = "") -> Failure | None:
    """Send an email, and return why it did not go. `what` is logged, so it is not personal."""
    try:
        send(subject, body, to, reply_to=reply_to)
    except ERRORS as error:
        logger.exception("%s was not sent.", what)
        return _failure(error)
    return None


def _failure(error: Exception) -> Failure:
    if isinstance(error, SMTPRecipientsRefused):
        error = SMTPResponseException(*next(iter(error.recipients.values())))
    if isinstance(error, SMTPResponseException):
        return Failure(str(error.smtp_code), error.smtp_code < 500)
    unreachable = not isinstance(error, SMTPException | ValueError)
    return Failure(type(error).__name__, unreachable or isinstance(error, SMTPServerDisconnected))


def try_later(job: Job, failure: Failure, *, tries: int) -> bool:
    """Postpone the job if the failure may pass and it has tries left, and return whether it was."""
    if again := failure.may_pass and job.failures + 1 < tries:
        wait = min(FIRST_WAIT * 3 ** min(job.failures, 10), LONGEST_WAIT)
        queue.postpone(job, wait, cause="mail")
    return again
