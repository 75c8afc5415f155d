"""`[tool.mutweb]` in the tested project's pyproject.toml."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from mutweb_engine.errors import UsageError

MAX_SETTINGS_BYTES = 1_000_000

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
FunctionName = Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    @model_validator(mode="before")
    @classmethod
    def _either_spelling(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        respelled = {key.lower().replace("-", "_"): value for key, value in table.items()}
        if len(respelled) < len(table):
            raise ValueError("one setting is given in two spellings")
        return respelled


class ModelSettings(_Table):
    task: Literal["classification", "regression"] = "classification"
    load: FunctionName | None = None
    data: FunctionName | None = None
    train: FunctionName | None = None
    train_data: FunctionName | None = None
    relations: Names | None = None
    paths: Names | None = None

    @model_validator(mode="after")
    def _gives_something_to_check(self) -> Self:
        if self.train and not self.train_data:
            raise ValueError("`train` needs `train_data`")
        if self.load and not self.data:
            raise ValueError("`load` needs `data`")
        if not (self.load or self.train_data):
            raise ValueError("give `load` and `data`, or `train`, `train_data` and `data`")
        return self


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
    rules: dict[str, RuleSettings] = {}
    rules_off: Names = []
    models: dict[str, ModelSettings] = {}


_NESTED_TABLES: dict[str, type[_Table]] = {"models": ModelSettings, "rules": RuleSettings}


def load_settings(directory: Path) -> Settings:
    file = directory / "pyproject.toml"
    if not file.is_file():
        return Settings()
    if file.stat().st_size > MAX_SETTINGS_BYTES:
        raise UsageError(f"pyproject.toml is larger than {MAX_SETTINGS_BYTES:,} bytes.", "Make it smaller.")
    try:
        tool = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool", {})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"pyproject.toml is not valid UTF-8 TOML: {error}.", "Correct the file.") from error
    try:
        return Settings.model_validate(tool.get("mutweb", {}) if isinstance(tool, dict) else {})
    except ValidationError as error:
        problems = "; ".join(map(_problem, error.errors()))
        raise UsageError(
            f"Bad settings in pyproject.toml: {problems}.", "Correct them; docs/settings.md lists them all."
        ) from error


def _problem(error: ErrorDetails) -> str:
    where = ".".join(["tool.mutweb", *map(str, error["loc"])])
    if error["type"] == "string_pattern_mismatch":
        return f"{where} must look like module:function"
    if error["type"] != "extra_forbidden":
        return f"{where}: {error['msg'].removeprefix('Value error, ')}"
    table = Settings if len(error["loc"]) == 1 else _NESTED_TABLES[str(error["loc"][0])]
    known = table.model_fields
    close = difflib.get_close_matches(str(error["loc"][-1]), known, n=1)
    return f"{where} is not a setting " + (
        f"(did you mean {close[0]}?)" if close else f"(there are {', '.join(known)})"
    )
