from typing import Any

from django.db import models
from django.urls import reverse

from mutweb import limits
from mutweb.accounts.models import Team, User
from mutweb.projects import credentials, encryption
from mutweb_engine.checkout import without_credentials


class Schedule(models.TextChoices):
    OFF = "off"
    DAILY = "daily"
    WEEKLY = "weekly"


class Project(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="projects")
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    repository = models.CharField(max_length=limits.ADDRESS_CHARACTERS)
    #: The `name:password` that `repository` was given with. Saving moves it here.
    encrypted_credentials = models.TextField(blank=True)
    #: An interpreter on the worker; empty means the worker's own.
    python = models.CharField(max_length=limits.ADDRESS_CHARACTERS, blank=True)
    #: Whether its code may run without a sandbox, and its addresses be private. An administrator decides.
    trusted = models.BooleanField(default=False)
    #: The branch that scheduled and on-merge runs score; empty means the one that the remote's HEAD names.
    default_branch = models.CharField(max_length=limits.REF_CHARACTERS, blank=True)
    schedule = models.CharField(max_length=16, choices=Schedule, default=Schedule.OFF)
    #: Whether each push to the default branch that a forge tells of is scored.
    score_on_merge = models.BooleanField(default=True)
    #: No run starts by itself while it is.
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "id"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.repository, given = credentials.split(self.repository)
        if given:
            self.encrypted_credentials = encryption.encrypt(given)
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    @classmethod
    def visible_to(cls, user: User) -> models.QuerySet["Project"]:
        return cls.objects.filter(Team.projects_filter(user)).select_related("team")

    @property
    def shown_repository(self) -> str:
        return without_credentials(self.repository)


class DeclaredModel(models.Model):
    """A model under [tool.mutweb.models]. It is stored when a run first measures it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="declared_models", db_index=False)
    name = models.CharField(max_length=limits.NAME_CHARACTERS)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_model_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.pk])


class ModelVersion(models.Model):
    """One structure and set of weights. The weights themselves stay in the project."""

    model = models.ForeignKey(DeclaredModel, models.CASCADE, related_name="versions", db_index=False)
    digest = models.CharField(max_length=64)
    architecture = models.TextField()
    parameters = models.PositiveBigIntegerField()
    #: What its first screening found on the normal data, which spares later ones that work.
    calibration = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "digest"], name="one_version_per_digest")]

    def __str__(self) -> str:
        return self.digest[:8]
