"""Packages that compute with PyTorch or NumPy, each as one change. See docs/suggestions.md."""

from pathlib import Path

from benchmarks.changes import FOLDER, Change
from benchmarks.samples import BASE, Sample
from benchmarks.subjects import environment_with

_TEST_REQUIREMENTS = [
    *("pytest==8.3.5", "pytest-cov==7.1.0", "torch==2.13.0", "numpy==2.4.6", "scipy==1.17.1"),
    *("einops==0.8.2", "einx==0.4.3", "packaging==25.0", "tqdm==4.70.2", "beartype==0.23.1"),
    *("jaxtyping==0.3.11", "opt-einsum==3.4.0", "parameterized==0.9.0", "torch-einops-utils==0.2.12"),
]


def python_with_torch() -> Path:
    return environment_with(_TEST_REQUIREMENTS, FOLDER / "venv-numeric")


def _samples(releases: str) -> list[Change]:
    named = (each.split("-") for each in releases.split())
    return [Sample(name, BASE, version, python_with_torch) for name, version in named]


DEVELOPMENT = _samples("""
    pytorch_warmup-0.2.0 ema_pytorch-0.8.3 torch_cubic_spline_grids-0.6.0
    torch_image_interpolation-0.6.0 torch_fourier_rescale-0.6.0 pytorch_revgrad-0.2.0
    unfoldnd-0.2.3 hypll-0.1.1 pytorch_cpr-0.3.1
    findiff-0.16.1 npx-0.1.8 scikit_fuzzy-0.5.0
    vg-2.0.0 splines-0.3.3
""")
HELD_OUT = _samples("""
    entmax-1.0 torchist-1.0.1 torch_grid_utils-0.6.0
    torch_fourier_shift-0.6.0 torch_affine_utils-0.6.0 pytorch_minimize-0.1.0
    normflows-1.7.3 torchpwl-0.2.0 transforms3d-0.4.2
    pydoe3-1.6.2 cmaes-0.13.1 circle_fit-0.2.1
    dvg_ringbuffer-1.1.0 weightedstats-0.4.1
""")
