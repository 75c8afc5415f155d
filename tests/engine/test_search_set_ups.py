"""Set-up that a test does not name, and state that it shares with the others."""

import pytest

from tests.engine.test_suggestions import searched

# Without its set-up the code would start a program.
GUARDED = """import os, subprocess
class Config:
    offline = False  # pragma: no mutate
HOOKS = {}  # pragma: no mutate
def _is_offline():  # pragma: no mutate
    return Config.offline or os.environ.get("SHOP_" + "OFFLINE") or HOOKS.get("run")  # pragma: no mutate
def act(n):
    _is_offline() or subprocess.run(["true"])  # pragma: no mutate
    return -n
"""
HEAD = "import os, unittest, pytest, acts\nfrom unittest import mock\nfrom acts import Config, act\n"
PLAIN = "def test_act(): assert act(0) == 0\n"
METHOD = "    def test_act(self): assert act(0) == 0\n"
CASE = "class Test(unittest.TestCase):\n"
BY_ATTRIBUTE = "monkeypatch.setattr(Config, "
PATCHING = "def offline():\n    with mock.patch('subprocess.run'):\n        yield 'offline'\n"
SET_UPS = {
    "attribute": ("def test_act():\n    Config.offline = True\n    assert act(0) == 0\n", BY_ATTRIBUTE),
    "two targets": (
        "def test_act():\n    on = Config.offline = True\n    assert act(0) == 0\n",
        BY_ATTRIBUTE,
    ),
    "variable": (
        "def test_act():\n    os.environ['SHOP_OFFLINE'] = '1'\n    assert act(0) == 0\n"
        "    del os.environ['SHOP_OFFLINE']\n",
        "monkeypatch.setenv('SHOP_OFFLINE', ",
    ),
    "entry": (
        "def test_act():\n    acts.HOOKS['run'] = 1\n    assert act(0) == 0\n",
        "monkeypatch.setitem(acts.HOOKS, 'run', ",
    ),
    "module": (f"def setUpModule(): Config.offline = True\n{PLAIN}", BY_ATTRIBUTE),
    "class": (
        f"{CASE}    @classmethod\n    def setUpClass(cls): Config.offline = True\n{METHOD}",
        BY_ATTRIBUTE,
    ),
    "base": (
        "class Base(unittest.TestCase):\n    def setUp(self): Config.offline = True\n"
        f"class Test(Base):\n    def setUp(self): super().setUp()\n{METHOD}",
        BY_ATTRIBUTE,
    ),
    "autouse": (f"@pytest.fixture(autouse=True)\n{PATCHING}{PLAIN}", "with mock.patch('subprocess.run')"),
    "usefixtures": (
        f"@pytest.fixture\n{PATCHING}@pytest.mark.usefixtures('offline')\n{PLAIN}",
        "with mock.patch('subprocess.run')",
    ),
    "named": (
        f"@pytest.fixture\n{PATCHING}{PLAIN.replace('()', '(offline)')}",
        "with mock.patch('subprocess.run')",
    ),
}


@pytest.mark.parametrize(("tests", "written"), SET_UPS.values(), ids=SET_UPS)
def test_the_set_up_is_kept_and_ends_with_the_test(tests, written, tmp_path):
    finding = searched(tmp_path, GUARDED, HEAD + tests, "return n", seconds=20)
    assert written in (finding.suggested_test or finding.unsuggested)
    assert "offline = " not in finding.suggested_test


def test_a_set_up_that_the_search_may_not_run_costs_no_test(tmp_path):
    fixture = "@pytest.fixture(autouse=True)\ndef elsewhere(): os.system('true')\n"
    code = "class Config: pass\ndef act(n):\n    return -n\n"
    assert "assert act(" in searched(tmp_path, code, HEAD + fixture + PLAIN, "return n").suggested_test


def test_writing_to_the_null_device_is_no_error(tmp_path):
    code = (
        "import os\ndef act(n):\n    open(os.devnull, 'w').write('x')  # pragma: no mutate\n    return -n\n"
    )
    finding = searched(tmp_path, code, f"from acts import act\n{PLAIN}", "return n")
    assert "assert act(" in finding.suggested_test


def test_an_address_that_differs_between_the_two_sides_is_asserted_only_once(tmp_path):
    code = (
        "class Box:\n    def __init__(self, size): self.size = size  # pragma: no mutate\n"
        "    def __hash__(self): return id(Box) + self.size  # pragma: no mutate\n"
        "    def is_big(self):\n        return self.size > 900\n"
    )
    tests = "from acts import Box\ndef test_box():\n    box = Box(1)\n    box.is_big()\n    hash(box)\n"
    finding = searched(tmp_path, code, tests, "return self.size >= 900")
    assert "900" in (finding.suggested_test or finding.unsuggested)
