from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="matrix",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="series",
            field=models.CharField(blank=True, db_index=True, max_length=512),
        ),
        migrations.AddField(
            model_name="run",
            name="unsandboxed",
            field=models.BooleanField(default=False),
        ),
    ]
