"""Puts a mutant into a process that has already imported the original, by replacing code objects."""

from __future__ import annotations

import gc
import os
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType

from mutweb_contract.messages import Examination, LineEdit
from mutweb_runner.bytecode import Compiled, OriginalFile
from mutweb_runner.startup import COPY, inside

_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}

Swap = list[tuple[FunctionType, CodeType]]


class Swapper:
    def __init__(self, snapshot: str) -> None:
        self._snapshot = snapshot
        self._files: dict[str, OriginalFile] = {}
        self._functions: dict[str, list[FunctionType]] = {}
        #: Generators hold on to the code that they were made with.
        self._suspended: set[tuple[str, int]] = set()
        self._transformed: set[str] = set()
        self._swaps: dict[LineEdit, Swap] = {}

    def find_functions(self) -> None:
        """Looks through the whole heap, since a decorator or a registry may hold the only reference."""
        paths: dict[str, str] = {}

        def path_of(code: CodeType) -> str:
            if code.co_filename not in paths:
                real = os.path.realpath(code.co_filename)
                paths[code.co_filename] = os.path.relpath(real, COPY) if inside(real, COPY) else ""
            return paths[code.co_filename]

        for item in gc.get_objects():
            kind = type(item)
            if kind is FunctionType:
                if path := path_of(item.__code__):
                    self._functions.setdefault(path, []).append(item)
            elif kind is GeneratorType or kind is CoroutineType or kind is AsyncGeneratorType:
                code = getattr(item, _SUSPENDED[kind])
                self._suspended.add((path_of(code), code.co_firstlineno))

    def examine(self, edits: list[LineEdit]) -> list[Examination]:
        self._swaps.clear()
        return [self._examine(edit) for edit in edits]

    def swap_for(self, edit: LineEdit) -> Swap:
        if edit not in self._swaps:
            self._examine(edit)
        return self._swaps[edit]

    def _examine(self, edit: LineEdit) -> Examination:
        try:
            compiled = self._original(edit.path).mutate(edit)
        except (SyntaxError, ValueError, RecursionError) as error:
            return Examination(valid=False, file_error=str(error))
        if compiled is None:
            return Examination(valid=False)
        swap = self._swap(edit.path, compiled)
        if swap is not None:
            self._swaps[edit] = swap
        return Examination(True, compiled.same_as_original, compiled.digest, swap is not None)

    def _original(self, path: str) -> OriginalFile:
        if path not in self._files:
            with open(os.path.join(self._snapshot, path), "rb") as file:
                original = self._files[path] = OriginalFile(file.read(), os.path.join(COPY, path))
            # An import hook or a decorator rewrote some code here, and a swap would undo that.
            if any(live.__code__ not in original.code_objects for live in self._functions.get(path, [])):
                self._transformed.add(path)
        return self._files[path]

    def _swap(self, path: str, compiled: Compiled) -> Swap | None:
        if path in self._transformed:
            return None
        swap = []
        for old, new in compiled.changes:
            live = [
                function
                for function in self._functions.get(path, [])
                if function.__code__.co_firstlineno == old.co_firstlineno
                and function.__code__.co_name == old.co_name
            ]
            ambiguous = len({function.__code__ for function in live}) > 1
            other_closure = any(function.__code__.co_freevars != new.co_freevars for function in live)
            if ambiguous or other_closure or (path, old.co_firstlineno) in self._suspended:
                return None
            swap += [(function, new) for function in live]
        return swap
