from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tenants", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="grant",
            name="may_read",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="key",
            name="shared_only",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddConstraint(
            model_name="key",
            constraint=models.CheckConstraint(
                condition=models.Q(shared_only=False)
                | models.Q(subject=None, permissions__contained_by=["read", "write"]),
                name="shared_only_key_has_no_person",
            ),
        ),
    ]
