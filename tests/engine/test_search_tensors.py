"""Inputs and first weights may be drawn, under a seed. Cells are compared beyond rounding."""

import pytest

from tests.engine.harness import Sample
from tests.engine.test_suggestions import searched

LAYERS = """import torch
class Residual(torch.nn.Module):
    def __init__(self):
        super().__init__()  # pragma: no mutate
        self.inner = torch.nn.Linear(3, 3)  # pragma: no mutate
    def forward(self, x):
        return x + self.inner(x)
ONE = torch.ones(())  # pragma: no mutate
class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()  # pragma: no mutate
        self.register_buffer("by", ONE, persistent=False)
def noisy(x):
    x = x + torch.randn_like(x)  # pragma: no mutate
    return -x
def last_row(x):
    return x[-1]
"""
TESTS = """import torch
from acts import Residual, Scale, last_row, noisy
def test_residual():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    assert Residual().to(device)(torch.randn(20, 30, 3, device=device)).ndim == 3
def test_scale(): assert Scale().by == 1
def test_noisy(): assert noisy(torch.ones(3)).shape == (3,)
def test_last_row(): assert last_row(torch.ones(2, 40)).shape == (40,)
"""


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    sample = Sample(tmp_path_factory.mktemp("layers") / "shop", None)
    sample.write("acts.py", LAYERS).write("test_acts.py", TESTS)
    saved = 'self.register_buffer("by", ONE, persistent=True)'
    return sample.search(["return x - self.inner(x)", "return x", "return x[1]", saved], 8)


def test_a_module_with_random_weights_gets_a_seeded_test_with_room_for_rounding(layers):
    test = layers.find("return x - self.inner(x)").suggested_test
    assert "():\n    torch.manual_seed(0)\n" in test and ", abs=1e-" in test
    assert "forward" not in test and "cuda" not in test


def test_code_that_draws_gets_no_test_even_with_a_seed(layers):
    finding = layers.find("return x")
    assert (finding.suggested_test, "chance" in finding.unsuggested) == (None, True)


def test_a_wrong_index_shows_with_more_rows_and_unequal_cells(layers):
    assert "last_row(" in layers.find("return x[1]").suggested_test


def test_a_checkpoint_is_compared(layers):
    assert (
        "state_dict()) == []"
        in layers.find('self.register_buffer("by", ONE, persistent=True)').suggested_test
    )


def test_an_array_that_the_test_draws_gets_numpys_seed(tmp_path):
    tests = "import numpy as np, acts\ndef test_act(): assert acts.act(np.random.rand(9, 9)).ndim == 2\n"
    test = searched(tmp_path, "def act(x):\n    return -x\n", tests, "return x").suggested_test
    assert "    np.random.seed(0)\n" in test and "pytest.approx(" in test


def test_an_untyped_parameter_of_numeric_code_is_given_an_array(tmp_path):
    code = (
        "import numpy\ndef act(x, flat=False):\n    return x.ravel() if flat else x.T  # pragma: no mutate\n"
    )
    tests = "import acts\ndef test_act(): assert acts.act\n"
    assert ".shape == " in searched(tmp_path, code, tests, "def act(x, flat=True):").suggested_test


def test_dropout_is_chance_even_where_only_torchs_own_code_runs_it(tmp_path):
    code = "import torch\nclass Flip(torch.nn.Module):\n    def forward(self, x):\n        return -x\n"
    code += "def net(): return torch.nn.Sequential(torch.nn.Dropout(), Flip())  # pragma: no mutate\n"
    tests = "import torch, acts\ndef test_net():\n    assert acts.net()(torch.ones(99)).ndim == 1\n"
    test = searched(tmp_path, code, tests, "return x", seconds=3).suggested_test or ""
    assert "net()(" not in test


@pytest.mark.parametrize("made", ["memoryview(bytes([n % 256]))", "numpy.ma.array([n, 1.5], mask=[0, 1])"])
def test_what_is_only_like_an_array_is_compared_by_its_items(made, tmp_path):
    code = f"import numpy\ndef act(n):\n    n = -n\n    return {made}  # pragma: no mutate\n"
    tests = "import acts\ndef test_act(): assert acts.act(3).shape\n"
    assert ".tolist() == [" in searched(tmp_path, code, tests, "n = n").suggested_test
