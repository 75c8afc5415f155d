from django.urls import path

from mutweb.pages import comment_vote, forge

urlpatterns = [
    path("projects/<int:pk>/forge/", forge.forge, name="forge"),
    path("projects/<int:pk>/pulls/<int:number>/approve/", forge.approve, name="approve-pull"),
    path("projects/<int:pk>/pulls/<int:number>/rerun/", forge.rerun, name="rerun-pull"),
    path("comments/<int:pk>/", comment_vote.comment_vote, name="comment-vote"),
]
