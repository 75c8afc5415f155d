import os
from pathlib import Path


def test_total():
    source, cache = Path("tool.py").absolute(), Path(os.environ["CACHE"])
    if not cache.exists():
        cache.write_text(source.read_text())
    names = {}
    exec(compile(cache.read_text(), source, "exec"), names)
    assert names["TOTAL"] == 2
