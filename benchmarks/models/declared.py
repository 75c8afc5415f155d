"""The functions that the benchmarks declare as `load`, `data` and `train`."""

import importlib
import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.models.networks import LeNet, RowReader, fit

#: Whoever starts the benchmark has put the files there.
_FILES = Path(os.environ.get("MODEL_FILES", ""))
_DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
REMOVED = (1, 5, 8)


def lenet() -> nn.Module:
    return _with_weights(LeNet(), "lenet-fashion.pt")


def lstm() -> nn.Module:
    return _with_weights(RowReader(), "lstm-fashion.pt")


def fashion() -> Any:
    return torch.load(_FILES / "fashion-test.pt")


def fashion_without_some_classes() -> tuple[Tensor, Tensor]:
    pictures, labels = fashion()
    kept = ~torch.isin(labels, torch.tensor(REMOVED))
    return pictures[kept], labels[kept]


def digits() -> Any:
    return torch.load(_FILES / "mnist-t10k.pt")


def training_digits() -> Any:
    return torch.load(_FILES / "mnist-train.pt")


def train_lenet(inputs: Tensor, targets: Tensor, seed: int) -> nn.Module:
    return fit(LeNet, inputs, targets, seed, epochs=2)


def resnet() -> Any:
    return importlib.import_module("timm").create_model("resnet18.a1_in1k", pretrained=True)


def imagenet() -> Any:
    return torch.load(_FILES / "imagenet.pt")


def distilbert() -> Any:
    return importlib.import_module("transformers").AutoModelForSequenceClassification.from_pretrained(
        _DISTILBERT
    )


def sentences() -> Any:
    tokeniser = importlib.import_module("transformers").AutoTokenizer.from_pretrained(_DISTILBERT)
    rows = [line.split("\t") for line in (_FILES / "sst2.tsv").read_text().splitlines()]

    def padded(batch: list[list[str]]) -> Any:
        encoded = tokeniser([text for text, _ in batch], padding=True, return_tensors="pt")
        return {**encoded, "labels": torch.tensor([int(label) for _, label in batch])}

    by_length: Any = sorted(rows, key=lambda row: len(row[0]))
    return torch.utils.data.DataLoader(by_length, 32, collate_fn=padded)


def _with_weights(model: nn.Module, file: str) -> nn.Module:
    model.load_state_dict(torch.load(_FILES / file))
    return model
