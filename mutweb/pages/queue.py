from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from mutweb.accounts.models import Role
from mutweb.accounts.roles import teams_where
from mutweb.accounts.signed_in import user_of
from mutweb.oversight import queue as queues

JOBS_PER_PAGE = 50


@require_safe
def queue(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    workers = queues.workers(user)
    page = Paginator(queues.unfinished_jobs(), JOBS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "workers": workers,
        "loads": queues.loads(workers),
        "page": page,
        "jobs": queues.shown_jobs(list(page), user),
        "may_cancel_in": set(teams_where(user, Role.MEMBER).values_list("pk", flat=True)),
    }
    return render(request, "queue.html", context)
