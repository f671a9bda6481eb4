"""The hidden field that makes each showing of a form unique, and says who it was shown to."""

import secrets

from django import template
from django.http import HttpRequest
from django.template.defaulttags import CsrfTokenNode
from django.utils.crypto import constant_time_compare
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from memoryconsole.errors import WrongState
from memoryconsole.tenants.tokens import keyed_digest

FIELD = "stamp"

register = template.Library()


def viewer(request: HttpRequest) -> str:
    """The id of the person or member, each of one tenant. On a login's own pages, the login's."""
    actor = getattr(request, "actor", None)
    return str(actor.id if actor else request.user.pk)


def make(shown_to: str, nonce: str = "") -> str:
    nonce = nonce or secrets.token_urlsafe(16)
    return f"{nonce}.{keyed_digest('form', f'{nonce} {shown_to}')[:32]}"


def check(request: HttpRequest) -> None:
    """Refuse a form that was shown to anyone but whoever is signed in now."""
    given = request.POST.get(FIELD, "")
    if not constant_time_compare(given, make(viewer(request), given.partition(".")[0])):
        raise WrongState(
            _(
                "Nothing was changed. That page was for another person or organisation than the "
                "one that this browser is signed in to now."
            )
        )


@register.simple_tag(takes_context=True)
def csrf_token(context: template.RequestContext) -> SafeString:
    """Django's field, and the stamp. It replaces Django's tag, so that no form can lack one."""
    field = '{}<input type="hidden" name="{}" value="{}" autocomplete="off">'
    return format_html(field, CsrfTokenNode().render(context), FIELD, make(viewer(context.request)))
