from django.urls import path

from mutweb.api import pulls

urlpatterns = [
    path("projects/<int:pk>/pulls/", pulls.Pulls.as_view()),
    path("projects/<int:pk>/pulls/<int:number>/approve/", pulls.Approval.as_view()),
    path("projects/<int:pk>/pulls/<int:number>/rerun/", pulls.Rerun.as_view()),
]
