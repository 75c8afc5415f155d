from django.db import migrations
from django.db.migrations.state import StateApps


def name_triggers(apps: StateApps, _editor: object) -> None:
    runs = apps.get_model("runs", "Run").objects.filter(submitted_by=None)
    runs.filter(series__regex=r"^pull/[0-9]+$").update(trigger="pull_request")
    runs.filter(pk__in=apps.get_model("forges", "Push").objects.values("run")).update(trigger="merge")


class Migration(migrations.Migration):
    dependencies = [("forges", "0001_initial"), ("runs", "0004_trigger_and_commit_time")]

    operations = [migrations.RunPython(name_triggers, migrations.RunPython.noop)]
