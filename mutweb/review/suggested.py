"""The tests that a run suggests, as one patch."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from mutweb.runs import findings
from mutweb.runs.models import Run, StoredFinding
from mutweb_contract.findings import UNDETECTED
from mutweb_engine.suggestions.patch import patch_of

NONE_SUGGESTED = "This run suggests no test."
WHERE_TO_LOOK = "A survivor's card says why it has none."


def with_tests(run: Run) -> QuerySet[StoredFinding]:
    undetected = run.findings.filter(status__in=[status.value for status in UNDETECTED])
    return undetected.filter(detail__has_key="suggested_test").exclude(detail__suggested_test=None)


def download(run: Run) -> HttpResponse | None:
    rows = with_tests(run).defer("test_ids").order_by("path", "line", "id")
    if not (patch := patch_of([findings.to_finding(row, with_tests=False) for row in rows])):
        return None
    disposition = content_disposition_header(True, f"mutweb-run-{run.pk}.patch") or ""
    return HttpResponse(patch, "text/x-diff; charset=utf-8", headers={"Content-Disposition": disposition})
