"""Who may open a page. Each page runs as one transaction inside its visitor's tenant."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial, wraps
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from memoryconsole.console import errors, framing, reason_form
from memoryconsole.console.pages import View, get_or_post
from memoryconsole.console.sending import stamps
from memoryconsole.console.signin import session
from memoryconsole.lib.errors import Problem, ReasonNeeded
from memoryconsole.tenants import keys, locks, members, reasons, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import REVIEWERS, Link, Member, Role, StatedReason, Subject, User

LINK_SESSION = timedelta(hours=1)
OUTDATED = _("Nothing was done, because this changed after you opened it. Here it is as it is now.")
AUDITORS = (Role.ADMIN, Role.PRIVACY_OFFICER)


class Request(HttpRequest):
    actor: Actor
    member: Member | None
    memberships: list[Member]
    return_url: str
    reason: StatedReason | None
    # On a page that `kept.searches` serves.
    asked: QueryDict


class PersonRequest(Request):
    person: Subject


def start_link_session(request: HttpRequest, link: Link) -> None:
    # Whoever was signed in here before must not lend the link their roles.
    auth.logout(request)
    request.session["link"] = {
        "tenant": str(link.tenant_id),
        "subject": str(link.subject_id),
        "key": link.key_id and str(link.key_id),
        "return_url": link.return_url,
    }
    request.session.set_expiry(int(LINK_SESSION.total_seconds()))


def memberships(request: HttpRequest) -> list[Member]:
    """Return the memberships that this session may use. A provider vouches for only one."""
    if came := request.session.get("provider"):
        of_login = members.of_login(User(id=came["user"]))
        return list(of_login.filter(id=came["member"], user__is_active=True))
    return list(members.of_login(request.user)) if isinstance(request.user, User) else []


def current_member(request: HttpRequest) -> Member | None:
    return _chosen(request, memberships(request))


def _chosen(request: HttpRequest, among: list[Member]) -> Member | None:
    chosen = [each for each in among if str(each.tenant_id) == request.session.get("tenant")]
    return next(iter(chosen or among), None)


def _sign_in_first(request: HttpRequest) -> HttpResponse:
    if request.headers.get("HX-Request"):
        return HttpResponseClientRefresh()
    if tenant := framing.host(request):
        return HttpResponseRedirect(reverse("signed_out", args=[tenant.id]))
    return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")


@dataclass(frozen=True)
class Pages:
    """The view decorators for one audience: `get`, `post`, and `form` for both methods."""

    identify: Callable[[Any], Actor | None]
    staff: bool = False

    def get(self, view: View) -> View:
        return require_safe(self._guard(view))

    def post(self, view: View) -> View:
        return require_POST(self._guard(view))

    def form(self, view: View) -> View:
        return get_or_post(self._guard(view))

    def _guard(self, view: View) -> View:
        @wraps(view)
        def wrapper(request: Request, **kwargs: Any) -> HttpResponseBase:
            try:
                return self._serve(request, partial(view, request, **kwargs))
            except ReasonNeeded:
                with tenant_scope(request.actor.tenant.id):
                    return reason_form.ask(request)
            except stamps.Outdated:
                messages.warning(request, OUTDATED)
                return HttpResponseRedirect(request.get_full_path())
            except Problem as problem:
                if isinstance(problem, stamps.OtherViewer) and request.headers.get("HX-Request"):
                    messages.error(request, problem.detail)
                    return HttpResponseClientRefresh()
                return errors.refusal(problem)

        return wrapper

    def _serve(self, request: Request, view: View) -> HttpResponseBase:
        request.memberships = memberships(request)
        request.member = _chosen(request, request.memberships)
        link = request.session.get("link", {}) if request.user.is_anonymous else {}
        if not request.member and not link:
            return errors.page(403) if request.user.is_authenticated else _sign_in_first(request)
        tenant_id = request.member.tenant_id if request.member else uuid.UUID(link["tenant"])

        @tenant_scope(tenant_id, timeout=settings.STATEMENT_TIMEOUT)
        def answer() -> HttpResponseBase:
            if (actor := self.identify(request)) is None:
                return errors.page(403) if request.member else _sign_in_first(request)
            request.actor = actor
            _speak_to(actor)
            stamps.check(request)
            request.return_url = link.get("return_url") or actor.tenant.return_url
            instead = session.interruption(request, actor.tenant, request.member, staff=self.staff)
            return instead or view()

        return locks.in_order(answer)


def _speak_to(actor: Actor) -> None:
    """Use the person's chosen language, or note the one shown. The staff's pages are English."""
    if actor.person is None:
        if actor.member and actor.member.roles:
            translation.activate(settings.LANGUAGE_CODE)
    elif actor.person.chose_language:
        translation.activate(actor.person.language)
    elif actor.person.language != (shown := translation.get_language()):
        subjects.note(actor.person, language=shown)


def _person(request: PersonRequest) -> Actor | None:
    if request.member:
        person = request.member.subject
    else:
        link = request.session["link"]
        person = Subject.objects.filter(id=link["subject"]).first()
        if link["key"] and not keys.live_keys().filter(id=link["key"]).exists():
            person = None
    if person is None or person.fenced_at or person.tenant.fenced_at:
        return None
    if not framing.admits(request, person):
        return None
    request.person = person
    return Actor(person.tenant, person=person)


def _member(request: Request) -> Actor | None:
    return Actor(request.member.tenant, member=request.member) if request.member else None


def for_roles(*roles: Role) -> Pages:
    """Return the decorators for members with one of these roles. A console link has none."""

    def identify(request: Request) -> Actor | None:
        member = request.member
        if member is None or not set(roles) & set(member.roles):
            return None
        required = member.tenant.requires_reason
        request.reason = reasons.in_force(member).first() if required else None
        return Actor(member.tenant, member=member, owes_reason=required and not request.reason)

    return Pages(identify, staff=True)


# For a person looking at their own memory, by console link or by login.
person_page = Pages(_person)
# It opens for staff who lack a second factor, so that they can add one.
member_page = Pages(_member)
staff_page = for_roles(*Role)
reviewer_page = for_roles(*REVIEWERS)
auditor_page = for_roles(*AUDITORS)
admin_page = for_roles(Role.ADMIN)
officer_page = for_roles(Role.PRIVACY_OFFICER)
