from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from mutweb import limits


class User(AbstractUser):
    """An administrator is a user with `is_superuser`."""

    #: The API token that the request came with. What the user sees and may do narrows to it.
    token: "ApiToken | None" = None
    _set_powers_aside = False

    def act_through(self, token: "ApiToken") -> None:
        self.token = token
        if token.team_id and self.is_superuser:
            # Never saved. An administrator's powers reach past any team, so no view may find them here.
            self.is_superuser, self._set_powers_aside = False, True

    @property
    def stands_as_owner(self) -> bool:
        """Whether they are an owner wherever they reach, member or not."""
        return self.is_superuser or self._set_powers_aside


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    MEMBER = "member"
    MAINTAINER = "maintainer"
    OWNER = "owner"


class Team(models.Model):
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    members: "models.ManyToManyField[User, Membership]" = models.ManyToManyField(
        User, through="Membership", related_name="teams"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visible_to(cls, user: User) -> models.QuerySet["Team"]:
        """The teams that they see whole. A token for one project sees none, as a team holds others."""
        return cls.objects.none() if user.token and user.token.project_id else cls._reached_by(user)

    @classmethod
    def projects_filter(cls, user: User) -> models.Q:
        """Picks the projects that they see. Every other object's visibility follows from this."""
        reached = models.Q(team__in=cls._reached_by(user))
        return (
            reached & models.Q(pk=user.token.project_id) if user.token and user.token.project_id else reached
        )

    @classmethod
    def _reached_by(cls, user: User) -> models.QuerySet["Team"]:
        teams = cls.objects.all() if user.stands_as_owner else cls.objects.filter(members=user)
        return teams.filter(pk=user.token.team_id) if user.token and user.token.team_id else teams


class Membership(models.Model):
    team = models.ForeignKey(Team, models.CASCADE)
    user = models.ForeignKey(User, models.CASCADE)
    role = models.CharField(max_length=16, choices=Role, default=Role.MAINTAINER)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.team}"


class Invitation(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=16, choices=Role, default=Role.MEMBER)
    note = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    uses_left = models.PositiveSmallIntegerField(default=1)
    created_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"invitation {self.pk} as {self.role}" + (f" ({self.note})" if self.note else "")

    @classmethod
    def usable(cls) -> models.QuerySet["Invitation"]:
        live = cls.objects.filter(uses_left__gt=0, expires_at__gt=timezone.now(), created_by__is_active=True)
        return live.select_related("team", "created_by")


class Identity(models.Model):
    """An account at a sign-in provider that opens a user's account here."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    provider = models.CharField(max_length=16)
    #: Part of the key, since another server gives the same subjects to other people.
    server = models.CharField(max_length=limits.ADDRESS_CHARACTERS)
    subject = models.CharField(max_length=255)
    #: What the provider calls them. It is only ever shown.
    name = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["provider", "server", "subject"], name="one_identity")]

    def __str__(self) -> str:
        return self.name or self.subject


class PasswordAttempt(models.Model):
    """A try of a password that has not turned out right."""

    username = models.CharField(max_length=150, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    def __str__(self) -> str:
        return self.username


class Scope(models.TextChoices):
    READ = "read", "Read only"
    CI = "ci", "Upload and run"
    FULL = "full", "Full"


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    digest = models.CharField(max_length=64, unique=True)
    scope = models.CharField(max_length=16, choices=Scope, default=Scope.FULL)
    #: The one team that it reaches, if it is limited.
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="+")
    #: The one project of that team that it reaches. No key, since projects are a layer above.
    project_id = models.BigIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class AuditEvent(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="audit_events")
    #: A name and not a key, so that the record outlives the account.
    actor = models.CharField(max_length=150)
    action = models.CharField(max_length=64)
    subject = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.subject}"
