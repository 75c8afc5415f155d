"""Where a comment's vote links lead. Mail scanners and previews follow links, so only a POST votes."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from mutweb.accounts import roles
from mutweb.accounts.models import Role, User
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Comment
from mutweb.pages.vote import UNDO
from mutweb.projects.models import Project
from mutweb.review import votes
from mutweb.review.models import Choice


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def comment_vote(request: HttpRequest, pk: int) -> HttpResponse:
    user = request.user
    wanted = Choice.NOT_USEFUL if request.GET.get("vote") == Choice.NOT_USEFUL else Choice.PLEASE_FIX
    # Whoever may not see it gets the same page for every id, with the way to vote on the forge.
    if not isinstance(user, User):
        status = 403 if request.method == "POST" else 200
        return render(request, "forge/vote_elsewhere.html", {"wanted": wanted}, status=status)
    visible = Comment.objects.filter(pull__connection__project__in=Project.visible_to(user))
    if not (comment := visible.filter(pk=pk).first()):
        return render(request, "forge/vote_elsewhere.html", {"wanted": wanted}, status=404)

    if request.method == "POST":
        roles.require(user, comment.pull.connection.project.team_id, Role.MEMBER)
        choice = request.POST.get("vote", "")
        if choice == UNDO:
            votes.undo(comment.finding, user)
            return redirect(request.get_full_path())
        if choice not in Choice.values:
            return HttpResponseBadRequest("Choose Please fix, Not useful or Undo.")
        votes.cast(comment.finding, user, Choice(choice))
        return redirect(f"{comment.get_absolute_url()}?vote={choice}")
    context = {
        "comment": comment,
        "finding": comment.finding,
        "project": comment.pull.connection.project,
        "pull_url": forge_of(comment.pull.connection).url_of(comment.pull.number),
        "wanted": wanted,
        "is_cast": votes.tally_of(comment.finding, user).vote == wanted,
    }
    return render(request, "forge/vote.html", context)
