import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import memoryconsole.tenants.isolation


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
        ("threads", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pass",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("extraction", "Extraction"),
                            ("summary", "Summary"),
                            ("closing", "Closing a thread"),
                            ("consolidation", "Consolidation"),
                            ("playground", "Playground"),
                            ("evaluation", "Evaluation"),
                        ],
                        max_length=16,
                    ),
                ),
                ("inputs", models.PositiveIntegerField(default=0)),
                ("model", models.CharField(blank=True, max_length=255)),
                ("provider", models.CharField(blank=True, max_length=255)),
                (
                    "failure",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("timeout", "The model took too long to answer"),
                            ("refused", "The model declined to answer"),
                            ("rate_limited", "The model's provider is limiting requests"),
                            ("malformed", "The model's answer could not be read"),
                            ("too_long", "The request or its answer was too long for the model"),
                            ("unauthorised", "The model's provider did not accept the key"),
                            ("unavailable", "The model could not be reached, or reported an error"),
                        ],
                        max_length=16,
                    ),
                ),
                ("dropped", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.subject",
                    ),
                ),
                (
                    "tenant",
                    memoryconsole.tenants.isolation.TenantKey(
                        db_constraint=False,
                        db_index=False,
                        editable=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "thread",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="passes",
                        to="threads.thread",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("appended", "Added"),
                            ("merged", "Merged"),
                            ("superseded", "Replaced an older memory"),
                            ("flagged", "Flagged as a conflict"),
                            ("held", "Held"),
                            ("rejected", "Rejected"),
                            ("promoted", "Promoted from threads"),
                            ("faded", "Faded"),
                            ("reflected", "Reflected"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "reasons",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=32), default=list, size=None
                    ),
                ),
                ("memory_id", models.UUIDField(null=True)),
                ("other_id", models.UUIDField(null=True)),
                ("undone_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tenant",
                    memoryconsole.tenants.isolation.TenantKey(
                        db_constraint=False,
                        db_index=False,
                        editable=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="consolidation.pass",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.AddIndex(
            model_name="pass",
            index=models.Index(fields=["tenant", "created_at"], name="pass_by_time"),
        ),
    ]
