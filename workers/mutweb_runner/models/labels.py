"""Which output of a classifier stands for which of the user's labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from mutweb_runner.declared import DoesNotApply, ProjectFailed, as_labels
from mutweb_runner.models.data import Data


@dataclass
class Labels:
    names: list[str]
    #: Each row's true output.
    outputs: Tensor
    #: For a model with one output, the value above which it means the second class.
    boundary: float | None

    @classmethod
    def of(
        cls,
        model: Any,
        data: Data,
        scores: Tensor,
        declared: Sequence[str] | None = None,
        seen: Sequence[Any] = (),
    ) -> Labels:
        """`seen` are further labels that the model knows, such as those that it was trained on."""
        count = max(2, scores.shape[1])
        targets = as_labels([_from_one_hot(target, count) for target in data.targets])
        if declared and len(declared) != count:
            raise ProjectFailed(f"`classes` names {len(declared)} classes, but the model has {count}")
        own = getattr(getattr(model, "config", None), "id2label", None) or {}
        offered = (declared, [own[key] for key in sorted(own)], data.names, getattr(model, "classes", None))
        known = [
            list(map(str, each)) for each in offered if isinstance(each, (list, tuple)) and len(each) == count
        ]
        present = {*targets, *seen}
        are_indices = all(label in range(count) for label in present)
        naming = [names for names in known if set(map(_spelled, present)) <= set(names)]
        if are_indices and not (declared and naming[:1] == known[:1]):
            names, outputs = known[0] if known else list(map(str, range(count))), list(map(int, targets))
        else:
            if (
                not naming
                and len(stray := [each for each in present if each not in range(count)])
                == 1
                < len(present)
                > count
            ):
                raise DoesNotApply(
                    f"the target {stray[0]!r} is none of the model's {count} classes: leave its rows out"
                )
            if not naming and (declared or len(present) != count):
                sample = ", ".join(sorted(map(_spelled, present))[:10])
                raise DoesNotApply(
                    f"nothing says which of the model's {count} outputs stands for which label ({sample}): "
                    "list the labels in order as `classes` in the declaration"
                )
            names = naming[0] if naming else list(map(_spelled, sorted(present)))
            places = {name: index for index, name in enumerate(names)}
            outputs = [places[_spelled(target)] for target in targets]
        is_probability = bool(((scores >= 0) & (scores <= 1)).all())
        boundary = None if scores.shape[1] > 1 else 0.5 if is_probability else 0.0
        return cls(names, torch.tensor(outputs, device=scores.device), boundary)

    def widened(self, scores: Tensor) -> Tensor:
        """With one column for each class."""
        return (
            scores
            if self.boundary is None
            else torch.cat([torch.full_like(scores, self.boundary), scores], 1)
        )


def margins(scores: Tensor, outputs: Tensor) -> Tensor:
    """How far these outputs lead the best other one: 0 for a tie."""
    others = scores.scatter(1, outputs[:, None], float("-inf"))
    return scores.gather(1, outputs[:, None])[:, 0] - others.amax(1)


def _spelled(label: Any) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _from_one_hot(target: Any, count: int) -> Any:
    is_one_hot = isinstance(target, list) and target.count(1) == 1 and target.count(0) == count - 1
    return target.index(1) if is_one_hot else target
