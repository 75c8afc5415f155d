from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from mutweb.pages import comment_vote, forge, home, operators, project, rules, run, run_parts, tokens, vote

urlpatterns = [
    path("", include("mutweb.pages.routes.teams")),
    path("", include("mutweb.pages.routes.scores")),
    path("", include("mutweb.pages.routes.models")),
    path("", include("mutweb.pages.routes.exports")),
    path("", home.home, name="home"),
    path("sign-in/", LoginView.as_view(template_name="sign_in.html"), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="revoke-token"),
    path("projects/<int:pk>/", project.project, name="project"),
    path("projects/<int:pk>/operators/", operators.operators, name="operators"),
    path("projects/<int:pk>/rules/", rules.project_rules, name="project-rules"),
    path("projects/<int:pk>/forge/", forge.forge, name="forge"),
    path("projects/<int:pk>/pulls/<int:number>/approve/", forge.approve, name="approve-pull"),
    path("projects/<int:pk>/pulls/<int:number>/rerun/", forge.rerun, name="rerun-pull"),
    path("comments/<int:pk>/", comment_vote.comment_vote, name="comment-vote"),
    path("rules/", rules.reference, name="rules"),
    path("runs/<int:pk>/", run.run, name="run"),
    path("runs/<int:pk>/progress/", run.progress, name="run-progress"),
    path("runs/<int:pk>/files/<int:file_id>/", run_parts.file, name="run-file"),
    path("runs/<int:pk>/summary/", run_parts.summary, name="run-summary"),
    path("runs/<int:pk>/survivors/", run_parts.survivors, name="run-survivors"),
    path("runs/<int:pk>/uncovered/", run_parts.uncovered, name="run-uncovered"),
    path("runs/<int:pk>/unjudged/", run_parts.unjudged, name="run-unjudged"),
    path("runs/<int:pk>/left-out/", run_parts.left_out, name="run-left-out"),
    path("runs/<int:pk>/suppressed/", run_parts.suppressed, name="run-suppressed"),
    path("runs/<int:pk>/equivalent/", run_parts.equivalent, name="run-equivalent"),
    path("runs/<int:pk>/matrix/", run_parts.matrix, name="run-matrix"),
    path("runs/<int:pk>/why/", run_parts.why, name="run-why"),
    path("findings/<int:key>/vote/", vote.vote, name="vote"),
]
