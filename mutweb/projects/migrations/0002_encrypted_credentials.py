from typing import Any

from django.db import migrations, models

from mutweb.projects import credentials, encryption


def encrypt_passwords(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "sqlite":
        # Else the old text stays in the file's free space.
        schema_editor.execute("PRAGMA secure_delete = ON")
    for project in apps.get_model("projects", "Project").objects.filter(repository__contains="@"):
        project.repository, given = credentials.split(project.repository)
        project.encrypted_credentials = encryption.encrypt(given)
        project.save()


def restore_passwords(apps: Any, schema_editor: Any) -> None:
    for project in apps.get_model("projects", "Project").objects.exclude(encrypted_credentials=""):
        given = encryption.decrypt(project.encrypted_credentials)
        project.repository = project.repository.replace("://", f"://{given}@", 1)
        project.save()


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial")]

    operations = [
        migrations.AddField("project", "encrypted_credentials", models.TextField(blank=True)),
        migrations.RunPython(encrypt_passwords, restore_passwords),
    ]
