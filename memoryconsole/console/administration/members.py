import uuid

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from memoryconsole.api.base import absolute
from memoryconsole.console.access import Request, admin_page
from memoryconsole.console.administration import forms
from memoryconsole.console.pages import ask, confirm, done, posted
from memoryconsole.console.paging import page_of
from memoryconsole.console.sending import kept, stamps
from memoryconsole.tenants import invitations, members
from memoryconsole.tenants.models import Invitation, Role


@admin_page.get
def index(request: Request) -> HttpResponse:
    made = kept.read(request)
    if made and (invitation := invitations.live().filter(id=made["id"]).first()):
        return render(request, "administration/invited.html", {**made, "invitation": invitation})
    context = {
        "page": page_of(request, members.of_tenant(request.actor.tenant), 50),
        "invitations": invitations.live().order_by("email"),
    }
    return render(request, "administration/members.html", context)


def _send_invitation(request: Request, invitation: Invitation, path: str) -> HttpResponse:
    url = absolute(request, path)
    made = {"id": invitation.id, "url": url, "sent": invitations.send(invitation, url)}
    return kept.redirect(request, made, path=reverse("members"))


@admin_page.form
def invite(request: Request) -> HttpResponse:
    return ask(
        request,
        forms.Invite(posted(request)),
        lambda **terms: _send_invitation(request, *invitations.invite(request.actor, **terms)),
        title=_("Invite someone"),
        button=_("Invite"),
        back=reverse("members"),
    )


@admin_page.post
def withdraw(request: Request, id: uuid.UUID) -> HttpResponse:
    invitations.withdraw(request.actor, id)
    return done(request, _("The invitation no longer works."), "members")


@admin_page.form
def detail(request: Request, id: uuid.UUID) -> HttpResponse:
    member = members.get_member(request.actor, id)
    form = forms.Membership(posted(request), initial={"roles": member.roles})
    stamps.shows(request, form)
    if member.subject_id:
        del form.fields["subject"]

    def save(roles: list[str], subject: str = "") -> HttpResponse:
        members.change_member(request.actor, id, roles=roles, subject=subject)
        stepped_down = member == request.member and Role.ADMIN not in roles
        return redirect("home" if stepped_down else "members")

    return ask(
        request,
        form,
        save,
        success=_("Saved. It holds from their next page."),
        title=member.label,
        lede=member.user.email if member.user.name else "",
        button=_("Save"),
        back=reverse("members"),
        template="administration/member.html",
        member=member,
    )


@admin_page.form
def reset(request: Request, id: uuid.UUID) -> HttpResponse:
    member = members.get_member(request.actor, id)
    return confirm(
        request,
        lambda: _send_invitation(request, *invitations.invite_again(request.actor, id)),
        title=_("Reset the sign-in of %(name)s?") % {"name": member.label},
        lede=_(
            "They are signed out, and lose their password and second factor. You get a link with "
            "which they choose new ones. Be sure that it is they who asked."
        ),
        button=_("Reset"),
        back=reverse("member", args=[id]),
        danger=True,
    )


@admin_page.form
def remove(request: Request, id: uuid.UUID) -> HttpResponse:
    member = members.get_member(request.actor, id)

    def act() -> HttpResponse:
        members.remove(request.actor, id)
        return done(request, _("Removed."), "home" if member == request.member else "members")

    return confirm(
        request,
        act,
        title=_("Remove %(name)s?") % {"name": member.label},
        lede=_(
            "They can no longer sign in here, and their invitations end. Their decisions stay, "
            "and so do any memories about them. Rotate the keys that they have seen."
        ),
        button=_("Remove"),
        back=reverse("member", args=[id]),
        danger=True,
    )
