"""Imports the project so that what it draws, parses or notes on import cannot pass for the mutant's doing."""

from __future__ import annotations

import io
import os
import random
import sys
from collections.abc import Iterable
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_MODULE
from mutweb_runner.inputs.naming import path_of

#: Linux gives only lower ones, so a signal to it reaches nobody.
_NO_PROCESS = 2**22


class _NoInput(io.RawIOBase):
    """Reading fails, as it does under pytest."""

    def readable(self) -> bool:
        return True

    def readinto(self, _buffer: Any) -> int:
        raise OSError("There is no standard input.")


def alike_on_both_sides(statements: Iterable[str]) -> None:
    random.seed(0)
    sys.argv[:] = [SCRIPT_MODULE]
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_NoInput()))
    real_getpid, was_asked = os.getpid, False

    def getpid() -> int:
        """The project may keep this function, which must then give the real one."""
        nonlocal was_asked
        if os.getpid is getpid and path_of(sys._getframe(1).f_code.co_filename):
            was_asked = True
            return _NO_PROCESS
        return real_getpid()

    os.getpid = getpid
    try:
        failed = [each for each in statements if not _runs(each)]
    finally:
        os.getpid = real_getpid
    # A module that looks its process up needs the real one.
    for statement in failed if was_asked else ():
        _runs(statement)


def _runs(statement: str) -> bool:
    try:
        exec(statement, {})
    except (Exception, SystemExit):
        return False
    return True
