"""Survivors that a test could kill, but that seldom deserve one."""

import re

import libcst as cst

from mutweb_contract.findings import Status
from mutweb_engine.suppression.base import calls
from mutweb_engine.suppression.declarations import asks_the_platform
from mutweb_engine.survivors.base import Change, pattern
from mutweb_engine.syntax import is_text, last_name, statements_in, targets_of, walk

_CACHE = re.compile(r"(?i)(\b|_)((cache|memo)s?\b|(cached|memoi[sz]ed)(\b|_))")
_UNREACHABLE = {"AssertionError", "NotImplementedError", "assert_never"}
_INEXACT = re.compile(
    r"(?i)\b0?\.00\d|\de-\d|(\b|_)(eps|epsilon|[ar]?tol|tolerance|deadline|elapsed)\b"
    r"|\b(time|monotonic|perf_counter|now|utcnow|random)\(\)"
)
_USUAL_DEFAULTS = re.compile(r"""(?i)None|False|0|\(\)|\[\]|\{\}|['"](utf-?8|strict|r|)['"]""")
_ROUND_SIZE = re.compile(r"[1-9]\d?0{3,}|1024|2048|4096|8192|16384|32768|65536")
_SENTENCE = re.compile(r"[A-Za-z]+ [a-z]+ [a-z]+")
_BUILDS_A_MESSAGE = re.compile(r"""(?i)\w*(msg|message)\w*(\.append\(| \+?= \(?)\s*[rf]?['"]""")
_TAKES_CHARACTERS = re.compile(r"(\bin|strip\(|\b(frozen)?set\(|\bsafe=)\s*$")
_TYPE_MAKERS = {"namedtuple", "NamedTuple", "TypedDict", "Enum", "Flag"}
_CLASS_MAKERS = {"dataclass", "define", "frozen", "attrs", "s"}
_DRAWS = re.compile(r"(random|secrets)\.(rand\w+|getrandbits|uniform|triangular|gauss|\w+variate)")
#: A shorter sequence may be a table that the code indexes, as by a byte.
_LONG_LIST = {cst.Set: 100, cst.List: 500, cst.Tuple: 500}
_TIDYING = {"flush", "fsync", "collect", "seed", "manual_seed", "update_wrapper", "setflags", "cache_clear"}


@pattern(
    "memoising",
    "Without the cache the result is the same, only slower.",
    *("statement-removal", "membership", "identity", "unary", "logical"),
    status=Status.SUPPRESSED,
)
def memoising(change: Change) -> bool:
    """Only for survivors: where a test does check the cache, the mutant counts as killed."""
    node, code = change.statement.node, change.site.code
    if isinstance(node, cst.If):
        looks_up = _CACHE.search(code(node.test)) and change.operator != "logical"
        return bool(looks_up) and isinstance(statements_in(node.body)[-1], cst.Return | cst.Assign)
    stores = [one.value for one in targets_of(node) if isinstance(one, cst.Subscript)]
    stores += [one for one in targets_of(node) if "cached" in last_name(one)]
    resets = isinstance(node, cst.Assign) and code(node.value) in ("None", "{}", "[]")
    return (
        change.operator == "statement-removal"
        and not resets
        and any(_CACHE.search(last_name(one)) for one in stores)
    )


@pattern(
    "example",
    "It is in a script that shows or times the package, and is no part of it.",
    status=Status.SURVIVED,
)
def example(change: Change) -> bool:
    return change.site.tree.source.path.partition("/")[0] in ("examples", "example", "benchmarks", "demos")


@pattern("defensive", "It checks for something that should never happen.", status=Status.SURVIVED)
def defensive(change: Change) -> bool:
    node = change.statement.node
    if isinstance(node, cst.If) and not node.orelse:
        node = statements_in(node.body)[0]
    if isinstance(node, cst.Raise) and node.exc:
        return last_name(node.exc) in _UNREACHABLE
    return isinstance(node, cst.Assert)


@pattern("stub", "It is the default of a method that only its overrides carry out.", status=Status.SURVIVED)
def stub(change: Change) -> bool:
    node = change.statement.node
    if not isinstance(node, cst.FunctionDef):
        return False
    match [one for one in statements_in(node.body) if not (isinstance(one, cst.Expr) and is_text(one.value))]:
        case [cst.Expr(value=cst.Ellipsis())]:
            return True
        case [cst.Raise(exc=cst.BaseExpression() as error)]:
            return last_name(error) == "NotImplementedError"
    return False


