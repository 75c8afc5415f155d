"""All of a run's suggested tests as one patch, which adds a file of tests for each source file."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable

from mutweb_contract.findings import Finding

#: An uploaded report can name any path, and `git apply` must only ever add a test.
_SAFE_PATH = re.compile(r"(\w[\w .@+-]*/)*\w+\.py")
_FIRST_TEST = re.compile(r"^(?=@pytest|def test)", re.MULTILINE)
_LIBRARIES = ("pytest", "numpy", "torch", "django", "rest_framework")
_TEST_NAME = re.compile(r"(?<=^def )\w+", re.MULTILINE)


def files_of(findings: Iterable[Finding]) -> dict[str, str]:
    tests: dict[str, dict[str, None]] = defaultdict(dict)
    for finding in findings:
        if finding.suggested_test and _SAFE_PATH.fullmatch(finding.suggested_path or ""):
            tests[finding.suggested_path or ""][finding.suggested_test] = None
    return {path: _merged(tests[path]) for path in sorted(tests)}


def patch_of(findings: Iterable[Finding]) -> str:
    parts = []
    for path, text in files_of(findings).items():
        lines = text.removesuffix("\n").split("\n")
        parts += [f"diff --git a/{path} b/{path}", "new file mode 100644", "--- /dev/null", f"+++ b/{path}"]
        parts += [f"@@ -0,0 +1,{len(lines)} @@", *(f"+{line}" for line in lines)]
    return "".join(f"{part}\n" for part in parts)


def _merged(tests: Iterable[str]) -> str:
    imports: set[str] = set()
    functions: list[str] = []
    names: set[str] = set()
    meanings: dict[str, str] = {}

    def unique(match: re.Match[str]) -> str:
        name, number = match[0], 1
        while name in names:
            number += 1
            name = f"{match[0]}_{number}"
        names.add(name)
        return name

    for test in tests:
        head, *rest = _FIRST_TEST.split(test, maxsplit=1)
        own = [line for line in head.split("\n") if line]
        if all(meanings.setdefault(name, module) == module for line in own for name, module in _bound(line)):
            imports.update(own)
        else:
            # Two modules have a function of one name, so this test imports its own.
            local = "".join(f"    {line}\n" for line in own)
            rest = [each.replace("):\n", f"):\n{local}\n", 1) for each in rest]
        functions += [_TEST_NAME.sub(unique, function, count=1).rstrip() for function in rest]
    return "\n\n\n".join(filter(None, [import_block(imports), *functions])) + "\n"


def _bound(statement: str) -> list[tuple[str, str]]:
    """Each name that an import binds, and where that comes from."""
    if match := re.fullmatch(r"from (\S+) import (.+)", statement):
        return [
            (each.split(" as ")[-1], f"{match[1]}.{each.split(' as ')[0]}") for each in match[2].split(", ")
        ]
    module, _, alias = statement.removeprefix("import ").partition(" as ")
    return [(alias, module) if alias else (module.partition(".")[0],) * 2]


def import_block(imports: Iterable[str]) -> str:
    """Takes statements of one line each."""
    plain, by_module = set(), defaultdict[str, set[str]](set)
    for statement in imports:
        if match := re.fullmatch(r"from (\S+) import (.+)", statement):
            by_module[match[1]].update(match[2].split(", "))
        else:
            plain.add(statement)
    lines = [f"from {module} import {', '.join(sorted(names))}" for module, names in by_module.items()]
    lines = [*sorted(plain), *sorted(lines)]
    groups = [[line for line in lines if _group(line) == group] for group in range(3)]
    return "\n\n".join("\n".join(group) for group in groups if group)


def _group(statement: str) -> int:
    """As isort has it: the standard library, other packages, then the project."""
    package = re.split(r"[ .]", f"{statement} ")[1]
    return 0 if package in sys.stdlib_module_names else 1 if package in _LIBRARIES else 2
