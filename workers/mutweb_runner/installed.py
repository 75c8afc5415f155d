"""Finishes a built environment from inside. Run by its path, in the project's folder: MODE [ARGUMENT]."""

from __future__ import annotations

import json
import os
import shutil
import sys
import sysconfig
from importlib.metadata import Distribution, distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

_SITE = Path(sysconfig.get_path("platlib"))


def _own() -> dict[str, Distribution]:
    """What was installed from the repository, by its path there."""
    found = {}
    for each in distributions(path=[str(_SITE)]):
        url = urlsplit(json.loads(each.read_text("direct_url.json") or "{}").get("url", ""))
        if url.scheme == "file":
            found[os.path.relpath(unquote(url.path))] = each
    return found


def describe(output: str) -> None:
    described = {
        path: {
            "name": each.metadata["Name"],
            "requires": each.requires or [],
            "extras": each.metadata.get_all("Provides-Extra") or [],
        }
        for path, each in _own().items()
    }
    Path(output).write_text(json.dumps(described))


def graft() -> None:
    """Tests import the source, so it needs what only the installed package has, such as a compiled module."""
    for path, each in _own().items():
        for file in each.files or []:
            if len(file.parts) < 2 or {"..", "__pycache__"} & set(file.parts):
                continue
            roots = (Path(path, folder) for folder in ("src", "", "python", "lib"))
            root = next((root for root in roots if any((root / file.parts[0]).glob("*.py"))), None)
            if root and not os.path.lexists(root / file):
                (root / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(_SITE / file, root / file)


def chain(other: str) -> None:
    """Makes the packages and scripts of another environment, of the same Python, part of this one."""
    site = Path(other) / _SITE.relative_to(sys.prefix)
    # Named to be read last, so that the project's own packages come first.
    (_SITE / "zz_dependencies.pth").write_text(f"import site; site.addsitedir({str(site)!a})\n")
    for script in Path(other, "bin").iterdir():
        if script.is_file() and not os.path.lexists(ours := Path(sys.prefix, "bin", script.name)):
            shutil.copy2(script, ours)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
