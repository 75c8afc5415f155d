"""`[tool.mutweb]` in the tested project's pyproject.toml."""

import difflib
import json
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from mutweb_contract.loop_messages import METHODS, MOST_SCENARIOS
from mutweb_contract.model_messages import DATA_FILE_ENDINGS
from mutweb_engine.errors import UsageError

MAX_SETTINGS_BYTES = 1_000_000

_ONE_OR_MANY = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[list[str], _ONE_OR_MANY]
_FUNCTION = r"[\w.]+:[\w.]+"
FunctionName = Annotated[str, Field(pattern=f"^{_FUNCTION}$")]
Command = Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=10_000)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Value = Annotated[
    Command, BeforeValidator(lambda value: str(value) if type(value) in (int, float) else value)
]
HubModel = Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)?(@\w[\w./-]*)?$")]
_SHAPES = {
    "models": "module:function",
    "env": 'NAME = "text"',
    "hub_models": "owner/name or owner/name@revision",
}


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        respelled = {key.lower().replace("-", "_"): value for key, value in table.items()}
        if len(respelled) < len(table):
            raise ValueError("one setting is given in two spellings")
        return respelled


def _function_or_file(name: str) -> str:
    is_file = name.lower().endswith(DATA_FILE_ENDINGS) and not re.search("[:\0]", name)
    if not (is_file or re.fullmatch(_FUNCTION, name)):
        raise ValueError(f"it must look like module:function, or name a {', '.join(DATA_FILE_ENDINGS)} file")
    return name.replace("\\", "/")


DataName = Annotated[str, AfterValidator(_function_or_file)]


class RelationSettings(_Table):
    """A project's own relation."""

    transform: FunctionName | None = None
    column: Value | None = None
    add: float = 0
    multiply: float = 1
    replace: dict[str, str] = {}
    expect: Literal["same", "increase", "decrease"] = "same"
    close: FunctionName | None = None
    retrain: bool = False

    @model_validator(mode="after")
    def _changes_in_one_way(self) -> Self:
        if bool(self.transform) == bool(self.add or self.multiply != 1 or self.replace):
            raise ValueError("give either `transform`, or some of `add`, `multiply` and `replace`")
        return self


def _as_numbers(value: object) -> object:
    return [value] if type(value) in (int, float) else value


