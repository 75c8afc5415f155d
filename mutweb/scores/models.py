from typing import Any

from django.db import models
from django.urls import reverse

from mutweb import limits
from mutweb.projects.models import Project
from mutweb.runs.models import Run


class Summary(models.Model):
    """What a finished run comes to, so that no page reads findings across runs."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="summary")
    project = models.ForeignKey(Project, models.CASCADE, related_name="summaries", db_index=False)
    whole = models.BooleanField()
    #: The name by which a person asked for it. Empty for a merged commit, a merge or the schedule.
    branch = models.CharField(max_length=limits.REF_CHARACTERS, blank=True)
    #: Its place in a trend: the commit's time, or the run's where that is unknown or later.
    moment = models.DateTimeField()

    #: Of a sampled run, the estimate for the whole project.
    test_strength = models.FloatField(null=True)
    #: The confidence interval of a sampled run.
    test_strength_low = models.FloatField(null=True)
    test_strength_high = models.FloatField(null=True)
    model_test_strength = models.FloatField(null=True)
    model_behaviour = models.FloatField(null=True)
    data_quality = models.FloatField(null=True)
    #: By analysis, then by status.
    counts = models.JSONField(default=dict)

    #: From a change's arrival until its comments could be read. Empty when it got none.
    seconds_to_comment = models.FloatField(null=True)
    #: They are on the forge. Posting them again does not lengthen the wait.
    published = models.BooleanField(default=False)
    #: When to send the default branch's commit status, while that is owed.
    status_due_at = models.DateTimeField(null=True, db_index=True)
    status_attempts = models.PositiveSmallIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["project", "whole", "moment"])]

    def __str__(self) -> str:
        return f"summary of run {self.run_id}"


class Breakdown(models.Model):
    """A whole-project run, file by file."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="breakdown")
    #: By path: the fields of a `Tally`, in order.
    files = models.JSONField(default=dict)
    #: By path: its owners. A file that has none is absent.
    owners = models.JSONField(default=dict)
    #: The CODEOWNERS file that named them, and what in it could not be read.
    owners_path = models.TextField(blank=True)
    owners_problems = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"files of run {self.run_id}"


class Settlement(models.Model):
    """A finding with a Please fix that needs no more attention."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="settlements", db_index=False)
    fingerprint = models.CharField(max_length=64)
    #: The run that showed it.
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    #: A test catches it now. Otherwise its code is gone, or is no longer judged.
    fixed = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint"], name="one_settlement")]

    def __str__(self) -> str:
        return self.fingerprint


class Scoring(models.Model):
    """A project's options for its scores. One that has never changed them has no row."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="scoring")
    #: The least test strength that the whole project should have.
    threshold = models.FloatField(null=True)
    #: Whoever knows it can read the project's badges. Empty while they are off.
    badge_key = models.CharField(max_length=64, blank=True, db_index=True)

    def __str__(self) -> str:
        return f"scoring of project {self.project_id}"

    @classmethod
    def of(cls, project: Project) -> "Scoring":
        stored: Any = getattr(project, "scoring", None)
        return stored or cls(project=project)

    @property
    def badge_path(self) -> str | None:
        return reverse("badge", args=[self.badge_key]) if self.badge_key else None


class Digest(models.Model):
    """Where a project's weekly digest goes, and when it goes next."""

    class Channel(models.TextChoices):
        EMAIL = "email", "e-mail"
        WEBHOOK = "webhook", "webhook"

    project = models.ForeignKey(Project, models.CASCADE, related_name="digests", db_index=False)
    channel = models.CharField(max_length=16, choices=Channel)
    #: E-mail addresses, or a webhook's address, which is a password too.
    encrypted_address = models.TextField()
    #: What a page may show of a webhook's address.
    host = models.CharField(max_length=limits.ADDRESS_CHARACTERS, blank=True)
    #: An administrator gave the address, so it may be private.
    trusted = models.BooleanField(default=False)
    #: Where this server was reached, for links when MUTWEB_PUBLIC_URL is not set.
    site_url = models.CharField(max_length=limits.ADDRESS_CHARACTERS)
    due_at = models.DateTimeField(db_index=True)
    tried_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    failures = models.PositiveSmallIntegerField(default=0)
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["channel"]
        constraints = [models.UniqueConstraint(fields=["project", "channel"], name="one_digest")]

    def __str__(self) -> str:
        return f"digest of project {self.project_id} by {self.channel}"
