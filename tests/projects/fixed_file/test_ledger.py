import os
import time
from pathlib import Path

import ledger
import pytest


@pytest.mark.parametrize("name", ["first", "second"])
def test_writes(name):
    path = Path(os.environ["LEDGER"])
    assert getattr(ledger, name)(path)
    time.sleep(0.03)
    assert path.read_text() == name
