from django.urls import include, path

from mutweb.api import findings, projects, pulls, rules, runs, teams

urlpatterns = [
    path("", include("mutweb.api.routes.teams")),
    path("", include("mutweb.api.routes.scores")),
    path("", include("mutweb.api.routes.review")),
    path("", include("mutweb.api.routes.models")),
    path("teams/", teams.Teams.as_view()),
    path("teams/<int:pk>/", teams.TeamDetail.as_view()),
    path("teams/<int:pk>/members/", teams.Members.as_view()),
    path("teams/<int:pk>/scores/", teams.TeamScores.as_view()),
    path("projects/", projects.Projects.as_view()),
    path("projects/<int:pk>/", projects.ProjectDetail.as_view()),
    path("projects/<int:pk>/operators/", projects.Operators.as_view()),
    path("projects/<int:pk>/rules/", rules.Rules.as_view()),
    path("projects/<int:pk>/pulls/", pulls.Pulls.as_view()),
    path("projects/<int:pk>/pulls/<int:number>/approve/", pulls.Approval.as_view()),
    path("projects/<int:pk>/pulls/<int:number>/rerun/", pulls.Rerun.as_view()),
    path("projects/<int:pk>/runs/", runs.Runs.as_view()),
    path("runs/<int:pk>/", runs.RunDetail.as_view()),
    path("runs/<int:pk>/report/", runs.RunReport.as_view()),
    path("findings/<int:key>/", findings.FindingDetail.as_view()),
    path("findings/<int:key>/feedback/", findings.Feedback.as_view()),
]
