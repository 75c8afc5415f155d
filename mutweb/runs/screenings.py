"""Inputs that a service posts to be screened. Each request is a run, so that it has a lease and a sandbox."""

from dataclasses import asdict
from typing import Annotated, Any

from django.db import transaction
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError, field_validator
from pydantic import Field as Described

from mutweb import limits
from mutweb.accounts.models import User
from mutweb.accounts.refusal import Refused
from mutweb.projects.models import DeclaredModel, ModelVersion
from mutweb.render.markdown import counted
from mutweb.runs import lifecycle, model_results
from mutweb.runs.models import Run, Screening, Trigger
from mutweb.runs.storable import storable_json
from mutweb_contract import model_messages
from mutweb_engine.request import ScreeningRequest

_Rows = Annotated[list[JsonValue], Described(min_length=1, max_length=limits.INPUTS_PER_SCREENING)]
_SHAPE = (
    f'Send {{"inputs": [...]}} with 1 to {limits.INPUTS_PER_SCREENING:,} inputs, or for a model with named '
    'arguments {"inputs": {"name": [...]}} with lists of one length.'
)


class Unreadable(Exception):
    pass


class Asked(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    inputs: _Rows | dict[str, _Rows]
    #: The id of a version; None takes the model's current one.
    version: Annotated[int, Described(ge=1, lt=2**63)] | None = None

    @field_validator("inputs")
    @classmethod
    def _is_a_table(cls, inputs: Any) -> Any:
        if isinstance(inputs, dict) and len(set(map(len, inputs.values()))) != 1:
            raise ValueError("the lists differ in length")
        if storable_json(inputs) != inputs:
            raise ValueError("they hold a NUL character, or a number that is not finite")
        return inputs

    def __len__(self) -> int:
        return len(next(iter(self.inputs.values())) if isinstance(self.inputs, dict) else self.inputs)


def read(body: bytes) -> Asked:
    try:
        return Asked.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        fault = error.errors()[0]
        place = str(fault["loc"][0])[:100] if fault["loc"] else "The body"
        raise Unreadable(f"{place}: {fault['msg'].removeprefix('Value error, ')}. {_SHAPE}") from None


@transaction.atomic
def submit(model: DeclaredModel, user: User, asked: Asked) -> Screening:
    result = (
        model_results.of_model(model).filter(version=asked.version).first()
        if asked.version
        else model_results.current(model)
    )
    if not (result and result.run.head_commit):
        raise Refused("No finished run knows a commit of that version of the model. Score the project first.")
    if result.accuracy is None:
        raise Refused("Only a classifier has labels that can change.")
    commit, title = result.run.head_commit, f"Screening of {counted(len(asked), 'input')} with {model}"
    run = lifecycle.submit(model.project, user, commit, commit, title, trigger=Trigger.SCREENING)
    return Screening.objects.create(run=run, version=result.version, inputs=asked.inputs)


def request_of(run: Run) -> ScreeningRequest:
    screening = run.screening
    return ScreeningRequest(screening.version.model.name, screening.inputs, screening.version.calibration)


def store(run: Run, found: model_messages.Screening) -> None:
    """The inputs are dropped: they are a service's own data, and are not needed again."""
    results = storable_json([asdict(each) for each in found.results])
    Screening.objects.filter(run=run).update(inputs=None, results=results, threshold=found.threshold)
    calibration = {
        name: getattr(found, name) for name in ("digest", "operator", "rate", "draws", "threshold")
    }
    ModelVersion.objects.filter(pk=run.screening.version_id).update(calibration=storable_json(calibration))
