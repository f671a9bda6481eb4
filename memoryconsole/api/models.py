from django.db import models
from django.utils import timezone

from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models import Key


class IdempotencyRecord(TenantModel):
    """What a request with an Idempotency-Key did: ids and codes, from which to answer again."""

    key = models.ForeignKey(Key, models.CASCADE, related_name="+", db_index=False)
    name_digest = models.CharField(max_length=64)
    request_digest = models.CharField(max_length=64)
    result = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key", "name_digest"], name="one_idempotency_key")
        ]
