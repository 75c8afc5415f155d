"""Hides what compilers have cached from the traced run, to learn how long compiling a mutant can take."""

from __future__ import annotations

import os

_VARIABLES = ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR")


def folder_in(scratch: str) -> str:
    return os.path.join(scratch, "kernels", "")


def start_empty(scratch: str) -> None:
    os.environ.update({name: f"{folder_in(scratch)}{os.getpid()}-{name}" for name in _VARIABLES})
