from django.apps.registry import Apps
from django.db import migrations


def give_each_team_an_owner(apps: Apps, schema_editor: object) -> None:
    """Its earliest member who can still sign in, who as a rule made it; failing that, an administrator."""
    memberships = apps.get_model("accounts", "Membership").objects
    users = apps.get_model("accounts", "User").objects
    administrator = users.filter(is_superuser=True, is_active=True).order_by("id").first()
    for team in apps.get_model("accounts", "Team").objects.exclude(membership__role="owner"):
        earliest = memberships.filter(team=team).order_by("-user__is_active", "id").first()
        if administrator and not (earliest and earliest.user.is_active):
            memberships.create(team=team, user=administrator, role="owner")
        elif earliest:
            memberships.filter(pk=earliest.pk).update(role="owner")


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_invitations_identities_and_scopes")]

    operations = [migrations.RunPython(give_each_team_an_owner, migrations.RunPython.noop)]
