"""What each test could run, with any mutant in place: what it did run, and all that this code names.

The lines that a test ran are not enough, since a mutant can take a branch into code that none of them calls.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

from mutweb_contract.messages import COLLECTION, EXIT, Step, function_of
from mutweb_engine.code.profile import Profile
from mutweb_engine.code.reuse.inventory import Inventory
from mutweb_engine.code.reuse.names import ANY_CODE, words_in
from mutweb_engine.code.reuse.units import Unit, digest_of
from mutweb_engine.mutants import Mutant
from mutweb_engine.sandbox import files

#: A data file can name code, as a pickle or a template does.
_DATA_BYTES_SEARCHED = 200_000
_SETTINGS_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "PKG-INFO", "SOURCES.txt")
_BITS = bytes.maketrans(b"01", b"\0\1")


class Reach:
    """Sets of units are the bits of an integer."""

    def __init__(self, inventory: Inventory, profile: Profile, snapshot: Path) -> None:
        self._inventory, self._profile, self._snapshot = inventory, profile, snapshot
        modules = inventory.modules.values()
        units = [
            *(unit for module in modules for unit in [*module.units, module.text]),
            *inventory.dormant.values(),
            *inventory.listings.values(),
        ]
        # In an order that moving a function does not change.
        units.sort(key=lambda unit: unit.digest)
        self._digests = [unit.digest for unit in units]
        self._bit = {unit: 1 << index for index, unit in enumerate(units)}
        self._named: dict[str, list[Unit]] = defaultdict(list)
        for unit in units:
            for name in unit.names:
                self._named[name].append(unit)
        self._by_line = {
            path: {line: unit for unit in module.units for line in unit.lines}
            for path, module in inventory.modules.items()
        }
        _tie_unnamed_methods_to_their_classes(units, self._named)
        self._closures: dict[Unit, int] = {}
        self._of_file: dict[str, int] = {}
        self._of_test: dict[str, bytes | None] = {}
        self._hashed: dict[int, bytes] = {}
        self._everything = (1 << len(units)) - 1
        self._code = sum(self._bit[unit] for unit in self._named[ANY_CODE])
        escaped = {name for module in modules for name in module.escaped}
        if any(module.registers_subclasses for module in modules):
            escaped.update(*(module.subclasses for module in modules))
        self._always = self._from_names(escaped)
        for step in (profile.traced[name] for name in (COLLECTION, EXIT) if name in profile.traced):
            self._always |= self._from_step(step)

    def of_test(self, test: str) -> bytes | None:
        """None when it depends on something that cannot be looked at, such as a server."""
        if test not in self._of_test:
            step, (file, _, name) = self._profile.traced.get(test), function_of(test).partition("::")
            if step is None or step.trace is None or step.trace.unknown:
                self._of_test[test] = None
            else:
                # By name too, for one that was skipped. Only a Python function shows where its code is.
                own = [unit for unit in self._named.get(name.rpartition("::")[2], ()) if unit.lines]
                bits = self._from_step(step) | (0 if own and file.endswith(".py") else self._code)
                if not step.trace.called:
                    bits |= self._from_units(own)
                # A class that inherits its tests runs no code of its own.
                bits |= self._from_names(name.split("::")[:-1])
                if test in self._profile.coverage.blind:
                    bits = self._everything
                self._of_test[test] = digest_of(test, test in self._profile.tolerated, self._hash(bits))
        return self._of_test[test]

    def of_mutant(self, mutant: Mutant, with_all_code: bool) -> bytes | None:
        """Which edit it is, by its place in its unit, and what the edited code could run."""
        unit = self._by_line.get(mutant.path, {}).get(mutant.lines[0]) or self._inventory.dormant.get(
            mutant.path
        )
        if unit is None:
            return None
        bits = self._from_units([unit]) | self._from_names(words_in(mutant.edit.replacement))
        # A class's own lines lie between its methods, which may grow.
        offset = mutant.lines[0] - unit.lines[0]
        edit = mutant.id, unit.digest, offset, mutant.source.whole_lines(mutant.edit)
        return digest_of(edit, self._hash(bits | (self._code if with_all_code else 0)))

    def _hash(self, bits: int) -> bytes:
        bits |= self._always
        if bits not in self._hashed:
            chosen = compress(self._digests, f"{bits:b}"[::-1].encode().translate(_BITS))
            self._hashed[bits] = digest_of(b"".join(chosen).hex())
        return self._hashed[bits]

    def _from_step(self, step: Step) -> int:
        trace = step.trace
        if trace is None or trace.blind or trace.unbounded:
            return self._everything
        ran = [*trace.called.items(), *trace.introspected.items()]
        found = [self._by_line.get(path, {}).get(line) for path, lines in ran for line in lines]
        bits = self._from_units(filter(None, [*found, *(unit.owner for unit in found if unit)]))
        for path in [*trace.read, *(path for path, lines in trace.introspected.items() if 0 in lines)]:
            if path not in self._of_file:
                self._of_file[path] = self._from_file(path)
            bits |= self._of_file[path]
        return bits

    def _from_file(self, path: str) -> int:
        if listing := self._inventory.listings.get(path):
            return self._bit[listing]
        if module := self._inventory.modules.get(path):
            return self._from_units([*module.units, module.text])
        bits = self._from_units(filter(None, [self._inventory.dormant.get(path)]))
        if path.startswith("/") or path.endswith(_SETTINGS_FILES):
            return bits
        text = files.read(self._snapshot, path, _DATA_BYTES_SEARCHED).decode(errors="replace")
        return bits | self._from_names(words_in(text))

    def _from_names(self, names: Iterable[str]) -> int:
        return self._from_units(unit for name in names for unit in self._named.get(name, ()))

    def _from_units(self, units: Iterable[Unit]) -> int:
        bits = 0
        for unit in units:
            if not bits & self._bit[unit]:
                bits |= self._closure(unit)
        return bits

    def _closure(self, start: Unit) -> int:
        if start not in self._closures:
            bits, waiting, followed = 0, [start], set[str]()
            while waiting:
                unit = waiting.pop()
                if unit in self._closures:
                    bits |= self._closures[unit]
                elif not bits & self._bit[unit]:
                    bits |= self._bit[unit]
                    waiting += (one for name in unit.mentions - followed for one in self._named.get(name, ()))
                    followed |= unit.mentions
            self._closures[start] = bits
        return self._closures[start]


def _tie_unnamed_methods_to_their_classes(units: list[Unit], named: dict[str, list[Unit]]) -> None:
    """A method that no code of the project names is there for a library or a template to call."""
    mentioned = set[str]().union(*(unit.mentions for unit in units if unit.lines))
    for unit in units:
        if unit.owner and unit.method and unit.method not in mentioned:
            unit.owner.mentions.add(own := unit.digest.hex())
            named[own].append(unit)
