"""Drafts a model's declaration from the project's source, without running any of it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import libcst as cst

from mutweb_engine.project import Project
from mutweb_engine.source import MAX_SOURCE_BYTES, Source, Tree, Unreadable
from mutweb_engine.syntax import last_name

_DATA = "(data|set|loader|split|batches|examples|samples)"
#: The first pattern that some function's name matches wins.
_NAMES = {
    "load": [
        "^load(_model|_net)?$",
        "^(load|get|build|make|create).*(model|net|classifier|regressor)",
        "^(pre)?trained",
    ],
    "data": [
        f"(^|_)test.*{_DATA}|{_DATA}.*_test",
        f"(^|_)(val|eval|held|hold).*{_DATA}|{_DATA}.*_(val|eval)",
    ],
    "train": ["^(train|fit)$", "^(train|fit)_"],
    "train_data": [f"(^|_)train.*{_DATA}|{_DATA}.*_train"],
}
_SIGNATURES = {
    "load": "() -> a trained torch.nn.Module",
    "data": "() -> (inputs, targets), a Dataset or a DataLoader",
    "train": "(inputs, targets, seed) -> a trained Module, or an object with .predict",
    "train_data": "as `data`",
}
_LOADS = re.compile("load|pretrained")
_TAKES_A_MODEL = re.compile(r"def \w+\(\s*(model|net|network|module|args|config)\b")
_WEIGHTS = (".safetensors", ".pt", ".pth")
_REGRESSION = re.compile(
    "MSELoss|mse_loss|L1Loss|l1_loss|HuberLoss|Regressor|Regression(?<!LogisticRegression)"
)
_CLASSIFICATION = re.compile("CrossEntropy|cross_entropy|NLLLoss|nll_loss|BCE|Classifi")


@dataclass(frozen=True)
class _Definition:
    reference: str
    path: str
    #: The numbers of positional arguments that it can be called with.
    takes: range
    is_module: bool
    text: str


@dataclass
class Draft:
    name: str = "model"
    task: str = "classification"
    values: dict[str, str] = field(default_factory=dict)
    paths: list[str] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return "data" in self.values and bool({"load", "train"} & self.values.keys())

    def __str__(self) -> str:
        def quoted(value: object) -> str:
            return json.dumps(value, ensure_ascii=False)

        lines = [f"[tool.mutweb.models.{self.name}]", f'task = "{self.task}"']
        for key, signature in _SIGNATURES.items():
            given = self.values.get(key)
            lines.append(
                f"{key} = {quoted(given)}" if given else f'# {key} = "module:function"  # {signature}'
            )
        lines += [f"weights = {quoted(self.values['weights'])}"] if "weights" in self.values else []
        return "\n".join([*lines, *([f"paths = {quoted(self.paths)}"] if self.paths else []), ""])


def draft(project: Project) -> Draft:
    texts: dict[str, str] = {}
    definitions: list[_Definition] = []
    for path in project.mutable_files():
        local = Path(path).relative_to(project.subfolder)
        try:
            with (project.root / path).open("rb") as file:
                tree = Tree(Source(path, file.read(MAX_SOURCE_BYTES + 1)))
        except (Unreadable, RecursionError):
            continue
        texts[local.as_posix()] = tree.source.text
        definitions += _definitions(tree, local, (project.directory / "src/__init__.py").exists())
    found = {key: each for key in _NAMES if (each := _best(key, definitions))}
    if not {"train", "train_data"} <= found.keys():
        found = {key: each for key, each in found.items() if not key.startswith("train")}
    modules, made = [each for each in definitions if each.is_module], Draft()
    files = [Path(path).relative_to(project.subfolder).as_posix() for path in project.files_ending(_WEIGHTS)]
    if (
        "load" not in found
        and len(files) == 1
        and len(bare := [each for each in modules if 0 in each.takes]) == 1
    ):
        found["load"], made.values["weights"] = bare[0], files[0]
    elif "load" in found and len(files) == 1 and not _LOADS.search(found["load"].text.partition("(")[2]):
        made.values["weights"] = files[0]
    made.values |= {key: each.reference for key, each in found.items()}
    made.paths = sorted({each.path for each in [*found.values(), *modules]} | set(files))
    if named := [each.reference.partition(":")[2] for each in modules[-1:]] or [
        Path(each.path).stem for each in found.values()
    ]:
        made.name = re.sub("[^a-z0-9_]", "", named[0].lower()).strip("_") or made.name
    source = "\n".join(texts.get(path, "") for path in made.paths)
    if _REGRESSION.search(source) and not _CLASSIFICATION.search(source):
        made.task = "regression"
    return made


def _best(key: str, definitions: list[_Definition]) -> _Definition | None:
    fitting = [
        each for each in definitions if (3 if key == "train" else 0) in each.takes and not each.is_module
    ]
    for pattern in _NAMES[key]:
        for each in fitting:
            is_one_step = key == "train" and _TAKES_A_MODEL.match(each.text)
            if re.search(pattern, each.reference.partition(":")[2].lower()) and not is_one_step:
                return each
    return None


def _definitions(tree: Tree, path: Path, src_is_package: bool) -> Iterator[_Definition]:
    parts = path.with_suffix("").parts
    module = ".".join(parts[parts[0] == "src" and not src_is_package :]).removesuffix(".__init__")
    if not re.fullmatch(r"[\w.]+", module):
        return
    for node in tree.module.body:
        if isinstance(node, cst.FunctionDef):
            yield _Definition(
                f"{module}:{node.name.value}",
                path.as_posix(),
                _takes(node, 0),
                False,
                tree.text(tree.span(node)),
            )
        elif isinstance(node, cst.ClassDef) and any(
            last_name(base.value).endswith(("Module", "Sequential")) for base in node.bases
        ):
            inits = [
                each
                for each in node.body.body
                if isinstance(each, cst.FunctionDef) and each.name.value == "__init__"
            ]
            yield _Definition(
                f"{module}:{node.name.value}",
                path.as_posix(),
                _takes(inits[0], 1) if inits else range(1),
                True,
                "",
            )


def _takes(function: cst.FunctionDef, bound: int) -> range:
    positional = [*function.params.posonly_params, *function.params.params][bound:]
    if any(each.default is None for each in function.params.kwonly_params):
        return range(0)
    return range(sum(each.default is None for each in positional), len(positional) + 1)
