"""requirements*.txt: which of them the tests need, and what in them is the repository's own."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from mutweb_engine.environments.declarations import for_tests, text_of
from mutweb_engine.errors import UsageError

_PATTERNS = ("requirements*.txt", "*[-_.]requirements.txt", "requirements/*.txt", "test*/requirements*.txt")
_MAIN = (
    "requirements.txt",
    *(f"requirements{joint}{name}.txt" for name in ("base", "common", "main") for joint in "/-_"),
)
_NOT_FOR_TESTS = re.compile(r"doc|lint|typ|mypy|build|release|publish|constraint|bench|example")
_MAX_FILES = 100
_COMMENT = re.compile(r"(^|\s)#.*")
_INCLUDE = re.compile(r"(?P<option>-r|-c|--requirement|--constraint)[\s=]*+(?P<path>(?!\w+://)\S.*)")
# pip can make a repository's URL editable, and uv cannot.
_EDITABLE_URL = re.compile(r"^(-e|--editable)[\s=]*+(?=([\w.-]++\s*+@\s*+)?git\+)")
_LOCAL = re.compile(
    r"((-e|--editable)[\s=]*+(?![\w+]+://|[\w.-]+\s*@)|(?=\.|file:(?!//)|[\w-]+/))(file:)?"
    r"(?P<path>[^\[;#]++)(#egg=[\w.-]++)?(\[(?P<extras>[^\]]*+)\])?\s*+(;.*)?"
)


@dataclass
class RequirementFiles:
    #: Those to give to uv.
    names: list[str]
    #: Those and all that they include, less their local entries.
    texts: dict[str, str] = field(default_factory=dict)
    #: Paths in the repository, each with its extras.
    local: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, directory: Path) -> "RequirementFiles":
        found = sorted(
            {
                str(file.relative_to(directory))
                for name in _PATTERNS
                for file in directory.glob(name)
                if file.is_file()
            }
        )
        testing = for_tests(found)
        main = [name for name in _MAIN if name in found][:1]
        others = [name for name in found if not (for_tests([name]) or _NOT_FOR_TESTS.search(name))]
        read = cls([*(main or others[:1]), *testing])
        for name in read.names:
            read._read(directory, name)
        return read

    def _read(self, directory: Path, name: str) -> None:
        if name in self.texts:
            return
        if len(self.texts) >= _MAX_FILES:
            raise UsageError(f"The requirements span more than {_MAX_FILES} files.", "Merge some of them.")
        if name.startswith(("/", "../")) or not os.path.isfile(directory / name):
            raise UsageError(
                f"A requirements file includes {name}, which is not a file of the project.",
                "Correct the line, or give `install_command` in [tool.mutweb].",
            )
        self.texts[name] = ""
        for written in re.sub(r"\\(\r\n|\r|\n)", " ", text_of(directory / name)).splitlines():
            line = _EDITABLE_URL.sub("", _COMMENT.sub("", written).strip())
            if local := _LOCAL.fullmatch(line):
                extras = self.local.setdefault(os.path.normpath(local["path"].strip()), [])
                extras += re.findall(r"[\w.-]+", local["extras"] or "")
            elif include := _INCLUDE.fullmatch(line):
                path = include["path"].replace("\\", "/")
                self._read(directory, os.path.normpath(os.path.join(os.path.dirname(name), path)))
                self.texts[name] += f"{include['option']} {path}\n"
            elif line:
                self.texts[name] += f"{line}\n"
