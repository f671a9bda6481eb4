from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from memoryconsole.lib.errors import NotFound, Problem

BAD_REQUEST = (
    "The request is malformed, too large, or for a host name that MEMORYCONSOLE_URL does not name."
)
PAGES = {
    400: (_("That did not work"), _("Nothing was changed. Go back and try again.")),
    403: (_("This page is not open to you"), _("Ask an admin if you think that it should be.")),
    404: (_("There is nothing here"), _("It may have been deleted, or the address may be wrong.")),
    429: (_("There have been too many attempts"), _("Wait a few minutes, and try again.")),
    503: (_("This is not available right now"), _("Try again later.")),
    500: (_("Something went wrong"), _("The fault is on our side. Try again in a moment.")),
}


def page(status: int, detail: StrOrPromise = "", *, title: StrOrPromise = "") -> HttpResponse:
    """Render an error page without the request, so that it works when the database does not."""
    usual_title, usual_detail = PAGES.get(status, PAGES[400])
    context = {"title": title or usual_title, "detail": detail or usual_detail}
    return HttpResponse(render_to_string("console/error.html", context), status=status)


def refusal(problem: Problem) -> HttpResponse:
    return page(problem.status, "" if isinstance(problem, NotFound) else problem.detail)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    cause = _("That page is from an earlier sign-in, or cookies are off. Go back and reload it.")
    return page(403, cause, title=_("Nothing was changed"))
