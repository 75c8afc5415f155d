"""The text of a CODEOWNERS file, in GitHub's syntax or GitLab's, and whom it gives each path to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from glob import escape

MOST_RULES = 10_000
LINE_CHARACTERS = 2000
#: Of a rule with a name in a path, over a whole project. It bounds the time that a file can cost.
MOST_COMPARISONS = 2_000_000
_MOST_PROBLEMS = 10

_SECTION = re.compile(r"\^?\[([^\]]+)\](?:\[\d*\])?(?=\s|$)")
_PATTERN = re.compile(r"(?:\\.|\S)+")
_OWNER = re.compile(r"@@?[\w.\-/]+|[^@\s]+@[\w.\-]+")
_ANY_FOLDERS = "**"


class TooComplex(Exception):
    pass


@dataclass(frozen=True)
class Rule:
    section: str
    #: A glob for each name in a path.
    globs: tuple[str, ...]
    owners: tuple[str, ...]
    excludes: bool = False


@dataclass
class Rules:
    rules: list[Rule] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def complain(self, number: int, what: str) -> None:
        if len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(f"Line {number} {what}")


def has_sections(text: str) -> bool:
    return any(_SECTION.match(line) for _, line in _lines(text))


def read(text: str, *, gitlab: bool) -> Rules:
    found, spellings = Rules(), dict[str, str]()
    section, defaults = "", tuple[str, ...]()

    def owners_in(number: int, rest: str) -> tuple[str, ...]:
        words = re.split(r"(?:^|\s)#", rest)[0].replace(",", " ").split()
        if wrong := [word for word in words if not _OWNER.fullmatch(word)]:
            found.complain(
                number, f"names {wrong[0][:60]!r}, which is no owner. Write @name or an e-mail address."
            )
        return tuple(spellings.setdefault(word.casefold(), word) for word in words if word not in wrong)

    for number, line in _lines(text):
        if len(found.rules) == MOST_RULES:
            raise TooComplex
        if len(line) > LINE_CHARACTERS:
            found.complain(
                number, f"is longer than {LINE_CHARACTERS:,} characters, and was left out. Split it."
            )
        elif gitlab and (heading := _SECTION.match(line)):
            section, defaults = heading[1].strip().casefold(), owners_in(number, line[heading.end() :])
        elif line.startswith("!") and not gitlab:
            found.complain(
                number, "starts with !, which only GitLab reads. List the path with no owner instead."
            )
        elif line.startswith(".*") and "\\." in line:
            found.complain(
                number, "looks like a regular expression, and was left out. Write a glob, such as *.py."
            )
        else:
            pattern = _PATTERN.findall(line)[0]
            owners = owners_in(number, line[len(pattern) :]) or defaults
            globs = _globs(pattern.removeprefix("!"), gitlab)
            found.rules.append(Rule(section, globs, owners, excludes=pattern.startswith("!")))
    return found


def assign(rules: Sequence[Rule], paths: Iterable[str]) -> dict[str, list[str]]:
    """In each section the last rule that matches decides. A path with no owner is left out."""
    # Most rules hold a plain name, and need no trying on a path without it.
    by_name: defaultdict[str, list[int]] = defaultdict(list)
    for index, rule in enumerate(rules):
        by_name[next((glob for glob in rule.globs[::-1] if glob == escape(glob)), "")].append(index)
    assigned, room = {}, MOST_COMPARISONS
    for path in paths:
        names = path.split("/")
        by_section: dict[str, Rule] = {}
        for index in sorted(index for name in {"", *names} for index in by_name.get(name, ())):
            rule = rules[index]
            if (room := room - len(rule.globs) * len(names)) < 0:
                raise TooComplex
            decided = by_section.get(rule.section)
            if not (decided and decided.excludes) and _matches(rule.globs, names):
                by_section[rule.section] = rule
        if owners := {owner for rule in by_section.values() if not rule.excludes for owner in rule.owners}:
            assigned[path] = sorted(owners, key=str.casefold)
    return assigned


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.splitlines(), 1):
        if (line := line.strip()) and not line.startswith("#"):
            yield number, line


def _globs(pattern: str, gitlab: bool) -> tuple[str, ...]:
    # GitHub has no ranges of characters.
    literal = r"\\(.)" if gitlab else r"\\(.)|\["
    names = [re.sub(literal, lambda at: escape(at[0][-1]), name) for name in pattern.split("/") if name]
    anchored = pattern.startswith("/") or (len(names) > 1 and not gitlab)
    if names[-1:] == [_ANY_FOLDERS]:
        below = ["*"]
    elif pattern.endswith("/"):
        below = [_ANY_FOLDERS, "*"]
    else:
        # On GitHub a name may be a folder's, though `docs/*` stops at the files in `docs`.
        below = [] if gitlab or names[-1:] == ["*"] else [_ANY_FOLDERS]
    return (*([] if anchored else [_ANY_FOLDERS]), *names, *below)


def _matches(globs: Sequence[str], names: Sequence[str]) -> bool:
    """Follows every way to match at once, so that no pattern backtracks."""
    reached = [0]
    for glob in globs:
        if glob == _ANY_FOLDERS:
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], glob)]
        if not reached:
            return False
    return reached[-1] == len(names)
