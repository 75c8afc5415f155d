import subprocess

from mutweb_engine.mutants import mutants_of
from mutweb_engine.source import Source
from tests.engine.harness import Sample

CODE = "# -*- coding: latin-1 -*-\r\ndef fee(n):\r\n    return 'é' if n >= 5 else 'a'".encode("latin-1")


def test_show_gives_a_patch_and_apply_can_be_undone(tmp_path):
    sample, file = Sample(tmp_path / "shop", None).commit().write("fees.py", CODE), tmp_path / "shop/fees.py"
    mutant = next(each for each in mutants_of(Source("fees.py", CODE)) if b"n > 5" in each.content())
    patch = sample.mutweb("show", mutant.id[:8].upper(), text=False).stdout
    assert file.read_bytes() == CODE
    assert sample.mutweb("apply", mutant.id, "--only", "fees.py", text=False).returncode == 0
    assert file.read_bytes() == CODE.replace(b">=", b">")
    again = sample.mutweb("apply", mutant.id)
    assert (again.returncode, "--undo" in again.stderr) == (2, True)
    assert sample.mutweb("apply", mutant.id, "--undo").returncode == 0
    assert file.read_bytes() == CODE
    subprocess.run(["git", "apply"], input=patch, cwd=sample.folder, check=True, capture_output=True)
    assert file.read_bytes() == mutant.content()
