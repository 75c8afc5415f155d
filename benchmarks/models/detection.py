"""How well the label change rate tells FGSM inputs from normal ones, on LeNet and MNIST."""

from statistics import mean

import torch
from sklearn.metrics import roc_auc_score
from torch.nn import functional

from benchmarks.models import sources
from benchmarks.models.trained import trained
from mutweb_runner.screening import SUSPICIOUS, Screen

#: The second is the authors' 0.35, which is in standard deviations of MNIST's pixels (0.3081).
_STEPS = (0.05, 0.108, 0.2, 0.35)
_ROWS = 1000


def main() -> None:
    model, (pictures, labels) = trained("lenet-mnist"), sources.mnist("t10k")
    # The screen is calibrated on some test inputs, and judged on others.
    pictures, labels = pictures[: 2 * _ROWS], labels[: 2 * _ROWS]
    screen = Screen(model, (pictures[0::2], labels[0::2]), mutants=500, rate=0.05)
    pictures, labels = pictures[1::2].clone().requires_grad_(), labels[1::2]
    is_right = model(pictures).argmax(1) == labels
    [gradient] = torch.autograd.grad(
        functional.cross_entropy(model(pictures), labels, reduction="sum"), pictures
    )
    # Like the authors, this counts an input that the model gets wrong as no normal one.
    normal = screen.rates(pictures.detach()[is_right])
    print(f"Accuracy {is_right.float().mean():.1%}; threshold {screen.threshold:.3f}")
    print(
        "| Inputs | Count | Mean rate | AUROC | Called suspicious | Mutants met |\n|---|---|---|---|---|---|"
    )

    def row(name: str, inputs: torch.Tensor) -> None:
        rates, checked = screen.rates(inputs), screen.check(inputs)
        area = (
            f"{roc_auc_score([0] * len(normal) + [1] * len(rates), normal + rates):.3f}"
            if name != "Normal"
            else ""
        )
        flagged, met = (
            mean(each.verdict == SUSPICIOUS for each in checked),
            mean(each.mutants for each in checked),
        )
        print(
            f"| {name} | {len(rates)} | {mean(rates):.1%} | {area} | {flagged:.0%} | {met:.0f} |", flush=True
        )

    row("Normal", pictures.detach()[is_right])
    row("Wrongly labelled", pictures.detach()[~is_right])
    for step in _STEPS:
        crafted = (pictures.detach() + step * gradient.sign()).clamp(0, 1)
        row(f"FGSM, ε = {step}", crafted[is_right & (model(crafted).argmax(1) != labels)])
