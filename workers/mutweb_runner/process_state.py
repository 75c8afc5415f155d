"""State that belongs to the whole process, and that no module of the project holds."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from _locale import LC_ALL, setlocale
from typing import Any

from mutweb_runner import randomness


def process_state() -> list[Any]:
    state = [
        dict(getattr(os.environ, "_data", os.environ)),
        os.stat(".").st_ino,
        list(sys.path),
        list(sys.meta_path),
        list(sys.argv),
        sys.getrecursionlimit(),
        gc.isenabled(),
        threading.active_count(),
        randomness.carried_state(),
        setlocale(LC_ALL),
        signal.getsignal(signal.SIGINT),
        signal.getsignal(signal.SIGTERM),
    ]
    if decimal := sys.modules.get("decimal"):
        context = decimal.getcontext()
        state.append((context.prec, context.rounding, dict(context.traps)))
    if logging := sys.modules.get("logging"):
        loggers = [logging.root, *list(logging.root.manager.loggerDict.values())]
        state.append(logging.root.manager.disable)
        for logger in loggers:
            if isinstance(logger, logging.Logger):
                handlers = [
                    handler for handler in logger.handlers if not handler.__module__.startswith("_pytest")
                ]
                if logger.level or handlers or logger.disabled or not logger.propagate:
                    state.append((logger.name, logger.level, logger.disabled, logger.propagate, handlers))
    if numpy_random := sys.modules.get("numpy.random"):
        _, key, position, *_ = numpy_random.get_state()
        state.append((key.tobytes(), position))
    if torch := sys.modules.get("torch"):
        state += [torch.is_grad_enabled(), torch.get_default_dtype(), torch.get_rng_state()[:64].tolist()]
    return state
