from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tenants", "0005_embedding_and_language")]

    operations = [
        migrations.AddField(
            model_name="key", name=name, field=models.BooleanField(db_default=True, default=True)
        )
        for name in ("may_learn", "may_use")
    ]
