"""The organisation itself."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from memoryconsole.lib import limits
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants.isolation import TenantModel


def validate(instance: models.Model) -> None:
    """Raise `Invalid` for the first fault that the model's own validation finds."""
    try:
        instance.full_clean()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Invalid(messages[0], field=field) from None


class Tenant(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    slug = models.SlugField(unique=True, max_length=63)
    name = models.CharField(max_length=limits.NAME_CHARS)
    return_url = models.URLField(max_length=limits.REFERENCE_CHARS, blank=True)
    logo_type = models.CharField(max_length=32, blank=True)
    # Whether any subject has a FormerId. It spares every other tenant's requests the lookup.
    has_merged = models.BooleanField(default=False)
    # Whether people may make keys for assistants of their own.
    personal_keys = models.BooleanField(default=False)
    # Whether it has an endpoint. It spares every other tenant's changes the lookup.
    has_webhooks = models.BooleanField(default=False)
    # Whether staff must say why, before they open anything about a person.
    requires_reason = models.BooleanField(default=False)
    # The sites that may show people's pages in a frame.
    frame_origins = ArrayField(models.TextField(), default=list, db_default=[], blank=True)
    # As #rrggbb.
    accent = models.CharField(max_length=7, blank=True, default="", db_default="")
    # In bytes, set by the operator. The second is the last measurement, kept here so that a write
    # needs no query for it, and only while there is a limit. See storage.py.
    storage_limit = models.PositiveBigIntegerField(null=True, blank=True)
    storage_used = models.PositiveBigIntegerField(default=0, db_default=0)
    # Set by an import, so that its keyed digests go on matching. See tokens.tenant_key.
    key_offset = models.CharField(max_length=64, blank=True)
    # Set when its erasure starts. From then on no key, link or login gets in.
    fenced_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def accent_number(self) -> int:
        return int(self.accent[1:], 16)

    def locked(self) -> "Tenant":
        """Lock the row until the transaction ends, and return a fresh copy."""
        return Tenant.objects.select_for_update(no_key=True).get(id=self.id)


class Logo(TenantModel):
    """A tenant's logo, kept apart from Tenant, which every request loads."""

    image = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_logo_per_tenant")]
