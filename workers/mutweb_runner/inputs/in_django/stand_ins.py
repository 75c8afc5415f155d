"""Stand-ins for the clock and the chance that Django itself uses, as for `auto_now`, salts and sessions.

They give what no real run would, so a test that rests on them fails its check under pytest.
To find one that would fail only now and then, its input is run again with many others.
"""

from __future__ import annotations

import datetime
import os
import random
import re
import secrets
import sys
import time
import uuid
from collections.abc import Sequence
from email.utils import formatdate, make_msgid
from hashlib import shake_128
from itertools import islice
from traceback import walk_stack
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_FILE
from mutweb_runner.inputs.in_django.parts import part
from mutweb_runner.inputs.naming import path_of

_HOUR, _DAY = 3600, 86_400
#: 34 years: another month, weekday and half of the day.
_AHEAD, _YEARS_AHEAD = (12_603 * 24 + 12) * _HOUR, 34
#: Of the days ahead, from turn to turn. About fifty turns get that far.
_GROWTH = 1.22
#: Between two readings. A test that holds with this and with no time at all outlasts a busy machine.
_TICK = 2
_READING_A_CLOCK = """
    utils.timezone utils.timesince utils.cache template.defaulttags db.models.fields http.response
    core.signing core.cache.backends.base core.cache.backends.locmem core.mail.message middleware.cache
    contrib.sessions.middleware contrib.auth.tokens
"""
#: Code that uses one of these may act alike now and in 34 years, and otherwise in between.
_OF_THE_CALENDAR = {"year", "month", "day", "hour", "minute", "second", "timetuple", "strftime"}
_OF_THE_CALENDAR |= {"weekday", "isoweekday", "isocalendar", "time", "timetz"}
#: Of a container that is searched for dates.
_DEEPEST, _MOST_ITEMS = 3, 200
#: In each UUID or token of at least this many bytes.
_MARK, _LONG = "7e57", 16

_present = _start = 0.0
_this_year = _turn = _readings = _draws = 0
_uses_the_calendar = False
_looked_at: set[int] = set()


def install() -> None:
    global _present, _this_year
    _present, _this_year = time.time() // _HOUR * _HOUR, time.gmtime().tm_year
    begin(0)
    part("utils.crypto").secrets = _with(secrets, choice=_choice)
    vars(uuid)["os"], vars(random)["_urandom"] = _with(os, urandom=_bytes), _bytes
    instead = {
        id(time): _with(time, time=_seconds),
        id(datetime): _with(datetime, datetime=_Datetime, date=_Date),
        id(datetime.datetime): _Datetime,
        id(formatdate): lambda **how: formatdate(_start, **how),
        id(make_msgid): lambda **_: "<1@localhost>",
    }
    for names in (vars(part(each)) for each in _READING_A_CLOCK.split()):
        names.update({name: instead[id(each)] for name, each in names.items() if id(each) in instead})
    # Else it would ask the network.
    part("core.mail").DNS_NAME._fqdn = "localhost"


def begin(turn: int) -> None:
    """Each turn after 0 has other draws, and another time."""
    global _start, _turn, _readings, _draws, _uses_the_calendar
    _start = _start_of(turn)
    _turn, _readings, _draws, _uses_the_calendar = turn, 0, 0, False
    _looked_at.clear()


