from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("transfer", "0002_import_name"),
    ]

    operations = [
        migrations.AddField(
            model_name=model, name=name, field=models.JSONField(db_default={}, default=dict)
        )
        for model, name in [("import", "columns"), ("row", "cells"), ("row", "edits")]
    ]
