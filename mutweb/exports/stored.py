"""Exports of a run that the service has stored. The one module here that needs the database."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from mutweb.exports.document import Document
from mutweb.exports.formats import Format
from mutweb.runs import findings
from mutweb.runs.models import Run
from mutweb_contract.report import Note


def download(run: Run, form: Format) -> HttpResponse:
    name = f"{slugify(run.project.name) or 'mutweb'}-run-{run.pk}.{form.suffix}"
    charset = "; charset=utf-8" if form.media_type.startswith("text/") else ""
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return HttpResponse(form.write(document_of(run)), form.media_type + charset, headers=headers)


def document_of(run: Run) -> Document:
    return Document(
        title=f"{run.project}: {run}",
        findings=[findings.to_finding(row) for row in run.findings.order_by("analysis", "id").iterator()],
        scores=run.scores,
        notes=[Note(**note) for note in findings.notes_of(run)],
        sources=dict(run.files.exclude(source="").values_list("path", "source")),
        base=run.base or None,
        commit=run.head_commit or None,
    )
