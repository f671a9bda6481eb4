"""What a tenant has chosen about learning and about what may become memory."""

from django.db import models
from django.utils import timezone

from memoryconsole.tenants.isolation import TenantModel
from memoryconsole.tenants.models.logins import Member


class Learning(TenantModel):
    """A tenant's settings for background work. One that has saved none has these defaults."""

    extracts = models.BooleanField(default=True)
    consolidates = models.BooleanField(default=True)
    # Whether conversations may be sent to the operator's language model.
    uses_model = models.BooleanField(default=False)
    # Sections, each with a key, a heading and guidance. Empty for the usual ones.
    summary_template = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_learning")]

    @classmethod
    def current(cls) -> "Learning":
        return next(iter(cls.objects.load("true", {})), None) or cls()


class PolicyVersion(TenantModel):
    """An immutable version of the tenant's policy. The latest published one is in force."""

    number = models.PositiveIntegerField()
    rules = models.JSONField()
    author = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "number"], name="one_policy")]
