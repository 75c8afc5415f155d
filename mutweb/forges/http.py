"""Requests to a forge's API: to its own host only, bounded in time and size, with paging and rate limits."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import httpx

from mutweb import limits
from mutweb.forges.deadline import Deadline
from mutweb.forges.errors import ForgeError, RateLimited, Refused, Unavailable
from mutweb_engine.addresses import public_addresses

_LONGEST_PAUSE_SECONDS = 3600
_VISIT_SECONDS = 600
#: A compressed answer could grow past any limit in one step.
_HEADERS = {"User-Agent": "mutweb", "Accept-Encoding": "identity"}
#: The least that a forge puts on a full page when it does not say that there is another.
_SMALLEST_PAGE = 20


@dataclass(frozen=True)
class _Answer:
    status: int
    headers: httpx.Headers
    #: None unless it is JSON.
    body: Any
    size: int


class Api:
    def __init__(
        self, roots: Sequence[str], *, public_only: bool, before_request: Callable[[], None]
    ) -> None:
        """`roots` are where on one host the API may be. The first that knows a route is kept."""
        self._roots = list(roots)
        self._public_only = public_only
        self._before_request = before_request
        self._address = ""
        self._deadline = Deadline()
        self._ends_at = time.monotonic() + _VISIT_SECONDS
        # A proxy from the environment would do its own routing, past the check of the address.
        self._client = httpx.Client(
            timeout=limits.FORGE_ANSWER_SECONDS, trust_env=not public_only, headers=_HEADERS
        )

    def close(self) -> None:
        self._client.close()
        self._deadline.close()

    def call(self, method: str, path: str, headers: Mapping[str, str], body: object = None) -> Any:
        return self._request(method, path, headers, body).body

    def pages(self, path: str, headers: Mapping[str, str], size: str) -> list[Any]:
        """A whole list or an error, since a part would hide comments that were already posted."""
        items: dict[str, Any] = {}
        room = limits.FORGE_ANSWER_BYTES
        for page in range(1, limits.FORGE_PAGES_PER_LIST + 1):
            # By number and not by the Link header's URL, which could name another host.
            answer = self._request("GET", f"{path}?{size}&page={page}", headers, None)
            if (room := room - answer.size) < 0:
                raise Unavailable(f"its answer to GET {path} is too long")
            batch = answer.body or []
            if not isinstance(batch, list) or not all(isinstance(item, dict) for item in batch):
                raise Unavailable(f"its answer to GET {path} is not a list")
            known = len(items)
            items |= {str(item.get("id") or item): item for item in batch}
            # Some of Gitea's lists ignore the page and repeat themselves.
            if len(items) == known or not _has_more(answer.headers, len(batch), len(items)):
                return list(items.values())
        raise ForgeError(
            f"{path} has more than {limits.FORGE_PAGES_PER_LIST} pages.", "Open a new pull request."
        )

    def _request(self, method: str, path: str, headers: Mapping[str, str], body: object) -> _Answer:
        for root in self._roots:
            answer = self._send(method, httpx.URL(root + path), headers, body)
            if answer.status != 404:
                self._roots = [root]
                break
        if 200 <= answer.status < 300:
            return answer
        message = _message(answer.body, headers)
        if (pause := _pause(answer, message)) is not None:
            raise RateLimited(pause)
        request = f"{method} {path.partition('?')[0]}"
        if answer.status >= 500 or answer.status == 408:
            wait = _time_to_land(method) if answer.status == 504 else 0
            raise Unavailable(f"it answered {answer.status} to {request}", wait)
        raise Refused(request, answer.status, message)

    def _send(self, method: str, url: httpx.URL, headers: Mapping[str, str], body: object) -> _Answer:
        self._before_request()
        if time.monotonic() > self._ends_at:
            raise Unavailable("its answers are too slow")
        content = bytearray()
        try:
            with (
                self._deadline.within(limits.FORGE_ANSWER_SECONDS),
                self._client.stream(
                    method,
                    self._checked(url),
                    headers={**headers, "Host": url.netloc.decode()},
                    json=body,
                    extensions={"sni_hostname": url.raw_host.decode(), "trace": self._deadline.trace},
                ) as response,
            ):
                for chunk in response.iter_raw():
                    content += chunk
                    if len(content) > limits.FORGE_ANSWER_BYTES:
                        raise Unavailable("its answer is too long")
        except (TimeoutError, httpx.ReadTimeout):
            raise Unavailable("it did not answer in time", _time_to_land(method)) from None
        except httpx.ConnectError as error:
            raise Unavailable(f"{url.host} cannot be reached ({error})") from None
        except (httpx.HTTPError, OSError) as error:
            # The error's own text can quote a header.
            raise Unavailable(f"the request to {url.host} ended in {type(error).__name__}") from None
        return _Answer(
            response.status_code, response.headers, _parsed(response, bytes(content)), len(content)
        )

    def _checked(self, url: httpx.URL) -> httpx.URL:
        if not self._public_only:
            return url
        # IPv4 first, since many hosts that can look up an IPv6 address have no route to one.
        self._address = self._address or min(public_addresses(url.host), key=lambda each: ":" in each)
        return url.copy_with(host=self._address)


def _time_to_land(method: str) -> float:
    """The forge may yet carry out a write that timed out, and the next try has to see that."""
    return 0 if method == "GET" else 2 * limits.FORGE_ANSWER_SECONDS


def _parsed(response: httpx.Response, content: bytes) -> Any:
    try:
        return json.loads(content) if content else None
    except (ValueError, RecursionError):
        if response.is_success:
            raise Unavailable("its answer is not JSON") from None
        return None


def _has_more(headers: httpx.Headers, on_page: int, in_all: int) -> bool:
    if 'rel="next"' in headers.get("link", "") or headers.get("x-next-page"):
        return True
    if (total := headers.get("x-total-count", "")).isdecimal():
        return in_all < int(total)
    return "link" not in headers and on_page >= _SMALLEST_PAGE


def _message(body: Any, sent: Mapping[str, str]) -> str:
    fields = body if isinstance(body, dict) else {}
    message = " ".join(str(fields[name]) for name in ("message", "error", "errors") if fields.get(name))
    for value in sent.values():
        message = message.replace(value.split()[-1], "[hidden]")
    return " ".join(message.split())[: limits.CHARACTERS_PER_COMMENT_LINE]


def _pause(answer: _Answer, message: str) -> float | None:
    """None unless the answer is a rate limit. GitHub sends those as 403 too."""
    headers = answer.headers
    spent = "0" in (headers.get("x-ratelimit-remaining"), headers.get("ratelimit-remaining"))
    said = spent or "retry-after" in headers or "rate limit" in message.lower()
    if not (answer.status == 429 or (answer.status in (403, 503) and said)):
        return None
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset") or ""
    if (after := headers.get("retry-after", "")).isdecimal():
        seconds = float(after)
    elif reset.isdecimal() and (spent or "x-ratelimit-remaining" not in headers):
        seconds = float(reset) - time.time() + 1
    else:
        seconds = 60
    return min(max(seconds, 1), _LONGEST_PAUSE_SECONDS)
