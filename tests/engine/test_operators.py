import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mutweb_engine.mutants import mutants_of
from mutweb_engine.operators import CODE_OPERATORS
from mutweb_engine.source import Source

CASES = {
    "arithmetic": {
        "a + b": ["a - b"],
        "a // (b % c)": ["a * (b % c)", "a // (b // c)"],
        "a <<= b": ["a >>= b"],
        "a **= b": ["a *= b"],
        "f'{a + b}'": ["f'{a - b}'"],
    },
    "relational": {"a < b": ["a <= b", "a >= b"], "a == b != c": ["a != b != c", "a == b == c"]},
    "tensor-dim": {
        "import torch\nx.sum(1), torch.cat(a, dim=-1), x.view(1)": [
            "import torch\nx.sum(0), torch.cat(a, dim=-1), x.view(1)",
            "import torch\nx.sum(1), torch.cat(a, dim=0), x.view(1)",
        ],
        "x.sum(1)": [],
    },
    "tensor-reduction": {
        "import torch, numpy\ntorch.mean(x), numpy.mean(x)": [
            "import torch, numpy\ntorch.sum(x), numpy.mean(x)"
        ]
    },
    "tensor-detach": {
        "import torch\n(a + b).detach(), c.detach().item()": ["import torch\n(a + b), c.detach().item()"]
    },
    "tensor-keepdim": {
        "import torch\nx.max(dim=1), x.sum(1, keepdim=True), torch.max(a, b)": [
            "import torch\nx.max(dim=1, keepdim=True), x.sum(1, keepdim=True), torch.max(a, b)"
        ]
    },
    "tensor-shape": {
        "import torch\nx.t() @ torch.squeeze(y)": [
            "import torch\nx @ torch.squeeze(y)",
            "import torch\nx.t() @ (y)",
        ]
    },
    "membership": {"a in b": ["a not in b"], "a not  in b": ["a in b"], "for a in b: c": []},
    "identity": {"a is b": ["a is not b"], "a is not b": ["a is b"]},
    "logical": {"a and b or c": ["a and b and c", "a or b or c"], "(a)or(b)": ["(a)and(b)"]},
    "unary": {
        "if a: b": ["if not a: b"],
        "while a or b: c": ["while not (a or b): c"],
        "if not a: b": ["if a: b"],
        "if a < b: c": [],
        "[a for a in b if(a)]": ["[a for a in b if(not a)]"],
        "x = -(a + b)": ["x = (a + b)"],
        "assert-a": ["assert a"],
    },
    "statement-removal": {
        "f(a)": ["pass"],
        "a.b = c; a[0] += 1": ["pass; a[0] += 1", "a.b = c; pass"],
        "a = 1\na = 2": ["a = 1\npass"],
        "raise E(\n  a)": ["pass"],
        "'docstring'\n...\nimport a\nassert a": [],
    },
    "constant": {
        "a = 1_0": ["a = 11"],
        "a = 0xff": ["a = 0x100"],
        "a = 0.07": ["a = 1.07"],
        "a = 1e30": ["a = 5e+29"],
        "a = True": ["a = False"],
        "a = None": [],
    },
    "string": {
        "a = rb'x'": ["a = rb'XXx'"],
        'a = """\nx"""': ['a = """XX\nx"""'],
        "a = 'x' 'y'": ["a = 'XXx' 'y'"],
        "'docstring'": [],
    },
    "return-value": {
        "def f(): return(a, b)": ["def f(): return None"],
        "f = lambda: a": ["f = lambda: None"],
        "def f(): return None": [],
    },
    "conditional-expression": {"x = (a, b) if c else d": ["x = (a, b)", "x = d"]},
    "slice": {"a[b:c:d]": ["a[:c:d]", "a[b::d]", "a[b:c:]"], "a[0:]": []},
    "keyword-argument": {
        "f(a, b=(1), c=2)": ["f(a, c=2)", "f(a, b=(1))"],
        "f(b=1, **c)": ["f(**c)"],
        "f(\n  b=1,\n)": ["f(\n  \n)"],
        "class A(metaclass=M): pass": [],
    },
    "loop-control": {"while a: break": ["while a: continue"], "while a: continue": ["while a: break"]},
    "call-swap": {"min(a)": ["max(a)"], "all(a)": ["any(a)"], "a.rstrip()": ["a.lstrip()"], "floor(a)": []},
}


def mutants(code):
    return mutants_of(Source("a.py", code.encode()))


def test_every_operator_has_cases():
    assert {operator.name for operator in CODE_OPERATORS} == CASES.keys()


@pytest.mark.parametrize(("operator", "code"), [(name, code) for name in CASES for code in CASES[name]])
def test_operator(operator, code):
    made = [mutant.content().decode() for mutant in mutants(code) if mutant.operator == operator]
    assert made == CASES[operator][code]


def test_ids_are_unique_and_survive_moved_lines_and_narrowing():
    code = "def f(a):\n    a += 1\n    a += 1\n    return a\n"
    ids = [mutant.id for mutant in mutants(code)]
    assert len(set(ids)) == len(ids)
    assert [mutant.id for mutant in mutants("import os\n\n" + code.replace(" += ", "+="))] == ids
    narrowed = mutants_of(Source("a.py", code.encode()), {3})
    assert [mutant.id for mutant in narrowed] == [mutant.id for mutant in mutants(code) if 3 in mutant.lines]


FORMS = ["({} + {})", "({} <\n {})", "({} and not {})", "min({}, key={})", "x[{}:{}]", "({} if é else -{})"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "1", "2.5", "'é😀'", "True"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(EXPRESSIONS, st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_mutant_parses_differs_and_is_told_by_its_lines(expression, newline):
    code = f"def f():\n    return {expression}\nf()\n"
    for mutant in mutants(code.replace("\n", newline)):
        text = mutant.content().decode().replace(newline, "\n")
        assert ast.dump(ast.parse(text)) != ast.dump(ast.parse(code))
        lines = code.split("\n")
        before, after = mutant.source.whole_lines(mutant.edit)
        assert before == "\n".join(lines[mutant.lines[0] - 1 : mutant.lines[-1]])
        assert text == "\n".join([*lines[: mutant.lines[0] - 1], after, *lines[mutant.lines[-1] :]])
