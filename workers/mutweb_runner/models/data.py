"""Test data in any of the shapes that the contract allows, as rows that can be taken in any order."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, RandomSampler

from mutweb_runner.declared import MAX_ROWS, DoesNotApply, ProjectFailed, not_pairs, split_batch

_READ_AT_ONCE = 256


@dataclass
class Inputs:
    """A model's arguments, by position or by name. Each is a tensor or a list, with one entry a row."""

    columns: dict[int | str, Any]

    @classmethod
    def of(cls, given: Any) -> Inputs:
        if isinstance(given, Inputs):
            return given
        if isinstance(given, Mapping):
            return cls({name: _column(value) for name, value in given.items()})
        is_several = isinstance(given, tuple) and all(getattr(each, "ndim", 0) for each in given)
        return cls(dict(enumerate(map(_column, given if is_several else [given]))))

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def take(self, rows: Tensor) -> Inputs:
        """A copy, since a model may work in place."""
        return Inputs(
            {
                key: column[rows] if torch.is_tensor(column) else [column[row] for row in rows.tolist()]
                for key, column in self.columns.items()
            }
        )

    def to(self, device: torch.device, floats: torch.dtype) -> Inputs:
        return Inputs(
            {
                key: column.to(device, floats if column.is_floating_point() else None)
                if torch.is_tensor(column)
                else column
                for key, column in self.columns.items()
            }
        )

    def typed_as(self, other: Inputs) -> Inputs:
        """For numbers from JSON or a list, which have no types of their own."""
        types = {key: column.dtype for key, column in other.columns.items() if torch.is_tensor(column)}
        return Inputs(
            {
                key: each.to(types[key]) if torch.is_tensor(each) and key in types else each
                for key, each in self.columns.items()
            }
        )

    def given_to(self, model: Any) -> Any:
        if _takes_one_dict(model.__class__, tuple(self.columns)):
            return model(self.columns)
        positional = [column for key, column in self.columns.items() if isinstance(key, int)]
        return model(*positional, **{k: column for k, column in self.columns.items() if isinstance(k, str)})

    def layout(self) -> str:
        """Inputs with the same layout can share a batch."""
        return ", ".join(
            (f"{key}: " if isinstance(key, str) else "")
            + (f"{column.dtype} of shape {tuple(column.shape[1:])}" if torch.is_tensor(column) else "a list")
            for key, column in self.columns.items()
        )


@dataclass
class Data:
    #: More than one where batches were padded to different lengths.
    blocks: list[Inputs]
    targets: list[Any]
    #: The data set's own names for its label indices.
    names: list[str] | None = None

    @classmethod
    def of(cls, given: Any, source: str) -> Data:
        blocks: list[Inputs] = []
        targets: list[Any] = []
        for batch in _batches(given, source):
            arguments, own_targets = split_batch(batch, source)
            inputs = Inputs.of(arguments)
            for column in inputs.columns.values():
                if len(column) != len(own_targets):
                    raise ProjectFailed(
                        f"{source} returned {len(column)} inputs but {len(own_targets)} targets"
                    )
            blocks += [inputs] if len(inputs) else []
            targets += own_targets.tolist() if hasattr(own_targets, "tolist") else list(own_targets)
            if len(targets) > MAX_ROWS:
                raise ProjectFailed(f"{source} returned more than {MAX_ROWS:,} rows")
        if not blocks:
            raise DoesNotApply(f"{source} returned no rows")
        while not hasattr(given, "classes") and hasattr(given, "dataset"):
            given = given.dataset
        names = getattr(given, "classes", None)
        joined = [_joined(list(alike)) for _, alike in groupby(blocks, Inputs.layout)]
        return cls(joined, targets, list(map(str, names)) if isinstance(names, (list, tuple)) else None)

    def spans(self) -> Iterator[tuple[int, Inputs]]:
        """Each block, after the number of its first row."""
        start = 0
        for block in self.blocks:
            yield start, block
            start += len(block)

    def width(self, classifies: bool) -> int:
        """The fewest outputs that a model of these targets has."""
        first = self.targets[0] if self.targets else ()
        if hasattr(first, "__len__") and not isinstance(first, str) and getattr(first, "ndim", True):
            return len(first)
        return len(set(map(str, self.targets))) if classifies else 1

    def row(self, row: int) -> Inputs:
        start, block = next((start, block) for start, block in self.spans() if row < start + len(block))
        return block.take(torch.tensor([row - start]))


@cache
def _takes_one_dict(kind: Any, keys: tuple[int | str, ...]) -> bool:
    """As `forward(self, batch)` does."""
    if issubclass(kind, torch.jit.ScriptModule) or not all(isinstance(key, str) for key in keys):
        return False
    _, *parameters = inspect.signature(kind.forward).parameters.values()
    return (
        len(parameters) == 1
        and parameters[0].name not in keys
        and parameters[0].kind is not parameters[0].VAR_KEYWORD
    )


def _batches(given: Any, source: str) -> Any:
    if isinstance(given, Mapping) or (isinstance(given, (tuple, list)) and len(given) == 2):
        return [given]
    if isinstance(given, DataLoader):
        if isinstance(given.sampler, RandomSampler):
            # Rows are reported by their place in the data set.
            return DataLoader(given.dataset, given.batch_size, collate_fn=given.collate_fn)
        return given
    is_indexed = hasattr(given, "__getitem__") and not isinstance(given, (torch.nn.Module, Tensor, str))
    if is_indexed or isinstance(given, IterableDataset):
        return DataLoader(given, _READ_AT_ONCE)
    raise not_pairs(source)


def _column(values: Any) -> Any:
    if torch.is_tensor(values):
        return values.detach().cpu()
    if hasattr(values, "__array__") and (array := values.__array__()).dtype.kind in "biuf":
        # Copied, since torch refuses a reversed view.
        return torch.as_tensor(array.copy())
    rows = values.__array__().tolist() if hasattr(values, "__array__") else list(values)
    try:
        return torch.stack(rows) if rows and torch.is_tensor(rows[0]) else torch.as_tensor(rows)
    except (TypeError, ValueError, RuntimeError):
        # Texts, or rows of different lengths: the model takes them as they are.
        return rows


def _joined(blocks: list[Inputs]) -> Inputs:
    def join(parts: list[Any]) -> Any:
        return torch.cat(parts) if torch.is_tensor(parts[0]) else [row for part in parts for row in part]

    if len(blocks) == 1:
        return blocks[0]
    return Inputs({key: join([block.columns[key] for block in blocks]) for key in blocks[0].columns})
