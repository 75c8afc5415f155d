"""A run from a report that was made elsewhere. None of it is trusted, and it is scored anew."""

import re
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from django.db import transaction
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator
from pydantic import ValidationError as Invalid

from mutweb import limits
from mutweb.accounts import audit
from mutweb.accounts.models import User
from mutweb.accounts.refusal import Refused
from mutweb.projects.models import Project
from mutweb.runs import files, findings, lifecycle, model_results
from mutweb.runs.models import Job, Run, RunFile, State, StoredFinding, Trigger
from mutweb.runs.storable import storable_json, storable_text
from mutweb_contract.evidence import Block
from mutweb_contract.findings import GAPS, Finding, Status
from mutweb_contract.model_summary import ModelSummary
from mutweb_contract.report import Note
from mutweb_engine.repository import CODEOWNERS_PATHS

_TEST_FILE = re.compile(r"(\w[\w .-]*/)*\w[\w.-]*\.py")
MOST_LINES = 1_000_000
_NEXT_STEP = "Send the file that `mutweb run --json` wrote."

_Ref = Annotated[str, Field(max_length=limits.REF_CHARACTERS, pattern=r"^[^\x00-\x20]*$")]
_Commit = Annotated[str, Field(pattern="^([0-9a-f]{40}|[0-9a-f]{64})?$")]


class Unreadable(Exception):
    pass


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class _Diff(_Strict):
    before: str
    after: str
    line: Annotated[int, Field(ge=1, le=MOST_LINES)]


class _Tests(_Strict):
    title: str
    tests: list[str]
    total: int


class _Measure(_Strict):
    name: str
    value: float | None
    unit: str = ""


class _Table(_Strict):
    title: str
    columns: list[str]
    rows: list[list[str | float | None]]


class _Text(_Strict):
    title: str
    text: str


class _Image(_Strict):
    caption: str
    png: Annotated[str, Field(pattern="^[A-Za-z0-9+/=]*$")]


class _Images(_Strict):
    title: str
    images: list[_Image]


class _Unknown(_Strict):
    type: Annotated[str, Field(max_length=64, pattern="^[a-z]+$")]


_BLOCKS: dict[str, type[BaseModel]] = {
    "diff": _Diff,
    "tests": _Tests,
    "measure": _Measure,
    "table": _Table,
    "log": _Text,
    "code": _Text,
    "images": _Images,
}


class Revision(BaseModel):
    commit: _Commit = ""
    branch: _Ref = ""
    #: Empty for a whole project.
    base: _Ref | None = None
    title: str = ""
    committed_at: (
        Annotated[
            AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
        ]
        | None
    ) = None
    #: `--only` left some of the project out.
    partial: bool = False
    #: Where it was run, from the repository's root.
    folder: str = "."


class Upload(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1]
    findings: Annotated[list[Finding], Field(max_length=limits.FINDINGS_PER_SHARD)]
    notes: list[Note] = []
    models: Annotated[list[ModelSummary], Field(max_length=limits.MODELS_PER_UPLOAD)] = []
    revision: Revision = Revision()
    sources: dict[str, str] = {}

    @model_validator(mode="after")
    def _fits_the_pages(self) -> Self:
        if self.revision.partial and not self.revision.base:
            raise ValueError(
                "it covers only part of the project, so it would bend the trend. Run without --only"
            )
        if len({finding.id for finding in self.findings}) < len(self.findings):
            raise ValueError("two findings have the same id")
        for finding in self.findings:
            _check(finding)
        for model in self.models:
            if not (model.name and len(model.digest) <= 64 and 0 <= model.parameters < 2**63):
                raise ValueError("a model has no name, or its digest or number of parameters is out of range")
            if not all(0 <= (each.score or 0) <= 100 for each in (model, *model.classes, *model.layers)):  # type: ignore[attr-defined]
                raise ValueError("a model's scores must be from 0 to 100")
            _check_evidence(model.evidence)
        return self


def _check(finding: Finding) -> None:
    names = (finding.id, finding.analysis, finding.operator, finding.gap or "-")
    if (
        not all(0 < len(name) <= 64 for name in names)
        or len((finding.path or "").encode()) > limits.PATH_BYTES
    ):
        raise ValueError("a finding's id, analysis, operator or path is empty or too long")
    if not all(
        each is None or 0 < each <= MOST_LINES
        for each in (finding.line, finding.end_line, finding.comment_line)
    ):
        raise ValueError(f"a finding's lines must be from 1 to {MOST_LINES:,}")
    if finding.suggested_path and not _TEST_FILE.fullmatch(finding.suggested_path):
        raise ValueError("a finding's suggested_path is no Python file in the repository")
    is_scored_model = finding.analysis == "model" and finding.status in (Status.KILLED, Status.SURVIVED)
    killed, classes = (finding.measures.get(name, -1) for name in ("killed_classes", "classes"))
    if is_scored_model and not 0 <= killed <= classes < 2**31:
        raise ValueError("a model mutant lacks the measures killed_classes and classes")
    _check_evidence(finding.evidence)


def _check_evidence(blocks: list[Block]) -> None:
    for block in blocks:
        _BLOCKS.get(_Unknown.model_validate(block).type, _Unknown).model_validate(block)


def read(body: bytes) -> Upload:
    try:
        return Upload.model_validate_json(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Unreadable(f"The body is not UTF-8 text. {_NEXT_STEP}") from None
    except Invalid as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))[:200] or "The report"
        raise Unreadable(f"{place}: {fault['msg'].removeprefix('Value error, ')}. {_NEXT_STEP}") from None


def _require_the_same_folder(project: Project, folder: str) -> None:
    """One folder of a larger repository is a project of its own. Its score must not pass for another's."""
    last = project.runs.filter(base="", state=State.DONE).first()
    if (
        folder != "."
        and last
        and last.findings.exclude(path="").exclude(path__startswith=storable_text(f"{folder}/")).exists()
    ):
        raise Refused(
            f"This report covers only {folder[:200]}, and the project's last one covered other code. "
            "Upload it to a project of its own."
        )


@transaction.atomic
def store(project: Project, user: User, upload: Upload) -> Run:
    revision, base = upload.revision, upload.revision.base or ""
    if not base:
        _require_the_same_folder(project, revision.folder)
    head = revision.branch or revision.commit or "HEAD"
    run = Run.objects.create(
        project=project,
        submitted_by=user,
        trigger=Trigger.UPLOAD,
        title=storable_text(revision.title)[: limits.TITLE_CHARACTERS],
        head=head,
        base=base,
        head_commit=revision.commit,
        committed_at=revision.committed_at,
        series=f"{base}..{head}" if base else "",
        state=State.RUNNING,
        started_at=timezone.now(),
    )
    notes = storable_json([asdict(note) for note in upload.notes])
    Job.objects.create(run=run, analysis="upload", state=State.DONE, notes=notes)
    StoredFinding.objects.bulk_create(findings.to_rows(run, upload.findings), batch_size=500)
    model_results.store(run, upload.models)
    with_gaps = {each.path for each in upload.findings if each.status in GAPS}
    paths = sorted(
        {each.path for each in upload.findings if each.path}, key=lambda path: (path not in with_gaps, path)
    )
    paths += [] if base else [path for path in CODEOWNERS_PATHS if path in upload.sources][:1]
    stored = files.uploaded_files(run, {path: upload.sources.get(path) for path in paths})
    RunFile.objects.bulk_create(stored, batch_size=100, ignore_conflicts=True)
    audit.record(project.team_id, user, "run.uploaded", f"{project}: run {run.pk}")
    lifecycle.conclude_if_complete(run)
    return run
