"""Poetry's own tables in pyproject.toml. With a lock file, Poetry itself is asked what they come to."""

import re
from typing import Any

from mutweb_engine.environments.declarations import at

_TERM = re.compile(r"(\^|~=|~|[<>=!]=?|)\s{0,9}(\d[\w.*+!-]*)")


def specifiers(constraint: str) -> list[str]:
    """The alternatives in a constraint such as `^1.2 || ~2.0`, each as a standard specifier."""
    return [",".join(_term(*term) for term in _TERM.findall(part)) for part in re.split(r"\|\|?", constraint)]


def groups(pyproject: dict[str, Any]) -> dict[str, dict[str, Any]]:
    found = {
        name: at(group, "dependencies", dict)
        for name, group in at(pyproject, "tool.poetry.group", dict).items()
    }
    if legacy := at(pyproject, "tool.poetry.dev-dependencies", dict):
        found["dev"] = legacy | found.get("dev", {})
    return found


def requirements(table: dict[str, Any], optional: frozenset[str] = frozenset()) -> list[str]:
    """Leaves out paths in the repository, and what is optional unless it is named."""
    found = []
    for name, given in table.items():
        for each in given if isinstance(given, list) else [given]:
            entry = each if isinstance(each, dict) else {"version": each}
            if name != "python" and "path" not in entry and (not entry.get("optional") or name in optional):
                found.append(_requirement(name, entry))
    return found


def local_paths(table: dict[str, Any]) -> list[str]:
    return [path for entry in table.values() if (path := at(entry, "path", str))]


def _term(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    release = [int(number) for number in re.findall(r"\d{1,9}", re.split(r"[^\d.]", version)[0])]
    if operator == "^":
        kept = next((index for index, number in enumerate(release) if number), len(release) - 1)
    else:
        kept = min(1, len(release) - 1)
    return f">={version},<{'.'.join(map(str, [*release[:kept], release[kept] + 1]))}"


def _requirement(name: str, entry: dict[str, Any]) -> str:
    extras = ",".join(map(str, at(entry, "extras", list)))
    source = specifiers(at(entry, "version", str))[-1]
    if git := at(entry, "git", str):
        revision = at(entry, "rev", str) or at(entry, "tag", str) or at(entry, "branch", str)
        source = f" @ git+{git}" + (f"@{revision}" if revision else "")
    elif url := at(entry, "url", str):
        source = f" @ {url}"
    pythons = [
        " and ".join(
            f"python_full_version {sign} '{version}'" for sign, version in _TERM.findall(alternative)
        )
        for alternative in specifiers(at(entry, "python", str))
    ]
    platform = at(entry, "platform", str)
    conditions = [
        at(entry, "markers", str),
        " or ".join(pythons),
        platform and f"sys_platform == '{platform}'",
    ]
    marker = " and ".join(f"({condition})" for condition in conditions if condition)
    return name + (f"[{extras}]" if extras else "") + source + (f" ; {marker}" if marker else "")
