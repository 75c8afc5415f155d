"""`mutweb doctor`, as a process."""

import os
import socket
import subprocess
import sys

import pytest

from tests.engine.harness import MUTWEB


def doctor(project, *arguments):
    variables = project.environment | {"MUTWEB_CACHE_DIR": str(project.folder.with_name("cache"))}
    command = [MUTWEB, "doctor", project.folder, *arguments]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
    done.steps = {line.split()[1]: line.split()[0] for line in done.stdout.splitlines() if line[:1].strip()}
    assert "Traceback" not in done.stderr
    return done


def test_it_goes_through_every_step_and_warns_of_what_only_the_sandbox_breaks(sample):
    with socket.create_server(("127.0.0.1", 0)) as server:
        needs_it = (
            f"import socket\ndef test_server(): socket.create_connection({server.getsockname()}).close()\n"
        )
        project = sample("same_second").write("test_server.py", needs_it).commit()
        done = doctor(project, "--python", sys.executable)
    passed = ("Repository", "Settings", "Python", "Environment", "Collection", "Baseline", "Canary", "Models")
    assert (done.returncode, done.steps) == (0, dict.fromkeys(passed, "ok") | {"Sandbox": "warning"})
    assert "Only there: test_server.py::test_server fails" in done.stdout
    assert project.git("status", "--porcelain", "--ignored") == b""


@pytest.mark.parametrize(
    ("name", "text", "step", "status", "said"),
    [
        ("pyproject.toml", "[tool.mutweb]\npath = 'src'", "Settings", 2, "did you mean paths?"),
        ("pyproject.toml", "project.requires-python = '>=4'", "Python", 3, "uv python install"),
        ("requirements.txt", "this is no requirement", "Environment", 3, "install_command"),
        ("test_flags.py", "import not_installed", "Collection", 3, "--build"),
        ("test_flags.py", "def test_red(): assert False", "Baseline", 3, "Make the suite pass"),
        ("test_flags.py", "def test_other(): assert True", "Canary", 3, "run none of the files"),
    ],
)
def test_it_stops_at_the_first_failure_and_says_what_to_change(
    sample, monkeypatch, name, text, step, status, said
):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    done = doctor(sample("same_second").write(name, text))
    assert (done.returncode, list(done.steps.items())[-1]) == (status, (step, "failed"))
    assert said in done.stderr


def test_a_model_that_needs_a_file_which_the_sandbox_lacks(sample, tmp_path):
    project, outside = sample("classifier"), tmp_path / "labels"
    outside.touch()
    project.write("nearest.py", f"open({str(outside)!r})\n" + (project.folder / "nearest.py").read_text())
    declared = 'train = "nearest:Nearest", train_data = "nearest:animals", data = "nearest:animals"'
    project.write("pyproject.toml", f'[tool.mutweb]\nexclude = "*.py"\nmodels.pets = {{{declared}}}\n')
    done = doctor(project, "--python", sys.executable)
    assert (done.returncode, done.steps["Models"]) == (0, "warning")
    assert "Only in the sandbox: pets" in done.stdout


def test_a_model_that_does_not_load(sample):
    declared = '[tool.mutweb.models.net]\nload = "missing:load"\ndata = "missing:data"\n'
    done = doctor(sample().write("pyproject.toml", declared))
    assert (done.returncode, done.steps["Models"]) == (3, "failed")
    assert "No module named 'missing'" in done.stderr
