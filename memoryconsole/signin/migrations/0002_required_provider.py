from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("signin", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="signinsettings",
            name="requires_provider",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
