from django.db import models

from mutweb.accounts.models import User
from mutweb.projects.models import Project
from mutweb.runs.models import StoredFinding


class Choice(models.TextChoices):
    PLEASE_FIX = "please_fix", "Please fix"
    NOT_USEFUL = "not_useful", "Not useful"


class Vote(models.Model):
    """Kept by fingerprint, so that it holds for the same finding in every run of the project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="votes", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="votes")
    fingerprint = models.CharField(max_length=64)
    operator = models.CharField(max_length=100)
    choice = models.CharField(max_length=16, choices=Choice)
    #: Where it was cast. The vote outlives that run.
    finding = models.ForeignKey(StoredFinding, models.SET_NULL, null=True, related_name="+")
    cast_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint", "user"], name="one_vote")]

    def __str__(self) -> str:
        return f"{self.user}: {self.choice} on {self.fingerprint}"
