from django.db import models

from mutweb.accounts.models import User
from mutweb.projects.models import Project
from mutweb.runs.models import Run, StoredFinding
from mutweb_engine.steering import Mute

REASON_CHARACTERS = 500


class Choice(models.TextChoices):
    PLEASE_FIX = "please_fix", "Please fix"
    NOT_USEFUL = "not_useful", "Not useful"


class Vote(models.Model):
    """Kept by fingerprint, so that it holds for the same finding in every run of the project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="votes", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="votes")
    fingerprint = models.CharField(max_length=64)
    operator = models.CharField(max_length=100)
    #: The finding's own, or empty where it has none.
    gap = models.CharField(max_length=64, blank=True)
    context = models.TextField(blank=True)
    callee = models.TextField(blank=True)
    choice = models.CharField(max_length=16, choices=Choice)
    #: Why it is not useful, in the voter's words.
    reason = models.CharField(max_length=REASON_CHARACTERS, blank=True)
    #: Where it was cast. The vote outlives that run.
    finding = models.ForeignKey(StoredFinding, models.SET_NULL, null=True, related_name="+")
    cast_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint", "user"], name="one_vote")]

    def __str__(self) -> str:
        return f"{self.user}: {self.choice} on {self.fingerprint}"


class QuietFix(models.Model):
    """A mutant that got a comment, and that a later push to the same change killed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="quiet_fixes", db_index=False)
    fingerprint = models.CharField(max_length=64)
    operator = models.CharField(max_length=100)
    context = models.TextField(blank=True)
    callee = models.TextField(blank=True)
    #: The killed copy.
    finding = models.ForeignKey(StoredFinding, models.SET_NULL, null=True, related_name="+")
    cast_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "fingerprint"], name="one_quiet_fix")]

    def __str__(self) -> str:
        return f"quiet fix of {self.fingerprint}"

    @classmethod
    def counted(cls) -> models.QuerySet["QuietFix"]:
        """What someone said of a finding replaces what was inferred."""
        same = {part: models.OuterRef(part) for part in ("project", "fingerprint")}
        return cls.objects.exclude(models.Exists(Vote.objects.filter(**same)))


class AcceptedRule(models.Model):
    """A rule that votes proposed. It hides comments and nothing else. An empty part matches anything."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="accepted_rules", db_index=False)
    operator = models.CharField(max_length=100, blank=True)
    context = models.TextField(blank=True)
    callee = models.TextField(blank=True)
    accepted_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    accepted_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "operator", "context", "callee"], name="one_rule")
        ]

    def __str__(self) -> str:
        return str(self.mute)

    @property
    def mute(self) -> Mute:
        return Mute(self.operator or None, self.context or None, self.callee or None)


class Allowance(models.Model):
    """The comments and the time that a run may use, which its shards share."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="allowance")
    max_comments = models.PositiveIntegerField()
    budget_seconds = models.FloatField()
    #: The shard that started the clock, and when.
    first_shard = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.max_comments} comments and {self.budget_seconds:g} s for run {self.run_id}"
