"""Tells chance in an input, which a seed takes away, from chance in the project's code.

An input may draw its values from the shared generators of torch and numpy, and a module its first weights.
"""

from __future__ import annotations

import zlib
from types import FrameType
from typing import Any

from mutweb_runner.inputs import arrays, generators
from mutweb_runner.inputs.naming import path_of


class Draws:
    def __init__(self) -> None:
        """Seeds the shared generators, as the suggested test will."""
        for library, generator in generators.shared().items():
            (generator.manual_seed if library == "torch" else generator.seed)(0)
        self._first = self._latest = generators.shared_states()
        self.can_be_made = bool(self._first)
        #: The outermost frames: of the project's code or a forward pass, and of a module's constructor.
        self._own: FrameType | None = None
        self._building: FrameType | None = None
        self.by_the_project = False

    def on_event(self, frame: FrameType, event: str, _: Any) -> None:
        """A profile function."""
        if event == "return" and frame in (self._own, self._building):
            self._blame()
            self._own, self._building = None if frame is self._own else self._own, None
        elif event == "call" and not self._building:
            name = frame.f_code.co_name
            is_a_modules = name in ("__init__", "forward") and arrays.is_a_module(frame.f_locals.get("self"))
            if is_a_modules and name == "__init__":
                self._blame()
                self._building = frame
            elif not self._own and (is_a_modules or path_of(frame.f_code.co_filename)):
                self._blame()
                self._own = frame

    def made(self) -> dict[str, int]:
        """For each library that was drawn from, a digest of its generator's state."""
        states = generators.shared_states().items()
        return {library: zlib.crc32(state) for library, state in states if state != self._first.get(library)}

    def _blame(self) -> None:
        """For what was drawn since the last change of hands."""
        earlier, self._latest = self._latest, generators.shared_states()
        self.by_the_project |= earlier != self._latest and bool(self._own and not self._building)
