"""Tests that are skipped for want of a GPU kill nothing, so a report says that there are some."""

import pytest

from mutweb_engine.settings import Settings

MARKED = "@pytest.mark.skipif(True, reason={!r})\ndef test(): pass"


def notes(sample, tests, **options):
    project = sample().write("lib.py", "def one():\n    return 1\n")
    project.write("test_lib.py", "import lib\ndef test(): assert lib.one() == 1\n")
    return project.write("test_x.py", f"import pytest, unittest\n{tests}\n").run(**options).notes()


@pytest.mark.parametrize(
    ("tests", "subject"),
    [
        (MARKED.format("needs CUDA"), "test_x.py::test"),
        ("@pytest.mark.skipif('not hasattr(os, \"has_gpu\")')\ndef test(): pass", "test_x.py::test"),
        ("def test(): pytest.skip('No GPUs.')", "test_x.py::test"),
        ("@pytest.fixture\ndef device(): pytest.skip('no cuda')\ndef test(device): pass", "test_x.py::test"),
        (
            "class T(unittest.TestCase):\n  @unittest.skip('no GPU')\n  def test(self): pass",
            "test_x.py::T::test",
        ),
        ("pytest.skip('requires a GPU', allow_module_level=True)", "test_x.py"),
        ("pytest.importorskip('cupy.missing')", "test_x.py"),
    ],
)
def test_however_it_is_skipped(sample, tests, subject):
    [(named, message)] = notes(sample, tests).items()
    assert named == subject
    assert message.startswith("It is skipped for a reason that names a GPU.") and "`gpu = true`" in message


@pytest.mark.parametrize(
    "tests",
    [MARKED.format("barracuda is down"), "@pytest.mark.xfail\ndef test(): raise ValueError('CUDA')"],
)
def test_other_skips_make_no_note(sample, tests):
    assert notes(sample, tests) == {}


def test_one_note_counts_them_and_advises_no_setting_that_is_on(sample):
    tests = "@pytest.mark.parametrize('n', range(3))\ndef test(n): pytest.skip('needs two GPUs')"
    [message] = notes(sample, tests, settings=Settings(gpu=True)).values()
    assert "like 2 more" in message and "gpu = true" not in message
