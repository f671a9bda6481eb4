from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reviews", "0001_initial")]

    operations = [migrations.AddField("operation", "expected", models.JSONField(null=True))]
