import secrets
from urllib.parse import urlsplit

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from mutweb import limits
from mutweb.accounts.models import User
from mutweb.projects.models import Project
from mutweb.runs.models import Run, State, StoredFinding


class Kind(models.TextChoices):
    GITHUB = "github", "GitHub"
    GITLAB = "gitlab", "GitLab"
    GITEA = "gitea", "Gitea"


class Role(models.IntegerChoices):
    OUTSIDER = 0
    READER = 1
    WRITER = 2


class Connection(models.Model):
    """A project's repository on a forge."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="connection")
    kind = models.CharField(max_length=16, choices=Kind)
    url = models.CharField(max_length=limits.ADDRESS_CHARACTERS)
    #: `owner/name`.
    repository = models.CharField(max_length=limits.REF_CHARACTERS)
    encrypted_webhook_secret = models.TextField()
    encrypted_token = models.TextField(blank=True)
    #: A GitHub App stands in for the token.
    app_id = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True)
    installation_id = models.PositiveBigIntegerField(null=True)
    encrypted_private_key = models.TextField(blank=True)
    silent = models.BooleanField(default=False)
    drafts = models.BooleanField(default=False)
    #: The test strength under which the commit status fails.
    threshold = models.FloatField(null=True, blank=True)
    #: Where this server was reached, for links when MUTWEB_PUBLIC_URL is not set.
    site_url = models.CharField(max_length=limits.ADDRESS_CHARACTERS)
    last_delivery_at = models.DateTimeField(null=True)
    #: The end of a rate limit.
    paused_until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.repository} on {urlsplit(self.url).netloc}"

    def get_absolute_url(self) -> str:
        return reverse("forge", args=[self.pk])

    def link(self, path: str) -> str:
        return f"{settings.PUBLIC_URL or self.site_url}{path}"

    @property
    def webhook_url(self) -> str:
        return self.link(reverse("webhook", args=[self.pk]))

    def awaiting_approval(self) -> models.QuerySet["PullRequest"]:
        return self.pulls.filter(is_open=True, from_fork=True, approved_by="")

    def troubled(self) -> models.QuerySet["PullRequest"]:
        return self.pulls.filter(is_open=True).exclude(problem="")


class Delivery(models.Model):
    """A webhook that was accepted. One that was refused leaves no row, so it can be sent again."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="deliveries", db_index=False)
    key = models.CharField(max_length=limits.NAME_CHARACTERS)
    received_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "key"], name="one_delivery")]

    def __str__(self) -> str:
        return self.key


class Push(models.Model):
    """A push to the default branch, and the run that scores it."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="pushes")
    before = models.CharField(max_length=64, blank=True)
    after = models.CharField(max_length=64)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return self.after


def new_marker_key() -> str:
    return secrets.token_hex(16)


class PullRequest(models.Model):
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="pulls", db_index=False)
    number = models.PositiveIntegerField()
    title = models.TextField(blank=True)
    head = models.CharField(max_length=64)
    #: A branch.
    base = models.CharField(max_length=limits.REF_CHARACTERS)
    is_open = models.BooleanField(default=True)
    is_draft = models.BooleanField(default=False)
    from_fork = models.BooleanField(default=False)
    approved_by = models.TextField(blank=True)
    #: By the forge's clock, which orders its webhooks.
    changed_at = models.DateTimeField(null=True)
    #: The run of this head against this base. Only it is ever published.
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    marker_key = models.CharField(max_length=32, default=new_marker_key)
    published_run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    #: Set before the summary is posted, so that it is looked for if the answer is lost.
    summary_sent = models.BooleanField(default=False)
    summary_id = models.BigIntegerField(null=True)
    summary_digest = models.CharField(max_length=64, blank=True)
    #: The commit status as it was last sent.
    status = models.JSONField(default=dict)

    #: When to visit the forge next. Empty during a visit, and when there is nothing to look for.
    due_at = models.DateTimeField(null=True, db_index=True)
    lease = models.UUIDField(null=True)
    lease_ends_at = models.DateTimeField(null=True, db_index=True)
    failures = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True)
    active_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["connection", "number"], name="one_pull_request")]

    def __str__(self) -> str:
        return f"{self.connection.repository}#{self.number}"

    @property
    def series(self) -> str:
        return f"pull/{self.number}"

    def runs(self) -> models.QuerySet[Run]:
        return Run.objects.filter(project_id=self.connection_id, series=self.series)

    @property
    def waits_for(self) -> str | None:
        """What keeps an open pull request from being run."""
        if not self.is_open:
            return None
        if self.is_draft and not self.connection.drafts:
            return "draft"
        return "approval" if self.from_fork and not self.approved_by else None

    @property
    def can_run_again(self) -> bool:
        ended_badly = self.run is not None and self.run.state in (State.FAILED, State.CANCELLED)
        return ended_badly and self.is_open and not self.waits_for


class Comment(models.Model):
    """A finding that a pull request was told of, under its line or in the summary."""

    pull = models.ForeignKey(PullRequest, models.CASCADE, related_name="comments", db_index=False)
    fingerprint = models.CharField(max_length=64)
    #: Its latest copy that was chosen for a comment.
    finding = models.ForeignKey(StoredFinding, models.CASCADE, related_name="+")
    #: Under its line. Once true it stays so, even if someone deletes the comment.
    posted = models.BooleanField(default=False)
    remote_id = models.BigIntegerField(null=True)
    digest = models.CharField(max_length=64, blank=True)
    #: The run for which the forge would not take it under its line.
    refused_in = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    #: Markdown that says why it needs no more attention; empty while it does.
    outcome = models.TextField(blank=True)
    fixed = models.BooleanField(default=False)
    #: The choices read from the forge and cast, by the forge's id of the voter.
    votes = models.JSONField(default=dict)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["pull", "fingerprint"], name="one_comment")]

    def __str__(self) -> str:
        return self.fingerprint

    def get_absolute_url(self) -> str:
        return reverse("comment-vote", args=[self.pk])


class Account(models.Model):
    """Someone on the forge who voted or gave an approval, and what the forge last said of them."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="accounts", db_index=False)
    remote_id = models.CharField(max_length=limits.REF_CHARACTERS)
    role = models.PositiveSmallIntegerField(choices=Role)
    checked_at = models.DateTimeField(auto_now=True)
    #: Holds a member's votes. It is inactive, has no password and is in no team.
    user = models.OneToOneField(User, models.SET_NULL, null=True, related_name="forge_account")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "remote_id"], name="one_account")]

    def __str__(self) -> str:
        return self.remote_id
