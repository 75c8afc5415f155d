"""Values that change how fast a program is, and not what it gives."""

import re

import libcst as cst

from mutweb_engine.names import written
from mutweb_engine.site import Site
from mutweb_engine.suppression.base import SETTINGS, assigned_name, calls, is_named, keyword_of, rule, tunes
from mutweb_engine.syntax import last_name, targets_of

_SLEEP = re.compile(
    r"(time|asyncio|trio|anyio|gevent|eventlet)\.sleep|.*\.set(default)?timeout|tenacity\.wait_\w+"
)
_DURATION = re.compile(
    r"(?i)(\w*_)?(timeout|backoff|jitter|sleep|(retry|poll|polling|reconnect|initial|base|max|min)_(delay|interval|wait))"
    r"(_(s|ms|secs?|seconds|factor|time))?|delay|retry_after"
)
_MEMOISER = re.compile(
    r"functools\.cache|.*\.lru_cache|cachetools\.(func\.)?(\w+Cache|\w+_cache)|.*\.\w*Cache"
)
_SIZE = re.compile(
    r"(?i)(\w*_)?((cache|buf|buffer|pool|read)_?(max_?)?(size|capacity)|initial_capacity|max_?cache\w*)"
    r"|buffering|max_workers|n_jobs|pool_(maxsize|connections)|\w+_maxsize|(\w*_)?chunksize"
)
_HINT = re.compile(
    r"(?i)_?(\w*_)?(device|non_blocking|pin_memory|num_workers|persistent_workers|prefetch_factor)"
    r"|map_location|memory_format"
)
_MACHINE = re.compile(
    r"torch\.(device|set_num_(interop_)?threads|set_float32_matmul_precision|backends\..*"
    r"|(cuda|mps|xpu|accelerator)\.(is_available|device_count|empty_cache|synchronize|set_device|current_\w+))"
)
_DEVICE = re.compile(r"""(?i)[\w.]*device|['"](cpu|cuda|mps)[:\d]*['"]""")


@rule("timing", "Tests do not wait for sleeps, timeouts and retry delays.", cst.Call, *SETTINGS)
def timing(site: Site) -> bool:
    return calls(site, _SLEEP) or _bounds_a_wait(site) or tunes(site, _DURATION)


@rule("capacity", "The size of a cache, a buffer or a pool changes only speed.", *SETTINGS)
def capacity(site: Site) -> bool:
    sizes_a_cache = calls(site.parent, _MEMOISER) and keyword_of(site) in ("", "maxsize", "capacity")
    # In `lru_cache(8)(lambda: ...)` the function is the argument of another call.
    wraps = isinstance(site.node, cst.Arg) and isinstance(site.node.value, cst.Lambda)
    return (sizes_a_cache and not wraps) or tunes(site, _SIZE)


@rule(
    "torch-hints",
    "Devices, loader workers and pinned memory change where and how fast torch computes.",
    *(cst.Call, cst.Expr, cst.Comparison, *SETTINGS),
)
def torch_hints(site: Site) -> bool:
    node = site.node
    if "torch" not in site.tree.names.packages:
        return False
    if isinstance(node, cst.Call):
        return calls(site, _MACHINE)
    if isinstance(node, cst.Comparison):
        other = node.comparisons[0].comparator
        return isinstance(other, cst.SimpleString) and bool(_DEVICE.fullmatch(site.code(other)))
    if isinstance(node, cst.Arg) and last_name(site.parent_node or node) in ("to", "cuda"):
        is_index = last_name(site.parent_node or node) == "cuda"
        return bool(is_index or _DEVICE.fullmatch(site.code(node.value)) or _HINT.fullmatch(keyword_of(site)))
    if isinstance(node, cst.Expr | cst.Assign) and _only_moves(site, node):
        return True
    sets_backend = any(is_named(site, target, _MACHINE) for target in targets_of(node))
    return sets_backend or tunes(site, _HINT) or bool(_HINT.fullmatch(assigned_name(site)))


def _bounds_a_wait(site: Site) -> bool:
    """The number in `event.wait(5)` and `thread.join(3)`."""
    waits = isinstance(site.parent_node, cst.Call) and last_name(site.parent_node) in ("wait", "join")
    return waits and isinstance(site.node, cst.Arg) and isinstance(site.node.value, cst.BaseNumber)


def _only_moves(site: Site, statement: cst.Expr | cst.Assign) -> bool:
    """As `model.cuda()` and `x, y = x.to(device), y.to(device)` do."""
    value, moved = statement.value, []
    for call in [element.value for element in value.elements] if isinstance(value, cst.Tuple) else [value]:
        if not (isinstance(call, cst.Call) and isinstance(call.func, cst.Attribute)):
            return False
        to_device = last_name(call) == "to" and call.args and _DEVICE.fullmatch(site.code(call.args[0].value))
        moves = to_device or last_name(call) in ("cuda", "cpu", "pin_memory")
        others = (keyword_of(site.child(argument)) for argument in call.args[1:])
        if not moves or not all(map(_HINT.fullmatch, others)):
            return False
        moved.append(written(call.func.value))
    rebound = [re.findall(r"[\w.]+", site.code(target)) for target in targets_of(statement)]
    return rebound in ([], [moved]) and not re.search(r"[?(]", "".join(moved))
