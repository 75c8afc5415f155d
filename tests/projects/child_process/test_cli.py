import multiprocessing
import subprocess
import sys

from pkg import cli


def test_module():
    assert subprocess.check_output([sys.executable, "-m", "pkg.cli", "4"]) == b"8\n"


def test_without_our_environment(tmp_path):
    command = [sys.executable, "-I", "-c", f"{FIND_PKG}; import pkg.cli; print(pkg.cli.isolated(4))"]
    assert subprocess.check_output(command, env={}, cwd=tmp_path) == b"104\n"


def test_in_a_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(cli.forked, [10]) == 7


FIND_PKG = f"import sys; sys.path.append({cli.__file__.removesuffix('pkg/cli.py')!r})"