def _start_of(turn: int) -> float:
    if not turn:
        return _present + _AHEAD
    if turn <= 2:  # The first reading is just before midnight: in UTC, and then in the project's zone.
        midnight = (_present // _DAY + 2) * _DAY
        return midnight - _TICK - 1 - time.localtime(midnight).tm_gmtoff * (turn - 1)
    return _present + (int(_GROWTH**turn) + turn) * _DAY + 7 * turn % 24 * _HOUR + 37 * turn % 60 * 61


def were_used() -> bool:
    return bool(_readings or _draws)


def pattern() -> re.Pattern[str]:
    """Finds most of them in a text."""
    return re.compile(rf"\b{time.gmtime(_start).tm_year}\b|[0-9a-f]{{8}}-?{_MARK}")


def on_call(frame: FrameType) -> None:
    global _uses_the_calendar
    code = frame.f_code
    if _uses_the_calendar or id(code) in _looked_at:
        return
    if (is_the_input := code.co_filename == SCRIPT_FILE) or path_of(code.co_filename):
        if not is_the_input:  # Its code is short-lived, and an id may come again.
            _looked_at.add(id(code))
        named = map(frame.f_globals.get, code.co_names)
        _uses_the_calendar = not _OF_THE_CALENDAR.isdisjoint(code.co_names) or any(
            map(_has_a_coming_date, [*code.co_consts, *named])
        )


def may_depend_on_the_date(through_a_query: bool) -> bool:
    return bool(_readings) and (_uses_the_calendar or through_a_query)


def _has_a_coming_date(value: Any, depth: int = _DEEPEST) -> bool:
    """Or its year. It may open or close a period that is too short for any stand-in to fall in."""
    kind = type(value)
    if kind in (tuple, list, set, frozenset, dict):
        items = islice(value.items() if kind is dict else value, _MOST_ITEMS if depth else 0)
        return any(_has_a_coming_date(each, depth - 1) for each in items)
    if kind is str and re.match(r"\d{4}-\d\d-", value):
        value, kind = int(value[:4]), int
    year = value if kind is int else value.year if issubclass(kind, datetime.date) else 0
    return _this_year <= year < _this_year + _YEARS_AHEAD and not (kind is int and year == 2**11)


def _is_for_a_default(frame: FrameType) -> bool:
    """Of a model's field, such as a token."""
    return any(
        each.f_code.co_name == "get_default" and each.f_globals.get("__name__") == "django.db.models.fields"
        for each, _ in walk_stack(frame)
    )


def _is_for_an_id(frame: FrameType) -> bool:
    """A UUID that the input itself makes, or a constructor."""
    callers = [each.f_code for each, _ in islice(walk_stack(frame), 1, 3)]
    is_new = any(each.co_name in ("__init__", "__post_init__") for each in callers)
    return frame.f_globals is vars(uuid) and (is_new or callers[0].co_filename == SCRIPT_FILE)


def _with(module: ModuleType, **others: object) -> SimpleNamespace:
    return SimpleNamespace(**vars(module) | others)


class _Imitating(type):
    """Its classes make and recognise instances of their base."""

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.__bases__)

    def __call__(cls, *placed: Any, **named: Any) -> Any:
        return cls.__bases__[0](*placed, **named)


class _Datetime(datetime.datetime, metaclass=_Imitating):
    @classmethod
    def now(cls, tz: Any = None) -> Any:
        global _readings
        _readings += 1
        # Never a whole second, which is written in another way.
        return datetime.datetime.fromtimestamp(_seconds() + 0.25, tz)

    @classmethod
    def today(cls) -> Any:
        return cls.now()

    @classmethod
    def utcnow(cls) -> Any:
        return cls.now(datetime.timezone.utc).replace(tzinfo=None)


class _Date(datetime.date, metaclass=_Imitating):
    @classmethod
    def today(cls) -> Any:
        return _Datetime.now().date()


def _seconds() -> float:
    return _start + _TICK * _readings


def _choice(characters: Sequence[str]) -> str:
    """The project's own draws stay chance."""
    stack = (each for each, _ in walk_stack(sys._getframe(1)))
    caller = next(each for each in stack if each.f_globals.get("__name__") != "django.utils.crypto")
    if path_of(caller.f_code.co_filename) and not _is_for_a_default(caller):
        return secrets.choice(characters)
    return characters[int.from_bytes(_drawn(4), "big") % len(characters)]


def _bytes(count: int) -> bytes:
    if not (_is_for_a_default(frame := sys._getframe(1)) or _is_for_an_id(frame)):
        return os.urandom(count)
    drawn = _drawn(count)
    return drawn[:4] + bytes.fromhex(_MARK) + drawn[6:] if count >= _LONG else drawn


def _drawn(count: int) -> bytes:
    global _draws
    _draws += 1
    return shake_128(b"%d/%d" % (_turn, _draws)).digest(count)
