"""What a test could assert about an array, a tensor or a torch module. The engine compares the cells."""

from __future__ import annotations

import base64
import json
import math
import re
import sys
from array import array
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from mutweb_runner.inputs.literals import MOST_ITEMS

_MOST_CELLS, _MOST_CELLS_OF_A_PART, _MOST_TENSORS, _FIRST_ITEMS = 512, 64, 8, 8
_BITS = re.compile(r"float(\d+)")
#: More digits than anyone types.
_LONG = 13

#: An expression and its value, for `views` to look at, or the expression and its cells.
Part = tuple[str, Any]


class Cells(str):
    """The value of a fact of this kind."""


def is_one(value: Any) -> bool:
    return hasattr(type(value), "tolist") and hasattr(type(value), "shape")


def is_of_a_library(value: Any) -> bool:
    return is_one(value) and type(value).__module__.partition(".")[0] in ("torch", "numpy")


def outline(value: Any) -> str:
    """Enough to notice that it changed."""
    try:
        return (
            f"{value.shape} {value.dtype} {value.flatten()[-_FIRST_ITEMS:].tolist()}"
            if is_of_a_library(value)
            else ""
        )
    except Exception:  # Some tensors have no cells to read.
        return ""


def is_a_module(value: Any) -> bool:
    return issubclass(type(value), getattr(sys.modules.get("torch.nn"), "Module", ()))


def parts(value: Any, about: str, depth: int) -> Iterator[Part]:
    yield f"{about}.shape", tuple(value.shape)
    if dtype := str(getattr(value, "dtype", "")):
        yield f"str({about}.dtype)", dtype
    if hasattr(value, "requires_grad"):
        yield f"{about}.requires_grad", value.requires_grad
        if value.is_leaf and value.grad is not None:
            yield f"{about}.grad", value.grad
    most, size = _MOST_CELLS if depth < 2 else _MOST_CELLS_OF_A_PART, math.prod(value.shape)
    # A matrix stays one when it is flattened, and a masked array has holes.
    is_dense = hasattr(value, "flatten") and type(value).__name__ not in ("matrix", "MaskedArray")
    if is_dense and "complex" in dtype:
        for side in ("real", "imag"):
            yield from _numbers(getattr(value, side), f"{about}.{side}", most)
    elif is_dense and ("float" in dtype or (size > MOST_ITEMS and re.search("int|bool", dtype))):
        yield from _numbers(value, about, most)
    elif size <= MOST_ITEMS:
        yield f"{about}.{'item' if is_dense and not value.shape else 'tolist'}()", value.tolist()
    else:
        yield f"{about}[:{_FIRST_ITEMS}].tolist()", value[:_FIRST_ITEMS].tolist()


def state_of(module: Any, about: str) -> Iterator[Part]:
    """What a checkpoint holds, and what a backward pass left."""
    state, parameters = module.state_dict(), dict(module.named_parameters())
    yield f"sorted({about}.state_dict())", sorted(state)
    for name in islice((each for each in state if not re.search(r"(^|\.)_", each)), _MOST_TENSORS):
        path = re.sub(r"\.(\d+)", r"[\1]", f".{name}")
        yield about + path, parameters.get(name, state[name])


def as_singles(value: Any) -> Cells | None:
    """For a float or a list of them that came from 32-bit numbers, as `loss.item()` does."""
    items = value if type(value) is list else [value]
    if not ({"torch", "numpy"} & sys.modules.keys() and 0 < len(items) <= MOST_ITEMS):
        return None
    if any(type(each) is not float for each in items) or array("f", items).tolist() != items:
        return None
    is_long = any(len(repr(each)) > _LONG for each in items)
    return _cells(items, [len(items)] * (items is value), bits=32, is_plain=True) if is_long else None


def _numbers(value: Any, about: str, most: int) -> Iterator[Part]:
    size, bits = math.prod(value.shape), _BITS.search(str(value.dtype))
    # With a common factor, the sample would miss whole columns.
    stride = next(each for each in count(size // most + 1) if each == 1 or math.gcd(each, size) == 1)
    sample = value.flatten()[::stride].tolist()
    yield about, _cells(sample, list(value.shape), int(bits[1]) if bits else 0, stride)
    if stride > 1:
        yield from _numbers(abs(value).sum(), f"abs({about}).sum()", most)


def _cells(items: list[float], shape: list[int], bits: int, stride: int = 1, is_plain: bool = False) -> Cells:
    packed = base64.b64encode(array("d", items).tobytes()).decode()
    return Cells(json.dumps([shape, bits, stride, is_plain, packed]))
