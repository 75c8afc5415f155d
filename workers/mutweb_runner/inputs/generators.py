"""The random generators of numpy and torch, which draw without a call that Python sees."""

from __future__ import annotations

import pickle
import re
import sys
from collections.abc import Iterable
from typing import Any

from mutweb_runner.inputs.naming import path_of_module

_GENERATOR = re.compile(r"(numpy\.random|torch)[\w.]*\.(Generator|RandomState)")


def kept_by_the_project() -> list[Any]:
    if not {"numpy.random", "torch"} & sys.modules.keys():
        return []
    own = (module for name, module in list(sys.modules.items()) if path_of_module(name))
    values = (value for module in own for value in list(vars(module).values()))
    return [each for each in values if _GENERATOR.fullmatch(f"{type(each).__module__}.{type(each).__name__}")]


def states(kept: Iterable[Any]) -> list[Any]:
    """Of the shared ones too."""
    torch = sys.modules.get("torch")
    shared = filter(None, [sys.modules.get("numpy.random"), torch and torch.default_generator])
    found = (
        each.get_state() if hasattr(each, "get_state") else each.bit_generator.state
        for each in [*shared, *kept]
    )
    return [each.tolist() if hasattr(each, "tolist") else pickle.dumps(each) for each in found]
