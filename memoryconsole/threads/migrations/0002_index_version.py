from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0001_initial"),
        ("threads", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="message",
            name="index_version",
            field=models.PositiveSmallIntegerField(db_default=1, default=1),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("index_version__lt", 1), ("searchable", True)),
                fields=["tenant", "subject"],
                name="message_outdated",
            ),
        ),
    ]
