from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0003_rollouts_and_added_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="pinned",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
