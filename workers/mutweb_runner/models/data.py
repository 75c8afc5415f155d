"""Test data in any of the shapes that the contract allows, as rows that can be taken in any order."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, RandomSampler

from mutweb_runner.declared import MAX_ROWS, DoesNotApply, ProjectFailed

_TARGET_KEYS = ("labels", "label", "targets", "target", "y")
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

    def given_to(self, model: Any) -> Any:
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
            inputs, own_targets = _split(batch, source)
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
        names = getattr(getattr(given, "dataset", given), "classes", None)
        joined = [_joined(list(alike)) for _, alike in groupby(blocks, Inputs.layout)]
        return cls(joined, targets, list(map(str, names)) if isinstance(names, (list, tuple)) else None)

    def spans(self) -> Iterator[tuple[int, Inputs]]:
        """Each block, after the number of its first row."""
        start = 0
        for block in self.blocks:
            yield start, block
            start += len(block)

    def row(self, row: int) -> Inputs:
        start, block = next((start, block) for start, block in self.spans() if row < start + len(block))
        return block.take(torch.tensor([row - start]))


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
    raise _not_pairs(source)


def _split(batch: Any, source: str) -> tuple[Inputs, Any]:
    if isinstance(batch, Mapping) and (key := next((key for key in _TARGET_KEYS if key in batch), None)):
        return Inputs.of({name: value for name, value in batch.items() if name != key}), batch[key]
    if not isinstance(batch, (tuple, list)) or len(batch) < 2 or not hasattr(batch[-1], "__len__"):
        raise _not_pairs(source)
    return Inputs.of(batch[0] if len(batch) == 2 else tuple(batch[:-1])), batch[-1]


def _not_pairs(source: str) -> ProjectFailed:
    return ProjectFailed(f"{source} must return (inputs, targets), or a Dataset or DataLoader of such pairs")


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
