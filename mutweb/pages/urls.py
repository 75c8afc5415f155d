from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from mutweb.pages import home, project, run, run_parts, tokens, vote

urlpatterns = [
    path("", home.home, name="home"),
    path("sign-in/", LoginView.as_view(template_name="sign_in.html"), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", tokens.revoke, name="revoke-token"),
    path("projects/<int:pk>/", project.project, name="project"),
    path("runs/<int:pk>/", run.run, name="run"),
    path("runs/<int:pk>/progress/", run.progress, name="run-progress"),
    path("runs/<int:pk>/files/<int:file_id>/", run_parts.file, name="run-file"),
    path("runs/<int:pk>/summary/", run_parts.summary, name="run-summary"),
    path("runs/<int:pk>/survivors/", run_parts.survivors, name="run-survivors"),
    path("runs/<int:pk>/uncovered/", run_parts.uncovered, name="run-uncovered"),
    path("runs/<int:pk>/unjudged/", run_parts.unjudged, name="run-unjudged"),
    path("findings/<int:key>/vote/", vote.vote, name="vote"),
]
