from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from mutweb.accounts.models import Role
from mutweb.accounts.roles import teams_where
from mutweb.accounts.signed_in import user_of
from mutweb.oversight.inbox import Need, items_for
from mutweb.projects.models import Project

ITEMS_PER_PAGE = 50


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    items = items_for(user)
    counts = Counter(item.need for item in items)
    chosen = need if (need := request.GET.get("need")) in Need.values else None
    shown = [item for item in items if chosen in (None, item.need)]
    context = {
        "total": len(items),
        "needs": [(need, counts[need]) for need in Need if counts[need] or need == chosen],
        "chosen": chosen,
        "page": Paginator(shown, ITEMS_PER_PAGE).get_page(request.GET.get("page")),
        "has_projects": Project.visible_to(user).exists(),
        "may_vote": teams_where(user, Role.MEMBER).exists(),
    }
    return render(request, "inbox.html", context)
