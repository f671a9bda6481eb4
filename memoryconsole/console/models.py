from django.db import models


class Sealed(models.Model):
    """Something that a browser may ask for again. Only that browser holds its name and key."""

    id = models.CharField(primary_key=True, max_length=64)
    # Empty while the form that will fill it is being handled.
    value = models.TextField(blank=True)
    expires_at = models.DateTimeField(db_index=True)
