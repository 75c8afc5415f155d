from django.urls import path

from mutweb.api import rules

urlpatterns = [path("projects/<int:pk>/rules/", rules.Rules.as_view())]
