"""A project's own test command."""

import pytest

from mutweb_engine.commands import pytest_arguments
from mutweb_engine.settings import Settings


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("pytest", []),
        ("uv run python3 -m pytest -m 'not (slow or gpu)' tests", ["-m", "not (slow or gpu)", "tests"]),
        ('coverage run -m pytest -k "a b"', ["-k", "a b"]),
        ("pytest && mypy", None),
        ("pytest $FLAGS", None),
        ("pytest 'open", None),
        ("pytest\nmypy", None),
        ("pytest-watch", None),
    ],
)
def test_plain_pytest_takes_the_fast_path(command, arguments):
    found = pytest_arguments(Settings(test_command=command))
    assert found[-1] == "mutweb_test_command.py" if arguments is None else found == arguments


def test_any_other_command_is_one_test(sample):
    project = sample().write(
        "lib/fees.py", "def fee(n):\n    return 0 if n > 9 else 5\ndef unused():\n    return 1\n"
    )
    project.write(
        "tests/check.py",
        "import fees, os\nassert (fees.fee(1), fees.fee(20)) == (int(os.environ['FEE']), 0)\n",
    )
    settings = '[tool.mutweb]\ntest_command = "python -m tests.check"\nenv = {FEE = 5, PYTHONPATH = "lib"}\n'
    project.write(
        "pyproject.toml", settings + '[tool.pytest.ini_options]\naddopts = "--no-such-option"\n'
    ).run()
    assert project.status("return 0 if n >= 9 else 5") == "survived"
    assert "the test command ended with status 1" in project.find("return 0 if n > 9 else 6").reason
    assert {one.status for one in project.report.findings if one.line == 4} == {"no_coverage"}
