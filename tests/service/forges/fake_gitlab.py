"""GitLab, as far as its documentation describes what mutweb uses."""

from tests.service.forges.fake_server import NAME, NUMBER, PEOPLE, FakeForge, Refusal, route

PROJECT = "/projects/acme%2Fshop"
REQUEST = f"{PROJECT}/merge_requests/{NUMBER}"
_ACTIONS = {"opened": "open", "closed": "close", "reopened": "reopen"}


class FakeGitLab(FakeForge):
    kind, up, down, failure = "gitlab", "thumbsup_tone3", "thumbsdown", "failed"
    default_page = 20
    has_diff = True

    def signed(self, event, body, delivery):
        return {"X-Gitlab-Event": event, "Idempotency-Key": delivery, "X-Gitlab-Token": self.secret}

    def pull_hook(self, action, before=""):
        attributes = self._attributes() | {"action": _ACTIONS.get(action, "update"), "id": 9999}
        attributes |= {"last_commit": {"id": self.head}, **({"oldrev": before} if before else {})}
        attributes["updated_at"] = self.updated_at.replace("T", " ").replace("Z", " UTC")
        return "Merge Request Hook", self._hook("merge_request", object_attributes=attributes)

    def push_hook(self, ref, before, after):
        return "Push Hook", self._hook("push", ref=ref, before=before, after=after)

    def comment_hook(self):
        return "Emoji Hook", self._hook("emoji", merge_request=self._attributes())

    def _hook(self, kind, **fields):
        project = {"id": 1, "path_with_namespace": NAME, "default_branch": "main"}
        return {"object_kind": kind, "project": project, "repository": {"name": "shop"}, **fields}

    def _attributes(self):
        return {
            "iid": NUMBER,
            "title": "Ship free",
            "state": "opened" if self.state == "open" else "closed",
            "draft": self.draft,
            "target_branch": self.base,
            "source_project_id": 2 if self.fork else 1,
            "target_project_id": 1,
        }

    def next_page(self, page):
        return {"X-Next-Page": str(page)}

    def admit(self, method, path, query, headers, body):
        if headers.get("PRIVATE-TOKEN") != self.token:
            raise Refusal(401, f"401 Unauthorized: {headers.get('PRIVATE-TOKEN')}")
        text = (body or {}).get("body", "")
        assert not any(line.startswith("/") for line in text.splitlines()), "a quick action"
        assert path.startswith("/api/v4/")
        return path.removeprefix("/api/v4")

    def shown(self, note):
        author = {"id": PEOPLE[note.author], "username": note.author}
        return {"id": note.id, "body": note.body, "author": author, "created_at": note.at}

    def diff_refs(self):
        base = self.repository.git("merge-base", self.base, self.head)
        return {
            "base_sha": base,
            "start_sha": self.repository.git("rev-parse", self.base),
            "head_sha": self.head,
        }

    @route("GET", REQUEST)
    def merge_request(self, _):
        refs = self.diff_refs() if self.has_diff else None
        at = self.updated_at.replace("Z", ".250Z")
        return self._attributes() | {"sha": self.head, "diff_refs": refs, "updated_at": at}

    @route("POST", f"{REQUEST}/discussions")
    def discuss(self, body):
        position = body["position"]
        path, line = position["new_path"], position["new_line"]
        old_path = self.added_lines().get((path, line), "")
        expected = {"position_type": "text", **self.diff_refs(), "new_path": path, "new_line": line}
        if position != expected | {"old_path": old_path.replace("/dev/null", path)}:
            raise Refusal(400, "line_code can't be blank")
        note = self.add("bot", body["body"], path=path, line=line)
        return {"id": f"d{note.id}", "notes": [self.shown(note)]}

    @route("GET", f"{REQUEST}/discussions")
    def discussions(self, _):
        threads = {}
        for note in self.comments:
            threads.setdefault(note.reply_to or note.id, []).append(self.shown(note))
        return [{"id": f"d{first}", "notes": notes} for first, notes in threads.items()]

    @route("GET", f"{REQUEST}/notes")
    def notes(self, _):
        return [self.shown(note) for note in reversed(self.comments)]

    @route("POST", f"{REQUEST}/notes")
    def post_note(self, body):
        return self.shown(self.add("bot", body["body"]))

    @route("PUT", rf"{REQUEST}(?:/discussions/d(\d+))?/notes/(\d+)")
    def edit(self, body, thread, note_id):
        note = self.comment(note_id)
        assert note.author == "bot" and thread in (None, note_id)
        note.body = body["body"]
        return self.shown(note)

    @route("GET", rf"{REQUEST}/notes/(\d+)/award_emoji")
    def awards(self, _, note_id):
        return [
            {
                "id": index,
                "user": {"id": PEOPLE[who], "username": who},
                "name": emoji,
                "created_at": self.tick(),
            }
            for index, (who, emoji) in enumerate(self.comment(note_id).reactions, 1)
        ]

    @route("GET", rf"{PROJECT}/members/all/(\d+)")
    def member(self, _, user_id):
        if int(user_id) == PEOPLE["stranger"]:
            raise Refusal(404, "404 Not found")
        return {"access_level": 20 if int(user_id) == PEOPLE["reader"] else 30}

    @route("POST", rf"{PROJECT}/statuses/(\w+)")
    def status(self, body, commit):
        assert body["state"] in ("pending", "running", "success", "failed", "canceled")
        if self.fork and "ref" not in body:
            raise Refusal(404, "404 References for commit Not Found")
        earlier = [each["state"] for each in self.statuses if each["commit"] == commit]
        if earlier[-1:] == [body["state"]] == ["pending"]:
            raise Refusal(400, "Cannot transition status via :enqueue from :pending")
        self.statuses.append({"commit": commit, **body})
        return body
