"""How each tool is started on two jobs, and how its verdicts are read. Each drops what no test covers."""

import json
import re
import shutil
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.speed.timing import variables
from benchmarks.subjects import MUTWEB, Subject, turn_rules_off

JOBS = "2"


@dataclass(frozen=True)
class Verdict:
    is_detected: bool
    #: Writes the mutant into a clean copy of the project.
    apply: Callable[[Path], object]


@dataclass
class Tool:
    subject: Subject
    folder: Path
    python: Path

    @property
    def timeout(self) -> str:
        return str(self.subject.hangs_after_seconds)

    def command(self) -> list[str]:
        raise NotImplementedError

    def verdicts(self) -> Iterator[Verdict]:
        raise NotImplementedError


def _replace_lines(path: str, first: int, last: int, text: str, copy: Path) -> None:
    lines = (copy / path).read_text().split("\n")
    (copy / path).write_text("\n".join([*lines[: first - 1], text, *lines[last:]]))


def _replace_bytes(path: Path, start: int, end: int, text: str, copy: Path) -> None:
    content = (copy / path).read_bytes()
    (copy / path).write_bytes(content[:start] + text.encode() + content[end:])


class Mutweb(Tool):
    def command(self) -> list[str]:
        turn_rules_off(self.folder)
        options = ["--all", "--only", self.subject.source, "--jobs", JOBS, "--python", str(self.python)]
        return [MUTWEB, "run", ".", *options, "--json", "../report.json"]

    def verdicts(self) -> Iterator[Verdict]:
        for each in json.loads((self.folder.parent / "report.json").read_text())["findings"]:
            if each["status"] in ("killed", "timeout", "survived"):
                edit = each["path"], each["line"], each["end_line"], each["mutated"]
                yield Verdict(each["status"] != "survived", partial(_replace_lines, *edit))


class Mutmut(Tool):
    #: Exit codes of a mutant that had no tests or was not run.
    _NOT_JUDGED = (None, 2, 5, 33, 34)

    def command(self) -> list[str]:
        subject = self.subject
        with (self.folder / "pyproject.toml").open("a") as settings:
            settings.write(
                f"\n[tool.mutmut]\nsource_paths = {[subject.source]}\nalso_copy = {list(subject.extras)}\n"
                f"pytest_add_cli_args = {['--no-cov']}\nprocess_isolation = {subject.isolation!r}\n"
            )
            if subject.preloaded:
                settings.write(f"forkserver_warmup = 'import'\npreload_modules = {list(subject.preloaded)}\n")
        return ["mutmut", "run", "--max-children", JOBS]

    def verdicts(self) -> Iterator[Verdict]:
        for file in sorted(self.folder.glob("mutants/**/*.py.meta")):
            path = file.relative_to(self.folder / "mutants").with_suffix("")
            for name, code in json.loads(file.read_text())["exit_code_by_key"].items():
                if code not in self._NOT_JUDGED:
                    yield Verdict(code != 0, partial(self._apply, name, path))

    def _apply(self, name: str, path: Path, copy: Path) -> None:
        original, environment = (self.folder / path).read_bytes(), variables(self.python, self.folder)
        subprocess.run(["mutmut", "apply", name], cwd=self.folder, env=environment, check=True)
        shutil.copy(self.folder / path, copy / path)
        (self.folder / path).write_bytes(original)


class Irradiate(Tool):
    def command(self) -> list[str]:
        options = ["--workers", JOBS, "--covered-only", "--tests-dir", self.subject.tests]
        for_pytest = ["--no-cov", *self.subject.pytest_options.get("irradiate", [])]
        options += [f"--pytest-args={each}" for each in for_pytest]
        return ["irradiate", "run", self.subject.source, *options, "--report=json", "--output=../report.json"]

    def verdicts(self) -> Iterator[Verdict]:
        for name, file in json.loads((self.folder.parent / "report.json").read_text())["files"].items():
            path = next(each for each in (Path(name), "src" / Path(name)) if (self.folder / each).exists())
            starts = [0, *(each.end() for each in re.finditer(b"\n", (self.folder / path).read_bytes()))]
            for each in file["mutants"]:
                if each["status"] in ("Killed", "Timeout", "Survived"):
                    ends = (each["location"][end] for end in ("start", "end"))
                    start, end = (starts[at["line"] - 1] + at["column"] - 1 for at in ends)
                    edit = partial(_replace_bytes, path, start, end, each["replacement"])
                    yield Verdict(each["status"] != "Survived", edit)


