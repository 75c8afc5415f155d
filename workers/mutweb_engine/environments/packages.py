"""The repository's own packages, and what they need from elsewhere."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from mutweb_engine.errors import UsageError


@dataclass
class Package:
    name: str
    #: As in a wheel's metadata, where a marker says which extra wants each.
    requires: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)


def outside_requirements(wanted: Iterable[str], own: Iterable[Package], python: str) -> list[str]:
    """Follows requirements through the repository's packages, and gives those that lead out of it."""
    packages = {canonicalize_name(package.name): package for package in own}
    machine = {"python_full_version": python, "python_version": python.rpartition(".")[0]}
    waiting = [(text, "") for text in wanted]
    seen, found = set(), set()
    for text, extra in waiting:
        requirement = _applicable(text, machine | {"extra": extra})
        if requirement is None:
            continue
        if package := packages.get(canonicalize_name(requirement.name)):
            for each in ["", *map(canonicalize_name, requirement.extras)]:
                if (package.name, each) not in seen:
                    seen.add((package.name, each))
                    waiting += [(needed, each) for needed in package.requires]
        elif not (requirement.url or "").startswith("file:"):
            found.add(str(requirement))
    return sorted(found)


def under_extra(text: str, extra: str) -> str:
    requirement = _parsed(text)
    marker, requirement.marker = requirement.marker, None
    return f"{requirement} ; extra == '{canonicalize_name(extra)}'" + (f" and ({marker})" if marker else "")


def _applicable(text: str, machine: Mapping[str, str]) -> Requirement | None:
    requirement = _parsed(text)
    marker, requirement.marker = requirement.marker, None
    try:
        return requirement if marker is None or marker.evaluate(dict(machine)) else None
    except (UndefinedComparison, UndefinedEnvironmentName, KeyError, ValueError) as error:
        raise UsageError(f"The marker in {text!r} cannot be evaluated: {error}.", "Correct it.") from None


def _parsed(text: str) -> Requirement:
    try:
        return Requirement(text)
    except (InvalidRequirement, RecursionError) as error:
        raise UsageError(
            f"The project's dependency {text[:200]!r} is not valid.", "Correct it.", str(error)
        ) from None
