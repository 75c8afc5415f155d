"""Patterns for survivors, and the kill matrix."""

import itertools
import textwrap

import pytest

from mutweb_engine.mutants import mutants_of
from mutweb_engine.source import Source
from mutweb_engine.survivors import PATTERNS

# The body of f(a, b), a part of the mutated line, and the pattern.
CASES = [
    ("return a if a < b else b", "a <= b", "tie"),
    ("return a if a <= b else b", "a < b", "tie"),
    ("return a if a < b else b", "a >= b", None),
    ("return a if a < b else 0", "a <= b", None),
    ("return -a if a < 0 else a", "a <= 0", "tie"),
    ("return a - b if a > b else 0", "a >= b", "tie"),
    ("if a > b:\n  b = a\nreturn b", "a >= b", "tie"),
    ("best = 0\nif a > b:\n  b = a\n  best = 1\nreturn b, best", "a >= b", None),
    ("if a < 0:\n  return 0\nreturn a", "a <= 0", "tie"),
    ("if a < 0:\n  return 0\nreturn a + 1", "a <= 0", None),
    ("if a < 0:\n  return 0\nif b:\n  return 7\nreturn a", "a <= 0", None),
    ("if a < 0:\n  return 0\nif a > 2:\n  return 2\nreturn a", "a <= 0", "tie"),
    ("if a < 0:\n  a = 0\nelif b:\n  a = 7\nreturn a", "a <= 0", None),
    ("if a < 0:\n  b -= a\nelse:\n  b += a\nreturn b", "a <= 0", "tie"),
    ("if a > 0 and b:\n  b += a\nreturn b", "a >= 0", "tie"),
    ("if a == b:\n  return 0\nreturn -1 if a < b else 1", "a <= b", "excluded-boundary"),
    ("if a != b:\n  return a < b", "a <= b", "excluded-boundary"),
    ("if a < b:\n  return 1\nelif a > b:\n  return 2", "a >= b", None),
    ("if a == b:\n  return 0\na += 1\nreturn a < b", "a <= b", None),
    ("mean = 0\nfor n in (a, b):\n  mean = mean + n / 2\nreturn a + b", "mean - n", "dead-store"),
    ("mean = a + b\nreturn locals()", "a - b", None),
    ("mean = a + b\nreturn (lambda: mean)()", "a - b", None),
    ("a += [b]", "a -= [b]", None),
    ("def g(n=1): return n\nreturn g(n=1)", "g()", "default-argument"),
    ("def g(n=1): return n\nreturn g(n=2)", "g()", None),
    (
        "found = False\nfor n in (a, b):\n  if n:\n    found = True\n    break\nreturn found",
        "continue",
        "flag-loop",
    ),
    ("found = 0\nfor n in (a, b):\n  if n:\n    found = n\n    break\nreturn found", "continue", None),
    ("return f'{a},{b},'.split(',', 1)[0]", ", 2)", "unused-split"),
    ("return f'{a},{b},'.split(',', 1)[1]", ", 2)", None),
    ("class A:\n  def __setitem__(self, k, v): return v\nA()[a] = b", "return None", "no-result"),
    ("while 1:\n  return a", "while 2", "same-truth"),
    ("while 0:\n  return a", "while 1", None),
    ("return f'{a}{b}'.find('1') != -1", "rfind", "same-truth"),
    ("return f'{a}{b}'.find('1') > 0", "rfind", None),
    ("return a.find(b.lower()) != -1", "upper", None),
    ("def g(many=False): ...", "True", "stub"),
    ("def g(many=False):\n  'Override it.'\n  raise NotImplementedError()", "True", "stub"),
    ("def g(many=False): return many", "True", None),
    ("return namedtuple('Rate', a)", "XX", "incidental"),
    ("return namedtuple(a, 'x y')", "XX", None),
    ("_cache[a] = b", "pass", "memoising"),
    ("_cache[a] = b + 1", "b - 1", None),
    ("assert a > b", "a >= b", "defensive"),
    ("return abs(a - b) < 1e-9", "<= 1e-9", "tolerance"),
    ("return a > 2.5", ">= 2.5", None),
    ("return sorted(a, reverse=False)", "sorted(a)", "likely-default"),
    ("return CharField(a, required=False)", "CharField(a)", None),
    ("return sorted(a, reverse=True)", "sorted(a)", None),
    ("return split(a, seed=42)", "43", "arbitrary-value"),
    ("return read(a, chunk_size=4096)", "4097", "arbitrary-value"),
    ("return charge(a, max_discount=5000)", "5001", None),
    ("return 'It is not here'", "XX", "prose"),
    ("def __hash__(self): return a ^ b", "a & b", "hashing"),
    ("if a > 1:\n  message += 'many'", "a >= 1", "prose"),
    ("if a > 1:\n  message.send('many')", "a >= 1", None),
    ("return a in '0123'", "XX", "character-set"),
    ("return a in ('0123',)", "XX", None),
    ("a = int(a)\nreturn a", "pass", "conversion"),
    ("a = int(b)\nreturn a", "pass", None),
    ("return g(a, _checked=True)", "False", "incidental"),
    ("return NotImplemented", "None", "incidental"),
    ("if a == 0:\n  return\nwhile a > 0:\n  a -= 1", "a >= 0", None),
    ("if a == 0:\n  return\nreturn [a for a in b if a > 0]", "a >= 0", None),
    ("for n in a:\n  if n:\n    found = True\n    break\nreturn n, found", "continue", None),
    ("for n in a:\n  if n.send():\n    found = True\n    break\nreturn found", "continue", None),
    ("break", "continue", None),
    ("return torch.split(a, 2, dim=1)[0]", "a, 3", None),
    ("return a.split(',', 0)[0]", ", 1)", None),
    ("try:\n  value = a['k']\nexcept KeyError:\n  return b", "XX", None),
    ("n = 0\nn = (m := n + 1)\nreturn m", "n = 1", None),
    ("if a < 5:\n  a = 5\nelif a > 3:\n  a = 99\nreturn a", "a <= 5", None),
    ("return (a < b) if c else (a < b)", "a <= b", None),
    ("def g(n=1): return n\nreturn self.g(n=1)", "g()", None),
    ("self.cache_dir = a", "pass", None),
    ("return namedtuple(\n  'Rate', a)", "XX", "incidental"),
    ("return 'x y'.split()", "XX", None),
    ("raise ValueError(a)", "pass", "same-error"),
    ("try:\n  a = b[0]\nexcept KeyError:\n  raise ValueError(a)", "    pass", None),
    ("class Late(OSError):\n  def __init__(self): super().__init__(a)", "pass", "error-text"),
    ("class Late(OSError):\n  def __init__(self, **k): super().__init__(**k)", "pass", None),
    ("class Late(Parcel):\n  def __init__(self): super().__init__(a)", "pass", None),
    ("def __init__(self): self.rows = []\ndef load(self): self.rows = a", "self): pass", "placeholder"),
    ("def __init__(self): self.rows = []\ndef full(self): return self.rows == a", "self): pass", None),
    ("def _g(n=2): return n\nreturn _g(a), _g(n=b)", "n=3", "unused-default"),
    ("def _g(n=2): return n\nreturn _g(a), _g()", "n=3", None),
    ("def _g(n=2): return n\nreturn _g(a), _g", "n=3", None),
    ("def g(n=2): return n\nreturn g(a)", "n=3", None),
    ("import sys\nreturn a if sys.version_info >= (3, 9) else b", "return a", "other-platform"),
    ("import sys\nreturn a if sys.maxsize > b else b", "return a", None),
    ("def g(n, fast=False): return n", "True", "unread-parameter"),
    ("def g(n, fast=False): return locals()", "True", None),
    ("@command\ndef g(n, fast=False): return n", "True", None),
    ("return quote(a, safe='/')", "XX", "character-set"),
    ("b.safe = g('mode')", "XX", None),
    ("import random\nreturn a + random.randrange(60)", "(61)", "random-range"),
    ("import random\nreturn random.sample([a, b, a, b], 2)", ", 3)", None),
    ("del a", "pass", "tidying"),
    (f"return a in {{{str(list(map(str, range(100))))[1:-1]}}}", "XX", "data-list"),
    (f"return {tuple(map(str, range(256)))}[a]", "XX", None),
    ("self.__style: str = a", "pass", "unread-attribute"),
    ("self.__style = a\nreturn lambda: self.__style", "pass", None),
    ("self._style = a", "pass", None),
    ("del a[b]", "pass", None),
    ("# A fast path.\nif a == 1:\n  return b\nreturn a * b", "a == 2", "shortcut"),
]
EQUIVALENCES = {pattern.name for pattern in PATTERNS if pattern.status == "equivalent"}


