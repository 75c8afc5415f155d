"""What mutweb asks of a forge. A subclass holds one forge's routes and words, and makes no decisions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ValidationError

from mutweb.forges.errors import Refused, Unreadable
from mutweb.forges.http import Api
from mutweb.forges.models import Connection, PullRequest, Role
from mutweb.forges.records import CommitStatus, Event, LineComment, Opinion, Person, PullState, Remark
from mutweb.projects import credentials, encryption

Shape = TypeVar("Shape", bound=BaseModel)

STATUS_NAME = "mutweb"


class Forge(ABC):
    default_url: ClassVar[str] = ""
    api_path: ClassVar[str]
    page_size: ClassVar[str] = "per_page=100"
    #: Headers that name a delivery, the best first.
    delivery_headers: ClassVar[Sequence[str]]
    #: Where the base repository keeps a pull request's head, a fork's included.
    head_ref: ClassVar[str] = "refs/pull/{}/head"
    pull_page: ClassVar[str]
    git_username: ClassVar[str] = "oauth2"
    #: Whether one request can post several line comments.
    posts_reviews: ClassVar[bool] = True

    def __init__(self, connection: Connection, before_request: Callable[[], None] = lambda: None) -> None:
        self.connection = connection
        self._before_request = before_request

    def __enter__(self) -> Self:
        public_only = not self.connection.project.trusted
        self.api = Api(self.api_roots(), public_only=public_only, before_request=self._before_request)
        return self

    def __exit__(self, *_: object) -> None:
        self.api.close()

    @property
    def web_url(self) -> str:
        return self.connection.url.removesuffix(self.api_path)

    def api_roots(self) -> list[str]:
        return [self.web_url + self.api_path]

    def url_of(self, number: int) -> str:
        return f"{self.web_url}/{self.connection.repository}/{self.pull_page}/{number}"

    @cached_property
    def token(self) -> str:
        return encryption.decrypt(self.connection.encrypted_token)

    @property
    def webhook_secret(self) -> bytes:
        return encryption.decrypt(self.connection.encrypted_webhook_secret).encode()

    def git_authorization(self) -> str:
        return credentials.basic(self.git_username, self.token)

    def call(self, method: str, path: str, body: object = None) -> Any:
        return self.api.call(method, path, self.headers(), body)

    def read(self, shape: type[Shape], path: str) -> Shape:
        return shaped(shape, self.call("GET", path))

    def read_all(self, shape: type[Shape], path: str) -> list[Shape]:
        return [shaped(shape, item) for item in self.api.pages(path, self.headers(), self.page_size)]

    def look_up(self, path: str) -> dict[str, Any] | None:
        """None when there is no such thing, or the token may not ask."""
        try:
            found = self.call("GET", path)
        except Refused as refusal:
            if refusal.status not in (403, 404, 422):
                raise
            return None
        return found if isinstance(found, dict) else {}

    @abstractmethod
    def is_signed(self, headers: Mapping[str, str], body: bytes) -> bool: ...

    @abstractmethod
    def event(self, headers: Mapping[str, str], payload: dict[str, Any]) -> Event | None:
        """None for what is of no interest. Raises ValidationError for a malformed payload."""

    @abstractmethod
    def headers(self) -> dict[str, str]: ...

    @abstractmethod
    def check_repository(self) -> None:
        """Raises unless the token can read it."""

    @abstractmethod
    def pull_state(self, number: int) -> PullState: ...

    @abstractmethod
    def line_remarks(self, number: int) -> list[Remark]:
        """Comments on the diff, and the replies to them."""

    @abstractmethod
    def general_remarks(self, number: int) -> list[Remark]: ...

    @abstractmethod
    def reactions(self, number: int, remark: Remark) -> list[Opinion]: ...

    @abstractmethod
    def role_of(self, person: Person) -> Role: ...

    @abstractmethod
    def post_review(self, number: int, commit: str, body: str, comments: Sequence[LineComment]) -> None: ...

    @abstractmethod
    def edit_line_comment(self, number: int, remark: Remark, body: str) -> None: ...

    @abstractmethod
    def post_general(self, number: int, body: str) -> int:
        """Gives the new comment's id."""

    @abstractmethod
    def edit_general(self, number: int, comment_id: int, body: str) -> None: ...

    @abstractmethod
    def set_status(self, pull: PullRequest, status: CommitStatus) -> None: ...


def shaped(shape: type[Shape], answer: object) -> Shape:
    try:
        return shape.model_validate(answer)
    except ValidationError as error:
        raise Unreadable(first_fault(error)) from None


def first_fault(error: ValidationError) -> str:
    """Without the value, which may be a secret."""
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'the body'}: {fault['msg']}"
