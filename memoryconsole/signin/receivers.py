"""What follows from a change that allauth, or an admin, has made to a login."""

from collections.abc import Callable
from functools import partial
from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal, receiver
from django.http import HttpRequest
from django.utils.translation import gettext

from memoryconsole.audit.models import Action
from memoryconsole.lib.errors import WrongState
from memoryconsole.signin import logins, refusals
from memoryconsole.signin.models import Identity
from memoryconsole.tenants import members
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Link, Member, User

Receiver = Callable[..., None]


def after_commit(*signals: Signal) -> Callable[[Receiver], Receiver]:
    """Connect a receiver that runs once the sender's transaction, if it has one, has committed.

    A login's change is recorded in each of its tenants, and each is entered in a transaction of its
    own. Which signals allauth sends inside a transaction differs between its releases.
    """

    def connect(function: Receiver) -> Receiver:
        @receiver(list(signals), weak=False)
        def defer(**arguments: Any) -> None:
            transaction.on_commit(partial(function, **arguments))

        return function

    return connect


@receiver(members.sign_in_wiped)
def wiped(member: Member, whole_login: bool, **_: Any) -> None:
    Identity.objects.filter(member=member).delete()
    if whole_login:
        Authenticator.objects.filter(user=member.user_id).delete()


@receiver(members.admin_leaving)
def keep_a_way_in(member: Member, others: QuerySet[Member], **_: Any) -> None:
    if logins.needs_provider(member) and not Identity.objects.filter(member__in=others).exists():
        raise WrongState(
            gettext("The provider is required, and no other admin has signed in through it yet.")
        )


@after_commit(account.password_set, account.password_changed)
def password_changed(request: HttpRequest, user: User, **_: Any) -> None:
    logins.end_sessions(user, keep=request.session.session_key)
    logins.record(user, Action.PASSWORD_CHANGED)


@after_commit(account.password_reset)
def password_reset(user: User, **_: Any) -> None:
    """End the login's sessions and unused sign-in links, in case someone else had got in."""
    logins.end_sessions(user)
    for member in members.of_login(user):
        with tenant_scope(member.tenant_id):
            Link.objects.filter(member=member).delete()
    logins.record(user, Action.PASSWORD_CHANGED, "reset")


@after_commit(mfa.authenticator_added)
def factor_added(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        # So that every session of a login with a second factor has shown it.
        logins.end_sessions(user, keep=request.session.session_key)
        logins.record(user, Action.SECOND_FACTOR_CHANGED, "added")


@after_commit(mfa.authenticator_removed)
def factor_removed(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        logins.record(user, Action.SECOND_FACTOR_CHANGED, "removed")


@after_commit(mfa.authenticator_reset)
def codes_replaced(user: User, **_: Any) -> None:
    logins.record(user, Action.SECOND_FACTOR_CHANGED, "new_codes")


@after_commit(mfa.authenticator_used)
def factor_used(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        logins.record(user, Action.RECOVERY_CODE_USED)


@after_commit(mfa.authentication_failed)
def wrong_code(user: User, **_: Any) -> None:
    refusals.record_for_login(user.email, "wrong_code")