def mutant_of(body, part):
    source = Source("a.py", f"def f(a, b):\n{textwrap.indent(body, '  ')}\n".encode())
    return next(one for one in mutants_of(source) if part in source.whole_lines(one.edit)[1])


@pytest.mark.parametrize(("body", "part", "name"), CASES)
def test_patterns(body, part, name):
    pattern = mutant_of(body, part).pattern
    assert (pattern and pattern.name) == name


@pytest.mark.parametrize(
    ("likelier", "other"),
    [
        (("g(size=a)", "g()"), ("g(size=c)", "g()")),
        (("g(a < b)", "a >= b"), ("g(a < b)", "a <= b")),
        (("g(a + 1)", "2"), ("g(a or 1)", "2")),
        (("def __len__(): g(1)", "2"), ("def _size(): g(1)", "2")),
    ],
)
def test_appeal(likelier, other):
    assert mutant_of(*likelier).appeal > mutant_of(*other).appeal


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("ANY = Symbol('ANY')", "incidental"),
        ("ANY = Symbol('all')", None),
        ("HOST = os.getenv('HOST')", None),
    ],
)
def test_the_name_of_a_sentinel_is_incidental(code, name):
    mutant = next(each for each in mutants_of(Source("a.py", code.encode())) if each.operator == "string")
    assert (mutant.pattern and mutant.pattern.name) == name


