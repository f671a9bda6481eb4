from urllib.parse import urlsplit

from django.db import models

from memoryconsole.lib import limits
from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Key


class Connection(TenantModel):
    """What OAuth adds to a personal key. The key's own token is the current access token."""

    key = models.OneToOneField(Key, models.CASCADE, related_name="connection")
    client_digest = models.CharField(max_length=64)
    redirect_uri = models.CharField(max_length=limits.REFERENCE_CHARS)
    resource = models.CharField(max_length=limits.REFERENCE_CHARS)
    code_digest = models.CharField(max_length=64, db_index=True)
    code_challenge = models.CharField(max_length=43)
    # Its refresh tokens all begin alike, so a spent one is recognised without keeping each.
    family_digest = models.CharField(max_length=64, blank=True, db_index=True)
    refresh_digest = models.CharField(max_length=64, blank=True)
    # When the current tokens were made. Null until the code is redeemed.
    issued_at = models.DateTimeField(null=True)

    @property
    def host(self) -> str:
        return urlsplit(self.redirect_uri).hostname or ""