@pattern(
    "tolerance",
    "A measured or rounded value hardly ever lies exactly on the boundary.",
    "relational",
    status=Status.SURVIVED,
)
def tolerance(change: Change) -> bool:
    return change.moved_boundary is not None and bool(_INEXACT.search(change.site.text()))


@pattern(
    "likely-default",
    "The argument that was left out has a value that is usually the default.",
    "keyword-argument",
    status=Status.SURVIVED,
)
def likely_default(change: Change) -> bool:
    node = change.site.node
    assert isinstance(node, cst.Arg) and node.keyword
    # In Django these are true unless they are given.
    if node.keyword.value in ("required", "editable") and last_name(change.site.parent_node or node).endswith(
        "Field"
    ):
        return False
    return node.keyword.value == "stacklevel" or bool(_USUAL_DEFAULTS.fullmatch(change.site.code(node.value)))


@pattern(
    "arbitrary-value",
    "One more or less makes no difference to a seed, or to a large chunk or count of steps.",
    "constant",
    status=Status.SURVIVED,
)
def arbitrary_value(change: Change) -> bool:
    if not isinstance(change.site.node, cst.Integer):
        return False
    seeds = re.search(r"(?i)(seed|random_state)\s*(:\s*int\s*)?[=(]\s*$", change.site.text_before())
    paces_work = re.search(
        r"(?i)(chunk|block|batch|iter|steps)\w*\s*(:\s*int\s*)?=", change.site.text_before()
    )
    return bool(seeds or (paces_work and _ROUND_SIZE.fullmatch(change.site.text().replace("_", ""))))


@pattern(
    "unused-default",
    "Each call of this private function in its file gives that argument, so the default is likely unused.",
    status=Status.SURVIVED,
)
def unused_default(change: Change) -> bool:
    parameter, function = change.parameter, change.statement.node
    if not (parameter and isinstance(function, cst.FunctionDef) and re.match(r"_(?!_)", function.name.value)):
        return False
    name, nodes = function.name.value, list(walk(change.site.tree.module))
    uses = [one for one in nodes if isinstance(one, cst.Call) and last_name(one.func) == name]
    mentions = sum(isinstance(one, cst.Name) and one.value == name for one in nodes)
    by_place = [one for one in function.params.params if one.name.value not in ("self", "cls")]

    def gives_it(call: cst.Call) -> bool:
        placed = sum(not (one.keyword or one.star) for one in call.args)
        return parameter in by_place[:placed] or any(
            one.keyword and one.keyword.value == parameter.name.value for one in call.args
        )

    # A function that is handed on may be called in any way.
    return 0 < len(uses) == mentions - 1 and all(map(gives_it, uses))


@pattern(
    "unread-parameter",
    "It is the default of a parameter that its function never reads.",
    status=Status.SURVIVED,
)
def unread_parameter(change: Change) -> bool:
    parameter, function = change.parameter, change.statement.node
    # A decorator may read the signature.
    if not (parameter and isinstance(function, cst.FunctionDef)) or function.decorators:
        return False
    names = {node.value for node in walk(function.body) if isinstance(node, cst.Name)}
    return names.isdisjoint([parameter.name.value, "locals", "vars", "currentframe", "_getframe"])


@pattern(
    "other-platform",
    "It settles a choice by Python or system, most likely as the tests' own machine does.",
    "conditional-expression",
    status=Status.SURVIVED,
)
def other_platform(change: Change) -> bool:
    node = change.site.node
    return isinstance(node, cst.IfExp) and asks_the_platform(change.site, node.test)


@pattern(
    "random-range",
    "It shifts the range of a random draw, which only a statistical test would notice.",
    "constant",
    status=Status.SURVIVED,
)
def random_range(change: Change) -> bool:
    argument = change.site.parent
    is_a_bound = argument and isinstance(argument.node, cst.Arg) and not argument.node.keyword
    return bool(argument and is_a_bound and calls(argument.parent, _DRAWS))