def test_every_pattern_has_a_case():
    assert {name for _, _, name in CASES} - {None} == {pattern.name for pattern in PATTERNS} - {"example"}


@pytest.mark.parametrize(("path", "name"), [("examples/use.py", "example"), ("shop/examples.py", None)])
def test_an_example_script_is_doubted(path, name):
    assert {each.pattern and each.pattern.name for each in mutants_of(Source(path, b"run(a + b)\n"))} == {
        name
    }


@pytest.mark.parametrize(("body", "part"), [case[:2] for case in CASES if case[2] in EQUIVALENCES])
def test_what_is_called_equivalent_gives_the_same_results(body, part):
    mutant, original, mutated = mutant_of(body, part), {}, {}
    exec(mutant.source.text, original)
    exec(mutant.content(), mutated)
    for pair in itertools.product(range(-3, 4), repeat=2):
        assert original["f"](*pair) == mutated["f"](*pair)


def test_a_pattern_never_keeps_a_mutant_from_being_killed(sample):
    project = sample("smaller_of_two")
    project.write("test_type.py", "from least import *\ndef test(): assert type(smaller(1, 1.0)) is float\n")
    assert project.run().status("return a if a <= b else b") == "killed"


def test_dead_code_is_advice_and_counts_in_no_score(sample):
    project = sample().write("lib.py", "def f(a):\n    half = a / 2\n    return a\n")
    project.write("test_lib.py", "import lib\ndef test(): assert lib.f(4) == 4\n").run()
    [advice] = [finding for finding in project.report.findings if finding.commented]
    assert (advice.line, advice.status, advice.rule) == (2, "equivalent", "dead-store")
    assert project.report.to_json()["scores"]["test_strength"] == 100


def test_the_matrix_of_min_has_a_redundant_and_an_equivalent_mutant(either_suite):
    project = either_suite("smaller_of_two").run(matrix=True)
    first, second, negated, moved = (
        project.find(f"return {code}") for code in ("a", "b", "a if a >= b else b", "a if a <= b else b")
    )
    killers = [[test[-4:-1] for test in one.killed_by] for one in (first, second, negated, moved)]
    assert killers == [["2-1"], ["1-2"], ["1-2", "2-1"], []]
    assert first.redundant_to == second.redundant_to == []
    assert negated.redundant_to == [first.id, second.id]
    assert (negated.status, moved.status, moved.commented) == ("killed", "equivalent", False)


def test_the_matrix_goes_on_past_a_test_that_hangs(sample):
    code = "def count(n):\n    while n:\n        n -= 1  # pragma: no mutate\n    return n\n"
    tests = (
        "import lib\ndef test_a(): lib.count(0)\ndef test_b(): assert not lib.count(2)\ndef test_c(): pass\n"
    )
    project = (
        sample().write("lib.py", code.replace("n -= 1", "n = max(n - 1, 0)")).write("test_lib.py", tests)
    )
    negated = project.run(matrix=True).find("while not n:")
    assert negated.killed_by == ["test_lib.py::test_a", "test_lib.py::test_b"]


def test_the_command_prints_the_matrix(sample):
    rows = [row.split() for row in sample("smaller_of_two").command("--all", "--matrix").stdout.splitlines()]
    assert [row[-2:] for row in rows if ">=" in row or "<=" in row] == [
        ["...", "equivalent"],
        ["x.x", "redundant"],
    ]
