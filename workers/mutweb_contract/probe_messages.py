"""What the engine and the runner say to each other in the search for an input that exposes a mutant."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

#: Why an input cannot be used: it takes too long, acts on the world, or depends on more than itself.
Trouble = Literal["slow", "effects", "random", "order", "clock", "argv", "crash", "gpu", "package"]
#: In a fact's expression, the exception that the statement raised.
RAISED = "<raised>"
#: In place of a fact's expression, what the statement printed when that is too long to assert.
PRINTED = "<printed>"
#: In a fact's expression, what the statement's value gives when awaited, and under `async for`.
AWAITED, STREAMED = "(await {})", "[item async for item in {}]"
#: The ways in which a statement's value is made to do its work.
WORKING = ("{}", "list({})", AWAITED, STREAMED)
#: The file's name under which scripts are compiled.
SCRIPT_FILE = "<script>"
#: The `__name__` under which scripts run.
SCRIPT_MODULE = "mutweb_script"
#: At the start of a script's string, the project's folder, which is another in each process.
PROJECT = "<mutweb_project>"
#: How a script gets pytest's fixture of this name. What it patches is put back after the script.
MONKEYPATCH = "monkeypatch = pytest.MonkeyPatch()"
#: A statement that stops a clock, with the clock's dotted name and its reading.
STOPPED_CLOCK = re.compile(r"monkeypatch\.setattr\('([\w.]+)', lambda: (-?\d[\d.e+]*)\)")
#: Fixtures that a script may use without making them. Both are the same empty folder.
FOLDERS = ("tmp_path", "tmpdir")


@dataclass(frozen=True)
class Script:
    """An input: a few statements. The values of its expressions, and at last its variables, are compared."""

    #: Statements of one line that bind one name each, which is their last word.
    imports: tuple[str, ...]
    body: str


@dataclass
class RecordingPlan:
    pytest_args: list[str]
    tests: list[str]
    test_files: list[str]
    #: By path, the lines whose callers are wanted.
    watched: dict[str, list[int]]


@dataclass
class Seed:
    script: Script
    #: A test's own text, a call that a test made, or one that the project's code made on the way.
    origin: Literal["test", "call", "inner"]
    #: The watched lines that it reached.
    lines: list[tuple[str, int]]


@dataclass
class Recorded:
    """One for each test, and a last one that is `finished`."""

    seeds: list[Seed] = field(default_factory=list)
    finished: bool = False
    #: The folders of the copy that pytest put on the import path, and each source file's module.
    import_path: list[str] = field(default_factory=list)
    modules: dict[str, str] = field(default_factory=dict)
    #: By `module.name`, a better module to import that from.
    exported: dict[str, str] = field(default_factory=dict)
    #: Those of the first test that the project's `-m` names. A new test needs them to be run.
    marks: list[str] = field(default_factory=list)
    #: If the tests set Django up: a file of theirs, whose collection does that.
    django_test_file: str | None = None


@dataclass
class Batch:
    scripts: list[Script]
    seconds_each: float
    seconds: float
    #: The file and the lines to watch. None is quicker.
    path: str | None = None
    lines: list[int] = field(default_factory=list)
    #: Also notice the use of a clock or of chance. Slower.
    careful: bool = False
    #: The variables whose values at the watched lines are wanted.
    names: list[str] = field(default_factory=list)
    #: Only which statements reach the lines and which fail is wanted, so values are barely looked at.
    brief: bool = False
    #: A value that is too long to assert is sent whole, in place of its digest.
    whole: bool = False
    #: Each script gets other stand-ins for Django's clock and chance.
    shaken: bool = False


class Fact(NamedTuple):
    #: The statement's index. Variables are looked at after the last one.
    step: int
    #: An expression in which `{}` is the statement's value.
    about: str
    #: "fails" is an exception that the project's own `raise` did not make. "local" is a digest of text that
    #: holds the project's path or Python's, which no test can assert. "bulk" is a value that is too long to
    #: assert, and "holds" a part that the engine picks from it. "omits" is what only the mutant prints.
    #: "cells" are an array's numbers, and "rounded" those that the engine picks, good to their last digit.
    kind: Literal[
        "equals",
        "near",
        "raises",
        "fails",
        "says",
        "prints",
        "warns",
        "local",
        "bulk",
        "holds",
        "omits",
        "cells",
        "rounded",
    ]
    #: A literal, or an exception's or a warning's `module:name`.
    value: str


@dataclass
class Observation:
    facts: list[Fact] = field(default_factory=list)
    #: A digest of the variables' private state and the watched function's, which no test should assert.
    hidden: int = 0
    #: The statements that ran a watched line, and a digest of all the lines that ran in its function, or 0.
    reached: list[int] = field(default_factory=list)
    route: int = 0
    #: By variable, or by the index of an expression: the project's classes that it is an instance of.
    classes: dict[str, list[str]] = field(default_factory=dict)
    seconds: float = 0.0
    trouble: Trouble | None = None
    #: Literals for the values that the batch's `names` had.
    met: list[str] = field(default_factory=list)
    #: The part of `hidden` that is the watched function's.
    sight: int = 0
    #: A digest of the private state that outlasts that function: its results, and the variables.
    escaped: int = 0
    #: The statements that printed anything, even too much for a fact.
    printing: list[int] = field(default_factory=list)
    #: Digests of the kinds of value that the batch's `names` had, such as an empty string.
    shapes: list[int] = field(default_factory=list)
    #: Digests of the project's functions that ran once a watched line had.
    later_calls: list[int] = field(default_factory=list)
    #: The calls and watched functions' lines that it ran: a cost that, unlike `seconds`, is always the same.
    events: int = 0
    #: Where to patch each clock that it read, if all of them can be.
    clocks: list[str] = field(default_factory=list)
    #: For "torch" and "numpy", if it drew from the library's shared generator: a digest of that afterwards.
    drawn: dict[str, int] = field(default_factory=dict)
    #: The aliases of the Django databases that it used, and the statements that wrote to one.
    databases: list[str] = field(default_factory=list)
    writing: list[int] = field(default_factory=list)
    #: Those that its facts need, beyond the script's own.
    imports: list[str] = field(default_factory=list)
    #: Django read its clock or drew by chance, and was given a stand-in.
    had_stand_ins: bool = False
    #: What it shares with other tests in Django: "translation", "timezone", or "cache:" and an alias.
    left_behind: list[str] = field(default_factory=list)


@dataclass
class Check:
    """One pytest session in a new interpreter."""

    pytest_args: list[str]
    #: New files, by path from the copy's root. Their tests run first.
    files: dict[str, str]
    #: The project's own tests to run after them.
    others: list[str]
    variables: dict[str, str]
    seconds: float
    #: Turns that order round.
    others_first: bool = False
    #: Puts all of them in the order of their files' names instead.
    by_name: bool = False
    #: What the project finds in `sys.argv` after pytest's arguments. pytest itself does not get it.
    command_line: list[str] = field(default_factory=list)


@dataclass
class Checked:
    passed: list[str]
    failed: list[str]
