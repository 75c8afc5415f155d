"""A run's result as a file to download."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from mutweb.exports import stored
from mutweb.exports.formats import FORMATS
from mutweb.pages.run_frame import finished_run


@require_safe
def export(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    run = finished_run(request, pk)
    if name not in FORMATS:
        raise Http404
    return stored.download(run, FORMATS[name])
