import uuid

from django.db import migrations, models

import memoryconsole.tenants.isolation


class Migration(migrations.Migration):
    initial = True

    dependencies = [("tenants", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("client_digest", models.CharField(max_length=64)),
                ("redirect_uri", models.CharField(max_length=2000)),
                ("resource", models.CharField(max_length=2000)),
                ("code_digest", models.CharField(db_index=True, max_length=64)),
                ("code_challenge", models.CharField(max_length=43)),
                ("family_digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("refresh_digest", models.CharField(blank=True, max_length=64)),
                ("issued_at", models.DateTimeField(null=True)),
                (
                    "key",
                    models.OneToOneField(
                        on_delete=models.CASCADE, related_name="connection", to="tenants.key"
                    ),
                ),
                (
                    "tenant",
                    memoryconsole.tenants.isolation.TenantKey(
                        db_constraint=False,
                        db_index=False,
                        editable=False,
                        on_delete=models.DO_NOTHING,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
    ]
