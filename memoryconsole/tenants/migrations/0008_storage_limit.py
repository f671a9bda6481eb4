from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0007_subject_in_preview"),
    ]

    operations = [
        migrations.AddField(
            model_name="tenant",
            name="storage_limit",
            field=models.PositiveBigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="tenant",
            name="storage_used",
            field=models.PositiveBigIntegerField(db_default=0, default=0),
        ),
    ]