class Moonbuggy(Tool):
    def command(self) -> list[str]:
        # Its default of 30 s for a mutant that hangs would take most of its time.
        options = ["--jobs", JOBS, "--timeout", self.timeout, "--quiet"]
        options += [f"--pytest-arg={each}" for each in self.subject.pytest_options.get("moonbuggy", [])]
        return ["moonbuggy", "--source", self.subject.source, *options]

    def verdicts(self) -> Iterator[Verdict]:
        for each in map(json.loads, (self.folder / ".moonbuggy/results.jsonl").read_text().splitlines()):
            if each["status"] in ("KILLED", "KILLED_BY_ERROR", "TIMEOUT", "SURVIVED"):
                line = (self.folder / each["file"]).read_text().split("\n")[each["line"] - 1]
                edit = (
                    each["file"],
                    each["line"],
                    each["line"],
                    line.replace(each["original"], each["mutated"]),
                )
                yield Verdict(each["status"] != "SURVIVED", partial(_replace_lines, *edit))


class Fest(Tool):
    backend = "plugin"

    def command(self) -> list[str]:
        options = [
            "--workers",
            JOBS,
            "--backend",
            self.backend,
            "--timeout",
            self.timeout,
            "--output",
            "json",
        ]
        return ["fest", "run", "--source", f"{self.subject.source}/**/*.py", *options]

    def verdicts(self) -> Iterator[Verdict]:
        for each in json.loads((self.folder.parent / "out").read_text())["results"]:
            if each["status"] in ("Killed", "Timeout", "Survived"):
                mutant = each["mutant"]
                path, start = Path(mutant["file_path"]).relative_to(self.folder), mutant["byte_offset"]
                edit = path, start, start + mutant["byte_length"], mutant["mutated_text"]
                yield Verdict(each["status"] != "Survived", partial(_replace_bytes, *edit))


class FestInSubprocesses(Fest):
    backend = "subprocess"


class CosmicRay(Tool):
    """It has no coverage. Its parallel workers take commands from any host, so two lone ones stand in."""

    _RESULTS = (
        "SELECT test_outcome, module_path, operator_name, occurrence "
        "FROM work_results JOIN mutation_specs USING (job_id)"
    )

    def command(self) -> list[str]:
        (self.folder.parent / "ray.toml").write_text(
            f'[cosmic-ray]\nmodule-path = "{self.subject.source}"\ntimeout = {self.timeout}.0\n'
            "excluded-modules = []\n"
            'test-command = "env PYTHONPATH=src:. python -B -m pytest -xq --no-cov"\n'
            'distributor.name = "local"\n'
        )
        other = shutil.copytree(self.folder, self.folder.with_name("other"))
        start = f"cosmic-ray init ../ray.toml ray.sqlite && cp ray.sqlite {other}"
        work = "cosmic-ray exec ../ray.toml ray.sqlite"
        return ["sh", "-c", f"{start} && {{ {work} & (cd {other} && {work}); wait; }}"]

    def verdicts(self) -> Iterator[Verdict]:
        for file in sorted(self.folder.parent.glob("*/ray.sqlite")):
            with closing(sqlite3.connect(file)) as database:
                for outcome, *mutant in database.execute(self._RESULTS):
                    if outcome in ("KILLED", "SURVIVED"):
                        yield Verdict(outcome == "KILLED", partial(self._apply, mutant))

    def _apply(self, mutant: list[object], copy: Path) -> None:
        command = ["cosmic-ray", "apply", *map(str, mutant)]
        subprocess.run(command, cwd=copy, env=variables(self.python, copy), check=True)


TOOLS: dict[str, type[Tool]] = {
    "mutweb": Mutweb,
    "mutmut": Mutmut,
    "irradiate": Irradiate,
    "moonbuggy": Moonbuggy,
    "fest": Fest,
    "fest-subprocess": FestInSubprocesses,
    "cosmic-ray": CosmicRay,
}
