from django.db import migrations, models
from django.db.migrations.state import StateApps
from django.db.models.functions import Concat


def describe_earlier_runs(apps: StateApps, _editor: object) -> None:
    runs = apps.get_model("runs", "Run").objects
    runs.exclude(base="").update(series=Concat("base", models.Value(".."), "head"))
    runs.filter(project__trusted=True).exclude(started_at=None).update(unsandboxed=True)


class Migration(migrations.Migration):
    dependencies = [("runs", "0002_series_matrix_sandbox")]

    operations = [migrations.RunPython(describe_earlier_runs, migrations.RunPython.noop)]
