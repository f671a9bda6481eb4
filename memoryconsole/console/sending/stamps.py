"""The hidden field that makes each showing of a form unique, and says who it was shown to."""

import json
import secrets

from django import template
from django.forms import BaseForm
from django.http import HttpRequest
from django.template.defaulttags import CsrfTokenNode
from django.utils.crypto import constant_time_compare
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from memoryconsole.lib.errors import WrongState
from memoryconsole.tenants.tokens import keyed_digest

FIELD, SHOWN = "stamp", "shown"
# htmx sends the stamp in this with every request that a page makes.
HEADER = "Memory-Stamp"

register = template.Library()


class OtherViewer(WrongState):
    pass


class Outdated(Exception):
    pass


def viewer(request: HttpRequest) -> str:
    """Return the id of the person or member, or of the login on its own pages."""
    actor = getattr(request, "actor", None)
    return str(actor.id if actor else request.user.pk)


def make(shown_to: str, nonce: str = "") -> str:
    nonce = nonce or secrets.token_urlsafe(16)
    return f"{nonce}.{keyed_digest('form', f'{nonce} {shown_to}')[:32]}"


def check(request: HttpRequest) -> None:
    """Refuse a form, or a page's own update, that was shown to anyone but whoever is signed in."""
    given = request.POST.get(FIELD, "") if request.method == "POST" else request.headers.get(HEADER)
    if given is None or constant_time_compare(given, make(viewer(request), given.split(".")[0])):
        return
    raise OtherViewer(
        _(
            "Nothing was changed. That page was for another person or organisation than the "
            "one that this browser is signed in to now."
        )
    )


def shows(request: HttpRequest, *state: object) -> None:
    """Note what this page shows, and raise `Outdated` if a form that was sent showed otherwise.

    A form counts as its initial values. This builds its bound fields, so adjust them first.
    """
    values = [[f.initial for f in each] if isinstance(each, BaseForm) else each for each in state]
    request.META[SHOWN] = digest = keyed_digest("shown", json.dumps(values, default=_plain))[:32]
    if request.POST.get(SHOWN, digest) != digest:
        raise Outdated


def _plain(value: object) -> object:
    return sorted(map(str, value)) if isinstance(value, set) else str(getattr(value, "pk", value))


@register.simple_tag(takes_context=True)
def stamp(context: template.RequestContext) -> str:
    return make(viewer(context.request))


@register.simple_tag(takes_context=True)
def csrf_token(context: template.RequestContext) -> SafeString:
    """Render Django's CSRF field and the stamp. It replaces Django's tag, so no form lacks one."""
    values = {FIELD: stamp(context), SHOWN: context.request.META.get(SHOWN)}
    field = '<input type="hidden" name="{}" value="{}" autocomplete="off">'
    ours = format_html_join("", field, (each for each in values.items() if each[1]))
    return format_html("{}{}", CsrfTokenNode().render(context), ours)
