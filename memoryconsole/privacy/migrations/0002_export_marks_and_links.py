import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("privacy", "0001_initial"),
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="link_number",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="export",
            name="shared_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="tenants.key",
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="mark",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="part",
            name="marks",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.BigIntegerField(), null=True, size=None
            ),
        ),
        migrations.AlterField(
            model_name="step",
            name="type",
            field=models.CharField(
                choices=[
                    ("received", "Received"),
                    ("acknowledged", "Acknowledged"),
                    ("matched", "Matched to a person"),
                    ("assigned", "Assigned"),
                    ("identity_asked", "Proof of identity asked for"),
                    ("identity_checked", "Identity confirmed"),
                    ("clarification_asked", "Clarification asked for"),
                    ("clarified", "Clarification received"),
                    ("fee_paid", "Fee paid"),
                    ("extended", "Deadline extended"),
                    ("noted", "Note"),
                    ("export_started", "Copy being prepared"),
                    ("export_ready", "Copy ready"),
                    ("export_shared", "A link to the copy was issued"),
                    ("export_revoked", "The link to the copy was revoked"),
                    ("mentions_released", "Mentions were added to the copy"),
                    ("rectified", "A memory was corrected"),
                    ("export_downloaded", "Copy downloaded"),
                    ("erasure_started", "Erasure started"),
                    ("erasure_held", "Some data is kept under a legal hold"),
                    ("erased", "Erased and verified"),
                    ("restricted", "Use of the data stopped"),
                    ("lifted", "The restriction was lifted"),
                    ("recipient_told", "A recipient was told"),
                    ("email_sent", "Email sent"),
                    ("email_failed", "An email could not be sent"),
                    ("answered", "Answered"),
                    ("refused", "Refused"),
                    ("withdrawn", "Withdrawn"),
                ],
                max_length=24,
            ),
        ),
    ]
