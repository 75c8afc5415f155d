"""Set-up that a test does not name, and state that it shares with the others."""

import re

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
AUTOUSE = "@pytest.fixture(autouse=True)\n"
BY_ATTRIBUTE = "monkeypatch.setattr(Config, "
RUN = "with mock.patch('subprocess.run')"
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
    "unpacked": (f"def setup_function(): Config.offline, Config.other = True, 1\n{PLAIN}", BY_ATTRIBUTE),
    "added to": (f"def setup_function(): Config.offline += 1\n{PLAIN}", BY_ATTRIBUTE),
    "imported late": (
        f"{AUTOUSE}def on():\n    import acts as late\n    late.Config.offline = 1\n{PLAIN}",
        "monkeypatch.setattr(late.Config, ",
    ),
    "many tests": (
        f"{AUTOUSE}{PATCHING}" + "".join(f"def test_{n}(): assert act({n} * 0) == 0\n" for n in range(24)),
        RUN,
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
    "class's patch": (f"@mock.patch('subprocess.run')\n{CASE}{METHOD.replace('self', 'self, run')}", RUN),
    "class's and test's patches": (
        f"@mock.patch('subprocess.run')\n{CASE}    @mock.patch('os.getcwd')\n"
        "    def test_act(self, cwd, run):\n        run.return_value = 1\n        assert act(0) == 0\n",
        RUN,
    ),
    "autouse": (f"{AUTOUSE}{PATCHING}{PLAIN}", RUN),
    "usefixtures": (
        f"@pytest.fixture\n{PATCHING}@pytest.mark.usefixtures('offline')\n{PLAIN}",
        RUN,
    ),
    "named": (
        f"@pytest.fixture\n{PATCHING}{PLAIN.replace('()', '(offline)')}",
        RUN,
    ),
}


@pytest.mark.parametrize(("tests", "written"), SET_UPS.values(), ids=SET_UPS)
def test_the_set_up_is_kept_and_ends_with_the_test(tests, written, tmp_path):
    finding = searched(tmp_path, GUARDED, HEAD + tests, "return n", seconds=20)
    assert written in (finding.suggested_test or finding.unsuggested)
    assert not re.search("offline .?= |raising", finding.suggested_test)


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


SWITCHED = """class App:
    def _set(self, to): self._port = int(to)  # pragma: no mutate
    port = property(lambda self: self._port, _set)  # pragma: no mutate
    _port = None  # pragma: no mutate
app = App()  # pragma: no mutate
def setUp(port=1): app._port = port  # pragma: no mutate
def act(n):
    if not (app.port or hasattr(app, "rate")): return 0  # pragma: no mutate
    return -n
"""


@pytest.mark.parametrize(
    ("tests", "written"),
    [
        (f"class Test:\n    def setup_method(self): app.rate = 2\n{METHOD}", "2, raising=False)"),
        ("def test_act():\n    app.port = 80\n    act(0)\n", "app.port = "),
        ("def test_act():\n    acts.setUp()\n    act(0)\n", "acts.setUp()"),
        (
            "class Test:\n    @pytest.mark.parametrize('cls', [acts])\n"
            "    def test_act(self, cls):\n        app.rate = 2\n        cls.act(0)\n",
            "acts.act(",
        ),
    ],
    ids=["new attribute", "property", "the project's setUp", "a parameter named cls"],
)
def test_what_only_looks_like_that_is_kept_too(tests, written, tmp_path):
    finding = searched(
        tmp_path, SWITCHED, f"import acts, pytest\nfrom acts import act, app\n{tests}", "return n", 20
    )
    assert written in (finding.suggested_test or finding.unsuggested)


@pytest.mark.parametrize(
    "tests",
    [
        f"{AUTOUSE}def on():\n    acts.setUp()\n    yield\n    acts.setUp(None)\n{PLAIN}",
        "def test_act():\n    acts.setUp()\n    act(0)\n    acts.setUp(None)\n",
    ],
    ids=["fixture", "test"],
)
def test_no_test_leaves_a_setting_for_the_next_file(tests, sample):
    project = sample().write("acts.py", SWITCHED)
    project.write("test_acts.py", f"import acts, pytest\nfrom acts import act\n{tests}")
    project.write("test_other.py", "import acts\ndef test_default(): assert acts.act(5) == 0\n")
    finding = project.found("return n", seconds=2)
    assert (finding.status, finding.suggested_test) == ("survived", None)


@pytest.mark.parametrize(
    ("body", "written"),
    [
        ("return len(self.words) * 7", "def count():"),
        ("self.calls += 1; return self.calls * 7", "types.SimpleNamespace(calls=0)"),
    ],
)
def test_a_method_of_the_tests_class_can_be_passed_on(body, written, tmp_path):
    code = "def act(count, n):\n    if count() != 7: return 0  # pragma: no mutate\n    return -n\n"
    tests = (
        f"from acts import act\nclass Test:\n    calls, words = 0, ['a']\n    def count(self): {body}\n"
        "    def test_act(self): assert act(self.count, 0) == 0\n"
    )
    finding = searched(tmp_path, code, tests, "return n", seconds=20)
    assert written in (finding.suggested_test or finding.unsuggested)


DEPRECATED = """class Warning_(type):
    def __getattribute__(cls, name):  # pragma: no mutate
        if name == "__module__": return "acts"  # pragma: no mutate
        raise DeprecationWarning  # pragma: no mutate
class json(metaclass=Warning_): pass
def act(n):
    return -n
"""


def test_an_object_that_warns_when_it_is_looked_at_costs_no_tests_input(tmp_path):
    finding = searched(tmp_path, DEPRECATED, f"from acts import act\n{PLAIN}", "return n", seconds=20)
    assert finding.measures["exposed_as_tests_do"] == 1
