"""A project on a fake forge, with the worker's part played step by step."""

import json
import sys
import uuid

from django.test import Client
from django.utils import timezone

from mutweb.forges.models import Connection, PullRequest
from mutweb.forges.schedule import Hold
from mutweb.forges.visits import visit
from mutweb.projects.models import Project
from mutweb.runs import findings, lifecycle
from mutweb.runs.models import Job, RunFile, State, StoredFinding
from mutweb_worker.tasks import work
from tests.service.builders import new_file
from tests.service.forges.fake_server import NAME


class Scene:
    def __init__(self, forge, api, team):
        self.forge, self.api = forge, api
        connection = {"kind": forge.kind, "url": forge.url, "repository": NAME}
        connection |= {"token": forge.token, "webhook_secret": forge.secret}
        fields = {"team": team.pk, "name": "shop", "repository": str(forge.repository.path)}
        made = api.post("/api/v1/projects/", {**fields, "python": sys.executable, "forge": connection})
        assert made.status_code == 201, made.json()
        self.webhook_url = made.json()["webhook_url"]
        self.project = Project.objects.get(pk=made.json()["id"])
        self.route = f"/api/v1/projects/{self.project.pk}/"

    @property
    def pull(self):
        return PullRequest.objects.get(connection=self.project.pk)

    @property
    def states(self):
        return [run.state for run in self.project.runs.order_by("pk")]

    @property
    def votes(self):
        return {vote.user.username.split()[0]: vote.choice for vote in self.project.votes.all()}

    def configure(self, **options):
        answer = self.api.patch(self.route, {"forge": options})
        assert answer.status_code == 200, answer.json()

    def send(self, event, payload, delivery=None, **replaced):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        headers = self.forge.signed(event, body, delivery or str(uuid.uuid4())) | replaced
        client = Client(enforce_csrf_checks=True)
        return client.post(self.webhook_url, body, content_type="application/json", headers=headers)

    def change(self, action, before="", deliver=True, **state):
        """Gives the webhook, so that a test can send it late or again."""
        vars(self.forge).update(state, updated_at=self.forge.tick())
        hook = self.forge.pull_hook(action, before)
        if deliver:
            assert self.send(*hook).status_code == 202
        return hook

    def open(self, files=None, **state):
        head = self.forge.repository.commit(files) if files else self.forge.head
        return self.change("opened", head=head, **state)

    def push(self, files=(), deliver=True):
        return self.change("pushed", self.forge.head, deliver, head=self.forge.repository.commit(dict(files)))

    def work(self):
        """Runs the real engine."""
        while job := Job.objects.filter(state=State.QUEUED).first():
            work(job.pk)
        assert self.pull.run.state == State.DONE, (self.pull.run.error_cause, self.pull.run.error_output)
        self.visit()

    def open_with_file(self, length=10):
        """The pull request adds the file in which `builders.mutant` puts its findings."""
        self.open({"values.py": new_file(length=length).source})

    def finish(self, found, length=10):
        """Ends the run with these findings, in the engine's place."""
        run = self.pull.run
        run.jobs.update(state=State.DONE)
        StoredFinding.objects.bulk_create(findings.to_rows(run, found))
        file = new_file("values.py", length)
        file.run = run
        RunFile.objects.bulk_create([file])
        lifecycle.conclude_if_complete(run)

    def visit(self):
        """As if every wait were over."""
        long_ago = timezone.now().replace(year=2000)
        PullRequest.objects.update(due_at=long_ago, lease=None, lease_ends_at=None)
        Connection.objects.update(paused_until=long_ago)
        visit(Hold.take())
        assert "mutweb itself failed" not in self.pull.problem
