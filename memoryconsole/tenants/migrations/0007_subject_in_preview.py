from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0006_personal_key_switches"),
    ]

    operations = [
        migrations.AddField(
            model_name="subject",
            name="in_preview",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
