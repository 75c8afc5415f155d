"""A forge that answers slowly or at length costs a bounded time and memory."""

import gzip
import itertools
import json
import socketserver
import threading
import time
from contextlib import ExitStack, closing, suppress

import pytest

from mutweb import limits
from mutweb.forges import http
from mutweb.forges.errors import ForgeError, Unavailable

OK = b"HTTP/1.1 200 OK\r\n"


def whole(body, head=OK):
    return [head + b"Content-Length: %d\r\n\r\n" % len(body) + body]


def dripping(start, drop):
    yield start
    for _ in range(100):
        time.sleep(0.05)
        yield drop


@pytest.fixture
def api_of():
    """Each answer is the pieces in which it is sent. They share a connection."""
    with ExitStack() as stack:

        def api(answers):
            waiting = iter(answers)

            class Handler(socketserver.BaseRequestHandler):
                def handle(self):
                    with suppress(OSError):
                        while self.request.recv(65_536):
                            for piece in next(waiting):
                                self.request.sendall(piece)

            server = stack.enter_context(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            root = f"http://127.0.0.1:{server.server_address[1]}"
            return stack.enter_context(
                closing(http.Api([root], public_only=False, before_request=lambda: None))
            )

        yield api


@pytest.mark.parametrize("reused", [False, True])
@pytest.mark.parametrize(
    ("start", "drop"),
    [(OK + b"X-Slow: ", b"a"), (b"", b"HTTP/1.1 102 Processing\r\n\r\n"), (OK + b"\r\n[]", b" ")],
    ids=["header", "interim", "body"],
)
def test_an_answer_that_drips_is_cut_off(api_of, monkeypatch, start, drop, reused):
    drops = dripping(start, drop)
    api = api_of([whole(b"{}")] * reused + [drops])
    if reused:
        assert api.call("GET", "/", {}) == {}
    monkeypatch.setattr(limits, "FORGE_ANSWER_SECONDS", 0.3)
    with pytest.raises(Unavailable, match="in time") as raised:
        api.call("POST", "/", {})
    assert drops.gi_frame is not None, "it was read to its end"
    assert raised.value.wait_seconds > 0


@pytest.mark.parametrize(("method", "waits"), [("GET", False), ("POST", True)])
def test_a_write_that_a_gateway_gave_up_on_gets_time_to_land(api_of, method, waits):
    with pytest.raises(Unavailable) as raised:
        api_of([whole(b"", b"HTTP/1.1 504 Gateway Timeout\r\n")]).call(method, "/", {})
    assert bool(raised.value.wait_seconds) is waits


def test_many_answers_in_time_do_not_make_an_endless_visit(api_of, monkeypatch):
    monkeypatch.setattr(http, "_VISIT_SECONDS", -1)
    with pytest.raises(Unavailable, match="too slow"):
        api_of([whole(b"{}")]).call("GET", "/", {})


def test_an_answer_is_never_inflated(api_of):
    twice = whole(gzip.compress(gzip.compress(b"{}")), OK + b"Content-Encoding: gzip, gzip\r\n")
    with pytest.raises(Unavailable, match="not JSON"):
        api_of([twice]).call("GET", "/", {})


def test_the_limit_on_size_is_for_a_whole_list(api_of, monkeypatch):
    monkeypatch.setattr(limits, "FORGE_ANSWER_BYTES", 100)
    pages = (
        whole(json.dumps([{"id": number}]).encode(), OK + b"X-Next-Page: 1\r\n")
        for number in itertools.count(1)
    )
    with pytest.raises(ForgeError, match="too long"):
        api_of(pages).pages("/", {}, "per_page=1")
