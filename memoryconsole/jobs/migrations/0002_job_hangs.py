from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="job",
            name="hangs",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
    ]
