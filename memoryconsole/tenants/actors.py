import uuid
from dataclasses import dataclass, replace

from django.db import models

from memoryconsole.lib.errors import Forbidden
from memoryconsole.tenants.models import (
    REVIEWERS,
    Agent,
    Key,
    Member,
    Permission,
    Role,
    Subject,
    Tenant,
)


class ActorType(models.TextChoices):
    AGENT = "agent"
    PERSON = "person"
    MEMBER = "member"
    SYSTEM = "system"


@dataclass(frozen=True)
class Actor:
    """Who is acting: a key, a person on their own page, staff, or else a command or job."""

    tenant: Tenant
    key: Key | None = None
    person: Subject | None = None
    member: Member | None = None
    # A model chose this call, and not the host's code. See memories/guard.py.
    by_model: bool = False
    # The host says that the model has read something untrusted.
    untrusted: bool = False
    # Staff, in a tenant that requires a stated reason, who have none in force.
    owes_reason: bool = False
    # The host application, when it passes on what the person does on a page of its own.
    via: "Actor | None" = None

    def as_model(self, *, untrusted: bool = False) -> "Actor":
        return replace(self, by_model=True, untrusted=untrusted or self.untrusted)

    @property
    def type(self) -> ActorType:
        if self.key:
            return ActorType.AGENT
        if self.person:
            return ActorType.PERSON
        return ActorType.MEMBER if self.member else ActorType.SYSTEM

    @property
    def id(self) -> uuid.UUID | None:
        who = self.key or self.person or self.member
        return who.id if who else None

    @property
    def agent(self) -> Agent | None:
        return self.key.agent if self.key else None

    @property
    def only_subject(self) -> Subject | None:
        """Return the one subject that this actor is confined to, if any."""
        return self.key.subject if self.key else self.person

    @property
    def shared_only(self) -> bool:
        """Whether this actor reaches no person at all."""
        return bool(self.key and self.key.shared_only)

    @property
    def obeys_switches(self) -> bool:
        """Whether a person's switches limit its plain reads too. The host application is exempt."""
        return bool(self.key) and not self.can(Permission.LINK) and not self.can(Permission.PRIVACY)

    def can(self, permission: Permission) -> bool:
        if self.by_model and permission not in (Permission.READ, Permission.WRITE):
            return False
        if self.key:
            return permission in self.key.permissions and not self.key.is_switched_off(permission)
        if self.person or self.has_role(*REVIEWERS):
            return permission in (Permission.READ, Permission.WRITE)
        return self.member is None

    def has_role(self, *roles: Role) -> bool:
        return self.member is not None and any(role in self.member.roles for role in roles)

    def require(self, permission: Permission) -> None:
        if self.key and self.key.is_switched_off(permission):
            raise Forbidden("The person has turned this off for this assistant.")
        if not self.can(permission):
            raise Forbidden(f"This needs the `{permission}` permission.")

    def require_role(self, *roles: Role) -> Member:
        """Return the member, who must have one of the roles. So a key can never approve."""
        if self.member is None or not self.has_role(*roles):
            raise Forbidden("This needs a member with another role.")
        return self.member

    def require_privacy(self) -> None:
        if not self.has_role(Role.PRIVACY_OFFICER):
            self.require(Permission.PRIVACY)

    def require_person(self) -> None:
        """Require the person themselves, or a key with `link`, which can sign in as them."""
        if not self.person:
            self.require(Permission.LINK)
