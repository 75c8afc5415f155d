"""How a project writes its tests: where a new file goes, and which quotes it uses."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mutweb_engine.sandbox import files

STRING = re.compile(r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\"""")


@dataclass(frozen=True)
class Style:
    path: str
    double_quotes: bool

    @classmethod
    def beside(cls, root: Path, source: str, tests: Sequence[str]) -> "Style":
        """A new file next to the one whose tests run the code most."""
        model = PurePosixPath(Counter(tests).most_common(1)[0][0] if tests else "test_.py")
        module = PurePosixPath(source)
        stem = re.sub(r"\W", "_", module.parent.name if module.stem == "__init__" else module.stem).strip("_")
        form = "{}_test.py" if model.name.endswith("_test.py") else "test_{}.py"
        names = (form.format(f"{stem}_gaps{f'_{number}' * (number > 1)}") for number in range(1, 1000))
        path = next(each for name in names if not files.status(root, each := str(model.with_name(name))))
        text = files.read(root, str(model), 100_000)
        return cls(path, double_quotes=text.count(b'"') - 3 * text.count(b'"""') >= text.count(b"'"))

    def quoted(self, code: str) -> str:
        def double(string: re.Match[str]) -> str:
            text = string[0]
            return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text

        changed = STRING.sub(double, code) if self.double_quotes else code
        return changed if means_the_same(changed, code) else code


def means_the_same(one: str, other: str) -> bool:
    try:
        return ast.dump(ast.parse(one)) == ast.dump(ast.parse(other))
    except SyntaxError:
        return False
