"""Ways into a tenant: setting up the first, accepting an invitation, and switching."""

from django.contrib import auth
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from memoryconsole.console import access, errors
from memoryconsole.console.administration import forms
from memoryconsole.console.oauth import waiting
from memoryconsole.console.pages import get_or_post, posted, render_form, reporting
from memoryconsole.console.person.entrance import spent, tenant_of
from memoryconsole.console.signin import provider, session
from memoryconsole.lib.errors import Problem
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants import first_run, invitations, members
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Invitation, Member, Role, User


def _enter(request: HttpRequest, member: Member) -> HttpResponse:
    request.session["tenant"] = str(member.tenant_id)
    return redirect(waiting.onward(request, "home"))


@get_or_post
def set_up(request: HttpRequest, token: str) -> HttpResponse:
    if not first_run.is_open(token):
        return spent(request)
    form = forms.FirstRun(posted(request))
    if form.is_valid():
        try:
            with reporting(request, form=form):
                member = first_run.complete(token, **form.cleaned_data)
                return session.start_for_member(request, member)
        except Problem:
            return spent(request)
    return render_form(request, "administration/first_run.html", form)


def _is_for_staff(invitation: Invitation) -> bool:
    staff = members.with_role(invitation.tenant, *Role)
    return bool(invitation.roles) or staff.filter(user__email=invitation.email).exists()


@get_or_post
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Accept an invitation. Only a POST spends it, so a mail scanner does no harm."""
    if (tenant := tenant_of(token)) is None:
        return spent(request)
    user, member = request.user, None
    try:
        with tenant_scope(tenant.id):
            if (found := invitations.find(token)) is None:
                return spent(request, tenant)
            claimable = invitations.is_claimable(found)
            settings = SignInSettings.current()
            provider_only = settings.provider_only and _is_for_staff(found)
            own = isinstance(user, User) and user.email == found.email
            form = forms.Newcomer(posted(request), initial={"email": found.email})
            if request.method == "POST" and isinstance(user, User) and own and not provider_only:
                return _enter(request, invitations.accept(found, user))
            if claimable and not provider_only and form.is_valid():
                member = invitations.claim(found, **form.cleaned_data)
    except Problem as problem:
        return errors.page(problem.status, problem.detail)
    if member:
        return session.start_for_member(request, member)
    if request.method == "POST" and not claimable and not own:
        auth.logout(request)
        return redirect_to_login(request.path)
    context = {"tenant": tenant, "invitation": found, "own": own, "form": claimable and form}
    if settings.admits_staff and (claimable or own):
        context["by_provider"] = provider.connecting_url(request, tenant, found.digest)
        context["provider_only"] = provider_only
    status = 400 if request.method == "POST" else 200
    return render(request, "administration/invitation.html", context, status=status)


@get_or_post
def switch(request: HttpRequest) -> HttpResponse:
    if not (memberships := access.memberships(request)):
        return redirect("home")
    if request.method == "POST":
        for member in memberships:
            if str(member.tenant_id) == request.POST.get("tenant"):
                return _enter(request, member)
        return errors.page(404)
    context = {"memberships": memberships, "current": access.current_member(request)}
    return render(request, "administration/switch.html", context)
