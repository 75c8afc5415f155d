"""Tells letters, packets and boxes apart by their thickness and weight."""

import torch
from torch import Tensor, nn

TYPICAL = torch.tensor([[-1.5, -1.0], [0.0, 0.5], [1.5, -0.5]])


def measurements(per_class: int, noise: float, seed: int) -> tuple[Tensor, Tensor]:
    classes = torch.arange(len(TYPICAL)).repeat(per_class)
    scatter = torch.randn(len(classes), 2, generator=torch.Generator().manual_seed(seed))
    return TYPICAL[classes] + noise * scatter, classes


def train_data() -> tuple[Tensor, Tensor]:
    return measurements(per_class=100, noise=0.9, seed=1)


def test_data() -> tuple[Tensor, Tensor]:
    return measurements(per_class=30, noise=0.45, seed=2)


def train(inputs: Tensor, targets: Tensor, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, len(TYPICAL)))
    loss = nn.CrossEntropyLoss(weight=torch.tensor([12.0, 1.0, 1.0]))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.05)
    for _ in range(60):
        optimiser.zero_grad()
        loss(model(inputs), targets).backward()
        optimiser.step()
    return model
