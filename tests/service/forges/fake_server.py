"""A forge on a loopback port, over a real git repository, with faults that a test can switch on."""

import itertools
import json
import re
import secrets
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from unidiff import PatchSet

from tests.service import repositories

NAME = "acme/shop"
NUMBER = 7
PEOPLE = {"bot": 1, "writer": 2, "reader": 3, "stranger": 4}


@dataclass
class Posted:
    id: int
    author: str
    body: str
    at: str
    path: str | None = None
    line: int | None = None
    reply_to: int | None = None
    #: Pairs of a person and the name of an emoji.
    reactions: list = field(default_factory=list)


class Refusal(Exception):
    def __init__(self, status, message="", headers=None):
        self.answer = status, {"message": message}, headers or {}


def route(method, pattern):
    def mark(handler):
        handler.route = method, re.compile(pattern)
        return handler

    return mark


class FakeForge:
    default_page = 0

    def __init__(self, folder):
        self.repository = repositories.shop(folder)
        self.repository.git("switch", "shipping")
        self.token, self.secret = secrets.token_hex(), secrets.token_hex()
        self.state, self.draft, self.fork, self.base = "open", False, False, "main"
        self.head = self.repository.git("rev-parse", "HEAD")
        self.comments, self.statuses, self.requests, self.faults = [], [], [], []
        #: Called with the method and the path, before and after a request takes effect. They may raise.
        self.before = self.after = lambda method, path: None
        self.refused_lines = set()
        self._ids = itertools.count(100)
        self._clock = datetime(2030, 1, 1, tzinfo=UTC)
        self.updated_at = self.tick()

    def __enter__(self):
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()
        assert self.faults == []

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def tick(self):
        self._clock += timedelta(seconds=1)
        return self._clock.strftime("%Y-%m-%dT%H:%M:%SZ")

    def add(self, author, body, **place):
        self.comments.append(Posted(next(self._ids), author, body, self.tick(), **place))
        return self.comments[-1]

    def reply(self, author, to, body):
        return self.add(author, body, path=to.path, line=to.line, reply_to=to.id)

    def comment(self, comment_id):
        if found := [each for each in self.comments if each.id == int(comment_id)]:
            return found[0]
        raise Refusal(404)

    @property
    def inline(self):
        return [each for each in self.comments if each.author == "bot" and each.path and not each.reply_to]

    @property
    def summaries(self):
        return [each for each in self.comments if each.author == "bot" and not each.path]

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def added_lines(self):
        diff = self.repository.git("-c", "core.quotePath=false", "diff", "-M", f"{self.base}...{self.head}")
        return {
            (file.path, line.target_line_no): file.source_file.removeprefix("a/")
            for file in PatchSet(diff + "\n")
            for hunk in file
            for line in hunk
            if line.is_added and line.target_line_no not in self.refused_lines
        }

    def answer(self, method, target, headers, body):
        path, query = urlsplit(target).path, dict(parse_qsl(urlsplit(target).query))
        self.requests.append((method, path))
        try:
            self.before(method, path)
            local = self.admit(method, path, query, headers, body)
            for handler in vars(type(self)).values():
                verb, pattern = getattr(handler, "route", ("", None))
                if verb == method and (found := pattern.fullmatch(local)):
                    result = handler(self, body, *found.groups())
                    self.after(method, path)
                    return self._page(result, query) if isinstance(result, list) else (200, result, {})
            raise AssertionError(f"No route for {method} {path}")
        except Refusal as refusal:
            return refusal.answer
        except Exception as error:
            self.faults.append(error)
            return 500, {}, {}

    def _page(self, items, query):
        size, page = min(int(query.get("per_page", self.default_page)), 100), int(query.get("page", 1))
        more = self.next_page(page + 1) if page * size < len(items) else {}
        return 200, items[(page - 1) * size : page * size], more


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = self.server.forge.answer(
            self.command, self.path, self.headers, json.loads(sent) if sent else None
        )
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_GET = do_POST = do_PATCH = do_PUT = respond

    def log_message(self, *_):
        pass
