"""What Django's test classes and pytest-django give a test, as statements of a script."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator
from typing import Any

from mutweb_runner.inputs.in_django.parts import derives, is_set_up, part
from mutweb_runner.inputs.naming import Unwritable
from mutweb_runner.inputs.transcript import Transcript

_ADMIN = "admin_user = get_user_model().objects.create_superuser({names}, password='password')"
#: pytest-django's. Others, such as `db`, are there only for what they do.
_FIXTURES = {
    "client": "client = Client()",
    "rf": "rf = RequestFactory()",
    "django_user_model": "django_user_model = get_user_model()",
    "mailoutbox": "mailoutbox = mail.outbox",
    "admin_user": _ADMIN,
    "admin_client": "admin_client = Client()\nadmin_client.force_login(admin_user)",
    "settings": "",
}
_HOMES = {
    **dict.fromkeys(["Client", "RequestFactory", "override_settings", "modify_settings"], "test"),
    "get_user_model": "contrib.auth",
    "call_command": "core.management",
    "mail": "core",
    "settings": "conf",
}


def write_fixture(name: str, written: Transcript) -> None:
    if name == "admin_client" and "admin_user" not in written.bound:
        written.bound.add("admin_user")
        write_fixture("admin_user", written)
    elif name == "settings":
        _bring(name, written)
    _write(_FIXTURES.get(name, "").format(names=_names_of_an_admin() * (name == "admin_user")), written)


def write_prelude(item: Any, written: Transcript) -> None:
    if not is_set_up():
        return
    for name in ("override_settings", "modify_settings"):
        _bring(name, written)
    if mark := item.get_closest_marker("urls"):
        _write(
            f"override_settings(ROOT_URLCONF={[*mark.args, *mark.kwargs.values()][0]!r}).enable()", written
        )
    if derives(item.cls, "django.test.SimpleTestCase"):
        for statement in _of_a_class(item.cls, written):
            _write(statement, written)


class WithoutSelf(ast.NodeTransformer):
    """`self.settings(...)` is `override_settings(...)`."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if ast.unparse(node.func) == "self.settings" and is_set_up():
            node.func = ast.Name("override_settings", ast.Load())
        return self.generic_visit(node)


def _of_a_class(case: Any, written: Transcript) -> Iterator[str]:
    spell = written.speller.source
    for kind, changes in (("override", case._overridden_settings), ("modify", case._modified_settings)):
        for name, value in dict(changes or ()).items():
            with contextlib.suppress(Unwritable):
                yield f"{kind}_settings({name}={spell(value)}).enable()"
    if fixtures := getattr(case, "fixtures", None):
        yield f"call_command('loaddata', {', '.join(spell(str(each)) for each in fixtures)}, verbosity=0)"
    with contextlib.suppress(Unwritable):
        yield f"client = {written.speller.named(case.client_class)}()"


def _names_of_an_admin() -> str:
    users = (
        part("contrib.auth").get_user_model()
        if part("apps").apps.is_installed("django.contrib.auth")
        else None
    )
    fields = {*getattr(users, "REQUIRED_FIELDS", ())} & {"email"} | {getattr(users, "USERNAME_FIELD", "")}
    return ", ".join(f"{each}='admin{'@example.com' * (each == 'email')}'" for each in sorted(fields)[::-1])


def _write(statements: str, written: Transcript) -> None:
    for name in _HOMES.keys() & re.findall(r"\b(\w+)[(.]", statements):
        _bring(name, written)
    written.statements += statements.splitlines()
    written.bound.update(re.findall(r"^(\w+) = ", statements))


def _bring(name: str, written: Transcript) -> None:
    written.speller.imports.setdefault(name, f"from django.{_HOMES[name]} import {name}")
    written.imported_here[name] = getattr(part(_HOMES[name]), name)
    written.bound.add(name)