@pattern("prose", "It only changes a sentence for people to read.", status=Status.SURVIVED)
def prose(change: Change) -> bool:
    if change.operator == "string":
        return bool(_SENTENCE.search(change.site.text()))
    node = change.statement.node
    clauses = [node.body, *([node.orelse.body] if node.orelse else [])] if isinstance(node, cst.If) else []
    statements = [one for clause in clauses for one in statements_in(clause)] or [node]
    return all(_BUILDS_A_MESSAGE.match(change.site.child(one).text()) for one in statements)


@pattern(
    "data-list",
    "It is one entry of a long list of data, which a test could only copy.",
    status=Status.SURVIVED,
)
def data_list(change: Change) -> bool:
    entry = change.site.parent
    table = entry.parent_node if entry and isinstance(entry.node, cst.Element) else None
    return (
        isinstance(table, cst.Set | cst.List | cst.Tuple) and len(table.elements) >= _LONG_LIST[type(table)]
    )


@pattern(
    "character-set",
    "The string is a set of characters, and one more in it seldom matters.",
    "string",
    status=Status.SURVIVED,
)
def character_set(change: Change) -> bool:
    return bool(_TAKES_CHARACTERS.search(change.site.text_before()))


@pattern(
    "conversion",
    "It converts a value that most likely has that type already, or gets it later.",
    "statement-removal",
    status=Status.SURVIVED,
)
def conversion(change: Change) -> bool:
    return bool(re.fullmatch(r"(.+?) = (int|float|str|bool|list|tuple|os\.fspath)\(\1\)", change.site.text()))


@pattern(
    "incidental",
    "It changes a detail that callers are not promised, such as slots, a type's name or a private flag.",
    status=Status.SURVIVED,
)
def incidental(change: Change) -> bool:
    for outer in change.site.outward():
        node = outer.node
        if isinstance(node, cst.Arg) and node.keyword and node.keyword.value.startswith("_"):
            return True
        if isinstance(node, cst.Decorator):
            return last_name(node.decorator) in _CLASS_MAKERS
        if isinstance(node, cst.Param) and outer.parent:
            return isinstance(outer.parent.parent_node, cst.Lambda)
    if change.operator == "string" and _names_what_it_makes(change):
        return True
    text = change.statement.text()
    return text == "return NotImplemented" or text.startswith("__slots__")


def _names_what_it_makes(change: Change) -> bool:
    """As in `namedtuple("Rate", …)` and `MISSING = Sentinel("MISSING")`."""
    argument = change.site.parent
    call = argument.parent_node if argument else None
    if not (argument and isinstance(call, cst.Call) and argument.node in call.args[:1]):
        return False
    own_names = {last_name(target) for target in targets_of(change.statement.node)}
    is_made_here = not change.function and "environ" not in change.statement.text()
    repeats_its_name = change.site.text().strip("\"'") in own_names and last_name(call) != "getenv"
    return last_name(call) in _TYPE_MAKERS or (is_made_here and repeats_its_name)


@pattern("hashing", "Any hash is right, so long as equal objects share it.", status=Status.SURVIVED)
def hashing(change: Change) -> bool:
    return change.function == "__hash__"


@pattern(
    "tidying",
    "The statement frees memory, or keeps to a convention, and has no result.",
    "statement-removal",
    status=Status.SURVIVED,
)
def tidying(change: Change) -> bool:
    node = change.site.node
    if isinstance(node, cst.Del):
        return isinstance(node.target, cst.Name | cst.Tuple)
    text = change.site.text()
    calls_up = re.fullmatch(r"super\(.*\)\.(__init__\(\)|__init_subclass__\(.*\))", text)
    return bool(calls_up) or (isinstance(node, cst.Expr) and last_name(node.value) in _TIDYING)


@pattern(
    "shortcut",
    "It only saves work: the code after it gives the same result.",
    *("statement-removal", "loop-control", "constant", "relational", "identity", "logical", "unary"),
    status=Status.SURVIVED,
)
def shortcut(change: Change) -> bool:
    decision = next((one for one in change.site.statements() if isinstance(one.node, cst.If)), None)
    if decision is None:
        return False
    first = decision.lines()[0]
    nearby = " ".join(change.site.tree.source.lines[max(first - 3, 0) : first + 1])
    return bool(
        re.search(r"(?i)#.*(fast[ -]?path|short[ -]?c(ut|ircuit)|optimi[sz]|speed|performance)", nearby)
    )
