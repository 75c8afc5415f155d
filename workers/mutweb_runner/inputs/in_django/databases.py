"""Inputs get empty SQLite databases in memory, whatever the project uses, and what they write is undone."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from mutweb_runner.inputs.in_django.parts import part

_SQLITE = "django.db.backends.sqlite3"
#: A server does not take ids back after a test. Ids from here keep a test that holds one from passing.
#: Each table gets others, which leave another remainder than a new table's under any small divisor.
_FIRST_ID, _BETWEEN_TABLES = 7_301_911, 2 * 3 * 5 * 7 * 11
AN_ID = re.compile(r"\b7[3-9]\d{5}\b")
_WRITING = ("INSERT", "UPDATE", "DELETE")
_THE_TIME = re.compile(r"(?i)'now'|\bcurrent_(timestamp|date|time)\b")
_CHANCE = re.compile(r"(?i)\brand(om)?\(")
_OF_THE_CALENDAR = re.compile(r"\bdjango_\w+_(extract|trunc|cast_time)\(")

#: The aliases whose real database is on a server.
_served: list[str] = []


def replace() -> None:
    connections = part("db").connections
    _served[:] = [alias for alias in connections if connections[alias].vendor != "sqlite"]
    for alias in connections:
        connections.settings[alias].update(ENGINE=_SQLITE, NAME=":memory:", OPTIONS={}, CONN_MAX_AGE=None)
        connections[alias] = connections.create_connection(alias)


def make_tables() -> bool:
    """From the models: migrations take long, and many do not run on SQLite. False if the models do not."""
    connections, installed = part("db").connections, part("apps").apps.get_app_configs()
    part("conf").settings.MIGRATION_MODULES = dict.fromkeys(each.label for each in installed)
    try:
        for alias in connections:
            for command, options in (("migrate", {"run_syncdb": True}), ("createcachetable", {})):
                part("core.management").call_command(command, database=alias, verbosity=0, **options)
        for alias in _served:
            _skip_ids(connections[alias])
    except Exception:
        return False
    return True


def _skip_ids(connection: Any) -> None:
    tables = connection.introspection.table_names()
    rows = [(table, _FIRST_ID + at * _BETWEEN_TABLES) for at, table in enumerate(tables)]
    # SQLite has this table only if some model has ids.
    with suppress(part("db").OperationalError), connection.cursor() as cursor:
        cursor.execute("DELETE FROM sqlite_sequence")
        cursor.executemany("INSERT INTO sqlite_sequence VALUES (%s, %s)", rows)


class Queries:
    """Those of one input."""

    def __init__(self, ending: ExitStack, refuse: Callable[[], None] | None) -> None:
        """Without `refuse` they run, in transactions that `ending` rolls back."""
        self._refuse = refuse
        self.aliases: set[str] = set()
        #: The alias that each table, among other words, was last written or else first read through.
        self.read: dict[str, str] = {}
        self.written: set[str] = set()
        self.writes = 0
        self.read_a_clock = self.used_the_calendar = self.drew = False
        transaction = part("db.transaction")
        for connection in part("db").connections.all():
            if not refuse:
                ending.enter_context(block := transaction.atomic(connection.alias))
                # As in a test, a block that must be the outermost may be inside this one.
                block._from_testcase = True
                ending.callback(transaction.set_rollback, True, connection.alias)
            ending.enter_context(connection.execute_wrapper(self._run))

    def had_other_ids(self) -> bool:
        return not self.aliases.isdisjoint(_served)

    def _run(self, execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: Any) -> Any:
        if self._refuse:
            self._refuse()
        self.aliases.add(alias := context["connection"].alias)
        for name in (names := re.findall(r'(?:FROM|INTO|UPDATE) "(\w+)"', sql)):
            self.read.setdefault(name, alias)
        self.read_a_clock |= bool(_THE_TIME.search(sql))
        self.used_the_calendar |= bool(_OF_THE_CALENDAR.search(sql))
        self.drew |= bool(_CHANCE.search(sql))
        if sql.lstrip().upper().startswith(_WRITING):
            self.written.update(names[:1])
            self.read.update(dict.fromkeys(names[:1], alias))
            self.writes += 1
        return execute(sql, parameters, many, context)
