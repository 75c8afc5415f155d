"""Sets Django up as the project's tests do: by starting pytest, and staying in its session."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mutweb_runner.inputs.in_django.parts import is_set_up, part

_QUICK_HASHER = "django.contrib.auth.hashers.MD5PasswordHasher"


def inside(pytest_args: Sequence[str], test_file: str, work: Callable[[bool], None]) -> None:
    """Ends the process after the `work`, which is told whether pytest-django is there to undo writes.

    It returns only if Django could not be set up.
    """
    from mutweb_runner.inputs import checking  # It loads pytest, which other searches do without.

    wrapper = part("db.backends.base.base").BaseDatabaseWrapper
    unblocked = wrapper.ensure_connection

    class Staying(checking.Choosing):
        def pytest_runtestloop(self, session: Any) -> None:
            if is_set_up():
                wrapper.ensure_connection = unblocked
                status = 1
                try:
                    work(session.config.pluginmanager.has_plugin("django"))
                    status = 0
                finally:
                    os._exit(status)

    checking.run(pytest_args, Staying([], [test_file]), more=["--capture=no", "--collect-only"])


@contextlib.contextmanager
def preparing_for_tests(has_the_plugin: bool) -> Iterator[None]:
    """No mail leaves meanwhile. Afterwards an input meets the backend that its test would."""
    settings = part("conf").settings
    backend = settings.EMAIL_BACKEND
    with contextlib.suppress(RuntimeError):  # A conftest.py has done it.
        part("test.utils").setup_test_environment(debug=False if has_the_plugin else None)
    # The default takes a third of a second for each password.
    settings.PASSWORD_HASHERS = [_QUICK_HASHER, *settings.PASSWORD_HASHERS]
    part("contrib.auth.hashers").reset_hashers(setting="PASSWORD_HASHERS")
    yield
    if not has_the_plugin:
        settings.EMAIL_BACKEND = backend


def warm_up() -> None:
    """Else each batch would load all this again, in its first input's time."""
    loads: list[Callable[[], Any]] = [
        lambda: part("urls").get_resolver().reverse_dict,
        lambda: part("template").engines.all(),
        lambda: part("forms.renderers").get_default_renderer().get_template("django/forms/widgets/text.html"),
        lambda: part("utils.translation").gettext("a"),
        lambda: part("test.client").ClientHandler().load_middleware(),
        lambda: part("core.mail").get_connection(),
    ]
    for load in loads:
        with contextlib.suppress(Exception):
            load()
