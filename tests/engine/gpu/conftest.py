"""These tests need CUDA. `make gpu` runs them, and fails where there is none."""

import pytest


@pytest.fixture(autouse=True)
def cuda():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    torch.set_num_threads(1)
