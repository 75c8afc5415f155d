"""Code that a mutation tool tends to pass over, or to break."""

import pytest

from mutweb_engine.mutants import mutants_of
from mutweb_engine.source import Source


def test_wrapped_and_nested_bodies_are_mutated(either_suite):
    project = either_suite("wrapped_bodies").run()
    for mutated in [
        "self.__area = self.side / self.side",
        "return self.side / 4",
        "return super().perimeter - 2",
        "return count / 3",
        "return value + base",
        "return sorted(items, key=lambda item: item)",
        "if number % 2 != 0:",
    ]:
        assert project.status(mutated) == "killed", mutated
    # It survives only if the swapped body still mangles the private name.
    assert project.status("return self.__area - 0") == "survived"


def test_a_body_under_no_grad_is_mutated_and_keeps_its_decorator(sample):
    project = sample("no_grad").write(
        "scale.py", "import torch\n@torch.no_grad()\ndef halved(x):\n    return x / 2 + 0\n"
    )
    assert project.run().status("return x * 2 + 0") == "killed"
    assert project.status("return x / 2 - 0") == "survived"


def test_every_reported_mutant_compiles(sample):
    project = sample("strict_compile").run()
    for finding in project.report.findings:
        compile(project.mutated_file(finding), finding.path, "exec")
    assert project.status("case -2:") == "killed"
    assert project.status('case "XXa" | "b":') == "killed"
    project.assert_agrees_with_plain_pytest()


def test_annotations_hold_no_mutant():
    code = b"limit: int | None = 3\ndef f(a: 'A' | Literal[1]) -> list[int | None]: ...\ntype T = int | str\n"
    [mutant] = mutants_of(Source("a.py", code))
    assert mutant.content() == code.replace(b"= 3", b"= 4")


FILES = {
    "coding line": "# coding: latin-1\ndef f(a, b):\n    return len('é') and a + b\n".encode("latin-1"),
    "BOM": b"\xef\xbb\xbfdef f(a, b): return a + b\n",
    "CRLF": b"def f(a, b):\r\n    return (a\r\n        and a + b)\r\n",
    "CR": b"def f(a, b):\r    return a + b\r",
    "mixed endings": b"import os\r\ndef f(a, b):\n    return a + b",
    "non-ASCII": "def f(a, b):\n    return len('日本語😀\u2028') and a + b\n".encode(),
    "form feed": b"import os\n\x0c\n# \x0c\ndef f(a, b):\n    return a + b\n",
    "leading form feed": b"\x0cdef f(a, b): return a + b\n",
    "tabs and continuation": b"def f(a, b):\n\treturn \\\n\t\ta + b\n",
    "space before a colon": b"def f(a, b):\n    try: 1 / 0\n    except Exception : return a + b\n",
}


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_only_the_right_bytes_change(sample, content):
    assert content.replace(b"a + b", b"a - b") in [
        mutant.content() for mutant in mutants_of(Source("a.py", content))
    ]
    project = (
        sample()
        .write("lib.py", content)
        .write("test_lib.py", "import lib\ndef test(): assert lib.f(2, 3) == 5")
    )
    [finding] = [finding for finding in project.run(jobs=1).report.findings if "a - b" in finding.mutated]
    assert finding.status == "killed"
    assert finding.original == finding.mutated.replace("a - b", "a + b")
    assert not {"\r", "\n", "\ufeff"} & set(finding.mutated)


def test_output_that_is_not_utf8_gives_a_normal_verdict(sample):
    assert sample("binary_output").run().status("return len(data) - 1") == "killed"


@pytest.mark.parametrize(
    ("code", "suppressed"),
    [
        ("import torch\ntorch.log(p + 1)", False),
        ("from math import log\nlog(p + 1)", False),
        ("log_softmax(p + 1)", False),
        ("login(p + 1)", False),
        ("import numpy as logging\nlogging.log(p + 1)", False),
        ("parser.error(p + 1)", False),
        ("import logging\nlogging.info(p + 1)", True),
        ("from logging import getLogger as get\nout = get()\nout.warning(p + 1)", True),
        (
            "import logging\ndef f(self):\n  self.log = logging.getLogger()\n  self.log.debug(p + 1)",
            True,
        ),
    ],
)
def test_logging_is_known_by_its_import_not_its_name(code, suppressed):
    [mutant] = [
        mutant for mutant in mutants_of(Source("a.py", code.encode())) if mutant.operator == "arithmetic"
    ]
    assert bool(mutant.suppressed) == suppressed


def test_pragmas_cover_their_statement_or_clause():
    code = """\
a = 1  # pragma: no mutate
b = 2
if c == 3:  # PRAGMA: NO COVER
    d = 4
else:
    e = 5
@deco(6)
def f():  # noqa  # pragma: no cover
    return 7
g = [
    8,  # pragma: no mutate
]
h = "# pragma: no mutate", 9
"""
    mutants = [
        mutant for mutant in mutants_of(Source("a.py", code.encode())) if mutant.operator == "constant"
    ]
    assert [mutant.lines[0] for mutant in mutants if not mutant.suppressed] == [2, 6, 13]


def test_the_same_bytecode_is_not_run(sample):
    project = sample().write("lib.py", "def f():\n    return 5 * 1 + 0\n")
    project.write("test_lib.py", "import lib\ndef test(): assert lib.f() == 5\n").run()
    assert project.status("return 5 * 1 - 0") == "equivalent"
    assert project.status("return 5 / 1 + 0") == "survived"
    assert project.status("return 6 * 1 + 0") == project.status("return 5 * 1 + 1") == "killed"
