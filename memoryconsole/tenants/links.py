"""One-time sign-in links."""

import uuid
from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlencode

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import get_supported_language_variant, to_language

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import scopes, subjects, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Invitation, Link, Member, Permission, Session, Subject

CONSOLE_LINK_LIFETIME = timedelta(minutes=15)
MEMBER_LINK_LIFETIME = timedelta(days=1)
# The query of a member's link that goes on to choosing a password.
FIRST = "first"


@transaction.atomic
def create_console_link(
    actor: Actor,
    subject: str,
    *,
    return_url: str = "",
    lifetime: timedelta = CONSOLE_LINK_LIFETIME,
    language: str = "",
    recall: uuid.UUID | None = None,
    embed: bool = False,
) -> tuple[Link, str]:
    """Return the link and its path. It acts as the person alone, even if they are also staff."""
    actor.require(Permission.LINK)
    if embed and not actor.tenant.frame_origins:
        raise Invalid("List the sites that may embed the page, under Organisation.", field="embed")
    person = scopes.lock_subject(subjects.named_subject(actor, subject))
    link, path = _issue(actor, Link(subject=person, key=actor.key, return_url=return_url), lifetime)
    query: dict[str, object] = {"recall": recall} if recall else {}
    with suppress(LookupError):
        query["language"] = get_supported_language_variant(to_language(language))
    path = frame_prefix(actor.tenant.id, person.id) + path if embed else path
    return link, f"{path}?{urlencode(query)}" if query else path


def frame_prefix(tenant_id: uuid.UUID, person_id: uuid.UUID) -> str:
    return f"/embed/{tenant_id.hex}/{person_id.hex}"


@transaction.atomic
def end_console_links(actor: Actor, subject: str) -> None:
    """Sign the person out wherever a link or their provider signed them in, and void any links."""
    actor.require(Permission.LINK)
    for person in Subject.objects.filter(external_id=subjects.named_subject(actor, subject)):
        Link.objects.filter(subject=person).delete()
        Session.objects.filter(subject_id=person.id).delete()
        trail.record(actor, Action.LINKS_ENDED, subject_id=person.id)


@transaction.atomic
def create_member_link(actor: Actor, member: Member) -> tuple[Link, str]:
    return _issue(actor, Link(member=member), MEMBER_LINK_LIFETIME)


def _issue(actor: Actor, link: Link, lifetime: timedelta) -> tuple[Link, str]:
    token = tokens.make(tokens.LINK_PREFIX, actor.tenant.id)
    link.digest = tokens.digest(token)
    link.expires_at = timezone.now() + lifetime
    link.save()
    trail.record(actor, Action.LINK_CREATED, [link], subject_id=link.subject_id)
    return link, reverse("link", args=[token])


def find(token: str) -> Link | None:
    """Look at a link without spending it. Call inside the tenant that the token names."""
    link = Link.objects.filter(digest=tokens.digest(token), expires_at__gt=timezone.now()).first()
    if link is None or (link.key and not link.key.is_live):
        return None
    if link.tenant.fenced_at or (link.subject and link.subject.fenced_at):
        return None
    return None if link.member and not link.member.user.is_active else link


@transaction.atomic
def redeem(token: str) -> Link | None:
    link = find(token)
    # Of two requests at once, only one deletes the row.
    if link is None or not Link.objects.filter(id=link.id).delete()[0]:
        return None
    actor = Actor(link.tenant, person=link.subject, member=link.member)
    trail.record(actor, Action.LINK_REDEEMED, [link], subject_id=link.subject_id)
    return link


def delete_expired() -> None:
    Link.objects.filter(expires_at__lte=timezone.now()).delete()
    Invitation.objects.filter(expires_at__lte=timezone.now()).delete()
