import hashlib

from django.db import models
from django.utils import timezone

from memoryconsole.lib import limits
from memoryconsole.tenants import encryption
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Member


class SignInSettings(TenantModel):
    """How a tenant's staff and people get in. One that has saved none has these defaults."""

    requires_second_factor = models.BooleanField(default=False)
    # Its OpenID Connect provider.
    issuer = models.CharField(max_length=limits.REFERENCE_CHARS, blank=True)
    client_id = models.CharField(max_length=limits.NAME_CHARS, blank=True)
    client_secret = models.TextField(blank=True)  # encrypted
    scopes = models.CharField(max_length=limits.NAME_CHARS, default="openid email profile")
    for_staff = models.BooleanField(default=False)
    for_people = models.BooleanField(default=False)
    subject_claim = models.CharField(max_length=limits.NAME_CHARS, default="sub")
    # The admin's word for it, since not every provider says so in its tokens.
    provider_asks_second_factor = models.BooleanField(default=False)
    requires_provider = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_signin_settings")]

    @classmethod
    def current(cls) -> "SignInSettings":
        return cls.objects.first() or cls()

    @staticmethod
    def encrypted(secret: str) -> str:
        return encryption.encrypt("client secret", secret)

    def read_secret(self) -> str:
        return encryption.decrypt("client secret", self.client_secret)

    @property
    def admits_staff(self) -> bool:
        # An imported tenant comes without its secret.
        return self.for_staff and bool(self.client_secret)

    @property
    def provider_only(self) -> bool:
        """Whether staff must come through the provider. Never while they cannot."""
        return self.requires_provider and self.admits_staff

    @property
    def fingerprint(self) -> str:
        """Return a digest of the settings that decide whether a sign-in at the provider works."""
        parts = (self.issuer, self.client_id, self.client_secret, self.scopes, self.for_staff)
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @property
    def admits_people(self) -> bool:
        return self.for_people and bool(self.client_secret)


class Identity(TenantModel):
    """The account at the tenant's provider that is this member, whatever its email becomes."""

    member = models.OneToOneField(Member, models.CASCADE, related_name="+")
    issuer = models.CharField(max_length=limits.REFERENCE_CHARS)
    # Of the provider's `sub`.
    digest = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "digest"], name="one_member_per_identity")
        ]


class Attempts(models.Model):
    """Counts of attempts, and used codes. throttle.py writes here, and allauth as to a cache."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)
