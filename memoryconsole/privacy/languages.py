"""The language in which to write to a requester."""

from django.conf import settings
from django.utils import translation

from memoryconsole.privacy.models import Request
from memoryconsole.tenants.models import Subject


def of(request: Request | None, subject: Subject | None = None) -> translation.override:
    """Activate the one that the person chose, or else their request's, or else their page's."""
    if request and not subject:
        subject = Subject.objects.filter(id__in=[request.subject_id]).first()
    theirs, chosen = (subject.language, subject.chose_language) if subject else ("", False)
    asked_in = request.language if request and not chosen else ""
    return translation.override(asked_in or theirs or settings.LANGUAGE_CODE)
