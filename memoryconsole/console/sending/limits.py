"""Refuses a form that is too large, before anything else reads it."""

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from memoryconsole.console import errors
from memoryconsole.console.middleware import Handler
from memoryconsole.imports.files import MIB
from memoryconsole.lib import limits


def within_limits(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.headers.get("Content-Length", "")
        # With room for the rest of the form.
        if length.isdecimal() and int(length) > limits.IMPORT_ARCHIVE_BYTES + MIB:
            most = f"{limits.IMPORT_ARCHIVE_BYTES // MIB:,}"
            return errors.page(413, _("An upload has at most %s MB. Unpack or split it.") % most)
        try:
            request.POST  # noqa: B018
        except RequestDataTooBig:
            return errors.page(413, _("That is too much to paste. Split it, or upload a file."))
        except TooManyFilesSent:
            many = _("Choose at most %d files, or upload them as a ZIP.")
            return errors.page(413, many % settings.DATA_UPLOAD_MAX_NUMBER_FILES)
        return get_response(request)

    return middleware
