"""Loads the mutated files with their expressions watched. On disk they stay as they are."""

from __future__ import annotations

import ast
import builtins
import os
import warnings
from collections import defaultdict
from collections.abc import Collection, Sequence
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import CodeType
from typing import Any, NamedTuple

from mutweb_contract.messages import LineEdit
from mutweb_runner.infection.following import Follower
from mutweb_runner.infection.locating import Locator
from mutweb_runner.infection.origins import origin_of
from mutweb_runner.infection.spots import Spot, call_of, name_of, spots_of
from mutweb_runner.startup import COPY

_ENTER, _NOTE = "__mutweb_enter__", "__mutweb_note__"


class _Watched(NamedTuple):
    code: CodeType
    mutants: list[int]


def follow(edits: Sequence[LineEdit]) -> Follower:
    """Before any of their files is imported. Mutants are known by their places in `edits`."""
    follower = Follower()
    by_file: dict[str, dict[int, LineEdit]] = defaultdict(dict)
    for mutant, edit in enumerate(edits):
        by_file[os.path.join(COPY, edit.path)][mutant] = edit
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        watched = {file: _watched(file, own, follower) for file, own in by_file.items()}
    get_code = SourceFileLoader.get_code

    def get_watched_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if not (found := watched.get(os.path.realpath(loader.path))):
            return get_code(loader, name)
        follower.note_loading(found.mutants)
        return found.code

    vars(builtins).update({_ENTER: follower.enter, _NOTE: follower.note})
    SourceFileLoader.get_code = get_watched_code  # type: ignore[method-assign, assignment]
    return follower


def _watched(file: str, edits: dict[int, LineEdit], follower: Follower) -> _Watched | None:
    with open(file, "rb") as content:
        source = decode_source(content.read())
    try:
        tree = ast.parse(source)
        locator, spots = Locator(source, tree), spots_of(tree)
        changes = {mutant: change for mutant, edit in edits.items() if (change := locator.change(edit))}
        origins = {m: origin for m, change in changes.items() if (origin := origin_of(*change, spots))}
        chosen = _reached_from({origin.spot.whole for origin in origins.values()}, spots.values())
        follower.watch(chosen, origins)
        return _Watched(compile(_noting(tree, chosen), file, "exec", dont_inherit=True), list(origins))
    except (SyntaxError, RecursionError):
        return None


def _reached_from(wholes: set[Spot], spots: Collection[Spot]) -> list[Spot]:
    """With the expressions that read what they store, and the parts of all."""
    names = {name for whole in wholes for name in whole.stored_as}
    readers = {spot.whole for spot in spots if names & {name_of(spot.node), name_of(spot.augments)}}
    return [part for whole in wholes | readers for part in whole.family()]


def _noting(tree: ast.Module, spots: Sequence[Spot]) -> ast.Module:
    """A copy, since recipes are made from the nodes as they are."""
    by_node = {spot.node: spot for spot in spots}

    def copied(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(copied, node))
        if not isinstance(node, ast.AST):
            return node
        copy: Any = ast.copy_location(type(node)(**{k: copied(v) for k, v in ast.iter_fields(node)}), node)
        if not (spot := by_node.get(node)):  # type: ignore[call-overload]
            return copy
        key = ast.Constant(spot.key)
        return ast.copy_location(call_of(_NOTE, key if spot.parent else call_of(_ENTER, key), copy), node)

    module: ast.Module = copied(tree)
    return ast.fix_missing_locations(module)
