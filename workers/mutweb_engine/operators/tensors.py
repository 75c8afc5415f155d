"""Slips that leave tensor code running, and wrong. Only in files that import torch."""

from collections.abc import Iterator

import libcst as cst

from mutweb_engine.operators.base import operator
from mutweb_engine.site import Site
from mutweb_engine.source import Edit
from mutweb_engine.syntax import is_number, last_name

_REDUCTIONS = {
    "sum": "mean",
    "mean": "sum",
    "amax": "amin",
    "amin": "amax",
    "std": "var",
    "var": "std",
    "cumsum": "cumprod",
}
_REDUCTIONS |= {"softmax": "log_softmax", "log_softmax": "softmax"}
_KEEP_DIM = {
    "sum",
    "mean",
    "amax",
    "amin",
    "max",
    "min",
    "std",
    "var",
    "prod",
    "argmax",
    "argmin",
    "logsumexp",
}
_TAKE_DIM = _KEEP_DIM | {"softmax", "log_softmax", "cumsum", "cat", "stack", "squeeze", "unsqueeze"}
# `constant` already adds one.
_OTHER_DIM = {"1": "0", "2": "1", "3": "2", "-1": "0", "-2": "-1"}
_LEAVING = {"item", "tolist", "cpu", "numpy"}
_RESHAPING = {"transpose", "permute", "t", "squeeze", "unsqueeze", "flatten"}


def _tensor_call(site: Site) -> tuple[cst.Call, cst.Attribute, bool] | None:
    """A call of torch's, or of a method that may be a tensor's; and whether it is the former."""
    call = site.node
    if not (
        isinstance(call, cst.Call)
        and isinstance(call.func, cst.Attribute)
        and "torch" in site.tree.names.packages
    ):
        return None
    meaning = site.tree.names.resolve(call.func)
    is_function = meaning.rpartition(".")[0] in ("torch", "torch.nn.functional")
    return (call, call.func, is_function) if is_function or meaning.startswith((".", "torch.")) else None


def _dim(call: cst.Call, is_function: bool) -> cst.Arg | None:
    named = next((each for each in call.args if each.keyword and each.keyword.value == "dim"), None)
    if named or last_name(call) not in _TAKE_DIM:
        return named
    return next((each for each in call.args[is_function:][:1] if not each.keyword and not each.star), None)


@operator(
    "tensor-dim",
    "Works along another dimension of a tensor.",
    "Test with a tensor whose sides differ in length and whose rows differ, and assert on the values.",
    prior=1.2,
)
def tensor_dim(site: Site) -> Iterator[Edit]:
    dim = _dim(found[0], found[2]) if (found := _tensor_call(site)) else None
    if dim and (other := _OTHER_DIM.get(site.code(dim.value))):
        yield site.replace(dim.value, other)


@operator(
    "tensor-reduction",
    "Takes another reduction, such as `mean` for `sum`.",
    "Assert on the value for a batch of several different rows, and not only on its shape or sign.",
    prior=1.2,
)
def tensor_reduction(site: Site) -> Iterator[Edit]:
    if (found := _tensor_call(site)) and (other := _REDUCTIONS.get(last_name(found[0]))):
        yield site.replace(found[1].attr, other)


@operator(
    "tensor-detach",
    "Lets gradients flow where `detach` stops them.",
    "Call `backward`, and assert which parameters get a gradient.",
)
def tensor_detach(site: Site) -> Iterator[Edit]:
    # On the way out of torch, no gradient could flow anyway.
    leaves = isinstance(after := site.parent_node, cst.Attribute) and last_name(after) in _LEAVING
    if (found := _tensor_call(site)) and last_name(found[0]) == "detach" and not (found[2] or leaves):
        yield site.replace(found[0], site.code(found[1].value))


@operator(
    "tensor-keepdim",
    "Keeps the dimension that a reduction removes, which changes how the result broadcasts.",
    "Assert on the result's shape, for a batch of more than one row.",
)
def tensor_keepdim(site: Site) -> Iterator[Edit]:
    # Where `keepdim` is written, `constant` flips it.
    if (found := _tensor_call(site)) and last_name(call := found[0]) in _KEEP_DIM:
        dim = _dim(call, found[2])
        is_written = any(each.keyword and each.keyword.value.startswith("keepdim") for each in call.args)
        # A NumPy array takes a bare axis too, and would only refuse the keyword.
        is_torchs = found[2] or "numpy" not in site.tree.names.packages
        if (
            dim
            and dim is call.args[-1]
            and not is_written
            and (dim.keyword or (is_torchs and is_number(dim.value)))
        ):
            yield site.replace_span(site.tree.outer_span(dim.value), f"{site.code(dim.value)}, keepdim=True")


@operator(
    "tensor-shape",
    "Leaves out a `transpose`, `permute`, `squeeze`, `unsqueeze` or `flatten`.",
    "Test with a tensor whose sides differ in length, and assert on the result's shape.",
)
def tensor_shape(site: Site) -> Iterator[Edit]:
    if (found := _tensor_call(site)) and last_name(found[0]) in _RESHAPING:
        call, function, is_function = found
        if not is_function:
            yield site.replace(call, site.code(function.value))
        elif call.args and not (call.args[0].keyword or call.args[0].star):
            yield site.replace(call, f"({site.code(call.args[0].value)})")