def _as_json(table: dict[str, Any]) -> dict[str, Any]:
    try:
        json.dumps(table, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError("it may hold no date, NaN or infinity") from error
    return table


def _scenarios(value: object) -> object:
    is_function = isinstance(value, str) and re.fullmatch(_FUNCTION, value)
    is_list = isinstance(value, list) and all(
        isinstance(each, dict) and _as_json(each) is each for each in value
    )
    if not (is_function or (is_list and 0 < len(value) <= MOST_SCENARIOS)):  # type: ignore[arg-type]
        raise ValueError(f"give module:function, or a list of 1 to {MOST_SCENARIOS} tables")
    return value


Numbers = Annotated[list[FiniteFloat], Field(min_length=1), BeforeValidator(_as_numbers)]


class LoopSettings(_Table):
    """A model's simulator, and how it is perturbed."""

    simulator: Annotated[str, Field(min_length=1, max_length=200)]
    scenarios: Annotated[str | list[dict[str, Any]], BeforeValidator(_scenarios)] = [{}]
    methods: Annotated[Names, Field(min_length=1)] = list(METHODS)
    runs: int = Field(default=10, ge=1, le=100)
    searches: int = Field(default=8, ge=1, le=MOST_SCENARIOS)
    steps: int = Field(default=1000, ge=1, le=100_000)
    terminated: Literal["failure", "success"] = "failure"
    min_return: FiniteFloat | None = None
    effort: int = Field(default=1200, ge=64, le=10_000_000)
    offset: Numbers | None = None
    goal: Numbers | None = None
    cooperative: bool = False
    weighting: Literal["even", "early", "late"] = "even"
    warm_start: bool = True
    transfer: Annotated[dict[str, Any], AfterValidator(_as_json)] | None = None
    mutants: int = Field(default=0, ge=0, le=1000)
    tolerance: float = Field(default=0, ge=0, le=1)
    timeout: float = Field(default=60, gt=0, le=86_400)
    jobs: int | None = Field(default=None, ge=1, le=64)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not set(self.methods) <= set(METHODS) or len(set(self.methods)) < len(self.methods):
            raise ValueError(f"`methods` may name each of {', '.join(METHODS)} once")
        if self.cooperative and self.goal:
            raise ValueError("give either `goal` or `cooperative`")
        return self


class ModelSettings(_Table):
    task: Literal["classification", "regression"] = "classification"
    load: FunctionName | None = None
    data: DataName | None = None
    train: FunctionName | None = None
    train_data: DataName | None = None
    relations: Names | None = None
    paths: Names | None = None
    weights: Command | None = None
    classes: list[Value] | None = None
    mutants: int = Field(default=200, ge=1, le=10_000)
    model_operators: Names | None = None
    training_operators: Names | None = None
    trainings: int = Field(default=20, ge=5, le=20)
    target: Value | None = None
    table_as: Literal["array", "frame", "tensor"] = "array"
    text_columns: Names = []
    decimal: Literal[".", ","] | None = None
    own_relations: dict[Annotated[str, Field(pattern=r"^[\w-]{1,100}$")], RelationSettings] = Field(
        {}, max_length=100
    )
    tolerances: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    data_checks: Names | None = None
    differential_checks: Names | None = None
    pinned: DataName | None = None
    peers: Names | None = None
    hyperparameters: dict[Variable, Annotated[list[bool | int | float | str], Field(min_length=1)]] = {}
    closed_loop: LoopSettings | None = None

    @model_validator(mode="after")
    def _gives_something_to_check(self) -> Self:
        if self.train and not self.train_data:
            raise ValueError("`train` needs `train_data`")
        if self.closed_loop and not (self.load or self.train):
            raise ValueError("`closed_loop` needs `load` or `train`")
        if self.load and not (self.data or self.closed_loop):
            raise ValueError("`load` needs `data`")
        if self.weights and not self.load:
            raise ValueError("`weights` needs `load`, which makes the Module to put them in")
        if self.classes and len(set(self.classes)) < len(self.classes):
            raise ValueError("`classes` names one class twice")
        if self.target is None and any(":" not in each for each in self.sources().values()):
            raise ValueError("data in a file needs `target`, the name of its column of labels or values")
        if not (self.load or self.train_data):
            raise ValueError("give `load` and `data`, or `train`, `train_data` and `data`")
        return self

    def sources(self) -> dict[str, str]:
        """The settings that declare data."""
        given = {"train_data": self.train_data, "data": self.data, "pinned": self.pinned}
        return {setting: name for setting, name in given.items() if name}


class RuleSettings(_Table):
    """A project's own suppression rule. Each list holds shell-style patterns."""

    reason: str = "the project's settings say so"
    calls: Names = []
    functions: Names = []
    names: Names = []

    @model_validator(mode="after")
    def _matches_something(self) -> Self:
        if not (self.calls or self.functions or self.names):
            raise ValueError("give `calls`, `functions` or `names`")
        return self


class Settings(_Table):
    paths: Names = []
    exclude: Names = []
    link: Names = []
    pytest_args: Names = []
    test_timeout: float = Field(default=600, gt=0)
    max_comments: int = Field(default=7, ge=0)
    budget: float = Field(default=600, gt=0)
    suggest_seconds: float = Field(default=5, ge=0, le=3600)
    suggest_strategy: Literal["random", "art", "intensify", "diversify", "switch"] | None = None
    rules: dict[str, RuleSettings] = {}
    rules_off: Names = []
    models: dict[str, ModelSettings] = {}
    test_command: Command = ""
    env: dict[Variable, Value] = {}
    network: bool = False
    gpu: bool = False
    extras: Names | None = None
    groups: Names | None = None
    install_command: Command = ""
    prepare_command: Command = ""
    hub_models: Annotated[list[HubModel], _ONE_OR_MANY] = []


_NESTED_TABLES: dict[str, type[_Table]] = {"models": ModelSettings, "rules": RuleSettings}


def load_settings(directory: Path) -> Settings:
    file = directory / "pyproject.toml"
    if not file.is_file():
        return Settings()
    with file.open("rb") as opened:
        return parse_settings(opened.read(MAX_SETTINGS_BYTES + 1))


def parse_toml(content: bytes, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not valid UTF-8 TOML: {error}.", "Correct the file.") from error


def parse_settings(content: bytes) -> Settings:
    if len(content) > MAX_SETTINGS_BYTES:
        raise UsageError(f"pyproject.toml is larger than {MAX_SETTINGS_BYTES:,} bytes.", "Make it smaller.")
    tool = parse_toml(content, "pyproject.toml").get("tool", {})
    try:
        return Settings.model_validate(tool.get("mutweb", {}) if isinstance(tool, dict) else {})
    except ValidationError as error:
        problems = "; ".join(map(_problem, error.errors()))
        raise UsageError(
            f"Bad settings in pyproject.toml: {problems}.", "Correct them; docs/settings.md lists them all."
        ) from error


def governing(base: Settings, head: Settings) -> Settings:
    """A change is judged by its base's settings. A model that it is first to declare only adds checks."""
    return base.model_copy(update={"models": head.models | base.models})


def _problem(error: ErrorDetails) -> str:
    where = ".".join(["tool.mutweb", *map(str, error["loc"])])
    if error["type"] == "string_pattern_mismatch":
        if error["loc"][-1] == "[key]" and error["loc"][0] == "models":
            return f"{where.removesuffix('.[key]')} must be a name of letters, digits and underscores"
        return f"{where} must look like {_SHAPES.get(str(error['loc'][0]), 'a shell command')}"
    if error["type"] != "extra_forbidden":
        return f"{where}: {error['msg'].removeprefix('Value error, ')}"
    table = Settings if len(error["loc"]) == 1 else _NESTED_TABLES[str(error["loc"][0])]
    inner: dict[object, type[_Table]] = {"own_relations": RelationSettings, "closed_loop": LoopSettings}
    known = next((inner[part] for part in error["loc"][2:-1] if part in inner), table).model_fields
    close = difflib.get_close_matches(str(error["loc"][-1]), known, n=1)
    return f"{where} is not a setting " + (
        f"(did you mean {close[0]}?)" if close else f"(there are {', '.join(known)})"
    )
