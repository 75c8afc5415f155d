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
