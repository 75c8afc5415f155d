"""What one input finds in a Django project, and what it leaves there."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

from mutweb_contract.probe_messages import Fact, Observation
from mutweb_runner.inputs.in_django import databases, objects, session, shared, stand_ins
from mutweb_runner.inputs.in_django.parts import part

_MOST_TABLES, _MOST_MAILS = 6, 2
_OF_A_MAIL = ("subject", "to", "cc", "bcc", "from_email", "reply_to", "body")

is_prepared = _has_databases = _has_an_outbox = False


@contextmanager
def around_imports(has_the_plugin: bool) -> Iterator[None]:
    """What runs on import must not reach the real databases or send mail, and it may add models.

    Only pytest-django undoes a test's writes and empties its outbox.
    """
    global is_prepared, _has_databases, _has_an_outbox
    with session.preparing_for_tests(has_the_plugin):
        databases.replace()
        models = part("apps").apps.get_models()
        _has_databases = has_the_plugin and databases.make_tables()
        yield
        if _has_databases and part("apps").apps.get_models() != models:
            _has_databases = databases.make_tables()
        stand_ins.install()
        shared.watch()
        session.warm_up()
    shared.tidy()
    is_prepared, _has_an_outbox = True, has_the_plugin


class World:
    """Stands for any project but one of Django's."""

    def begin(self, turn: int) -> None:
        pass

    def end(self) -> None:
        pass

    def on_call(self, frame: FrameType) -> None:
        pass

    def has_written(self) -> bool:
        return False

    def leftovers(self, scope: Mapping[str, Any], seen: Observation) -> Iterator[objects.Part]:
        return iter(())

    def settle(self, seen: Observation) -> None:
        pass


class DjangoWorld(World):
    def __init__(self, refuse: Callable[[], None]) -> None:
        """`refuse` stops an input that queries a database of the project's own."""
        self._refuse, self._ending = refuse, ExitStack()

    def begin(self, turn: int) -> None:
        self.end()
        stand_ins.begin(turn)
        self._ending.callback(shared.tidy)
        self._queries = databases.Queries(self._ending, None if _has_databases else self._refuse)
        self._writes = 0

    def end(self) -> None:
        self._ending.close()

    def on_call(self, frame: FrameType) -> None:
        stand_ins.on_call(frame)

    def has_written(self) -> bool:
        """Since it was last asked."""
        earlier, self._writes = self._writes, self._queries.writes
        return earlier < self._writes

    def leftovers(self, scope: Mapping[str, Any], seen: Observation) -> Iterator[objects.Part]:
        """Rows and mail. What their expressions import is added to `seen`."""
        queries = self._queries
        models = part("apps").apps.get_models() if queries.aliases else []
        touched = [each for each in models if each._meta.db_table in queries.read or each.__name__ in scope]
        touched.sort(key=lambda each: each._meta.db_table not in queries.written)
        for model in [each for each in touched if objects.is_worth_a_look(each)][:_MOST_TABLES]:
            if scope.get(model.__name__, model) is model:
                seen.imports.append(f"from {model.__module__} import {model.__name__}")
                table = model._meta.db_table
                yield from objects.table(model, queries.read.get(table), in_full=table in queries.written)
        mail = part("core.mail")
        if _has_an_outbox and scope.get("mail", mail) is mail:
            seen.imports.append("from django.core import mail")
            yield "len(mail.outbox)", lambda: len(mail.outbox)
            for at, message in enumerate(mail.outbox[:_MOST_MAILS]):
                yield from objects.attributes(message, f"mail.outbox[{at}]", _OF_A_MAIL)

    def settle(self, seen: Observation) -> None:
        queries = self._queries
        seen.databases, seen.had_stand_ins = sorted(queries.aliases), stand_ins.were_used()
        unreal = [stand_ins.pattern()] * seen.had_stand_ins + [databases.AN_ID] * queries.had_other_ids()
        seen.facts = [each for each in seen.facts if not _holds_any(each, unreal)]
        with suppress(Exception):  # The input's own settings may be unusable.
            seen.left_behind += shared.left_behind()
        if shared.used_another_cache():
            seen.trouble = "effects"
        elif queries.read_a_clock or stand_ins.may_depend_on_the_date(queries.used_the_calendar):
            seen.trouble = "clock"
        elif queries.drew:
            seen.trouble = "random"


def _holds_any(fact: Fact, patterns: list[re.Pattern[str]]) -> bool:
    return fact.kind in ("equals", "says", "prints") and any(each.search(fact.value) for each in patterns)
