"""Scores over time, what moved them, and how review is going."""

from typing import Any

import django_filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts.signed_in import team_for, user_of
from mutweb.api.lists import ComputedList, IdFilter
from mutweb.api.runs import ScoresSerializer
from mutweb.projects.access import project_for
from mutweb.projects.models import Project
from mutweb.review.models import Vote
from mutweb.scores import fixes, history
from mutweb.scores.activity import Activity, activity
from mutweb.scores.measures import SCORES
from mutweb.scores.models import Summary


class ScoredSerializer(ScoresSerializer):
    run = serializers.IntegerField(allow_null=True)
    commit = serializers.CharField(allow_null=True)
    measured_at = serializers.DateTimeField(allow_null=True)
    model_behaviour = serializers.FloatField(allow_null=True)
    data_quality = serializers.FloatField(allow_null=True)


class LatestSerializer(ScoredSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()


class PastSerializer(ScoredSerializer):
    project = serializers.IntegerField()
    title = serializers.CharField()
    pull_number = serializers.IntegerField(allow_null=True)
    moment = serializers.DateTimeField(help_text="Its place in the trend: as a rule, the commit's time.")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        own = {"project": instance.project_id, "moment": instance.moment}
        named = {"title": instance.run.title, "pull_number": instance.run.pull_number}
        return super().to_representation(own | named | _scored(instance))


class ActivitySerializer(serializers.Serializer[Activity]):
    days = serializers.IntegerField()
    voted = serializers.IntegerField(help_text="Comments that got a vote.")
    useful = serializers.IntegerField()
    useful_share = serializers.FloatField(allow_null=True)
    pushes = serializers.IntegerField(help_text="Pushes that got a comment.")
    median_seconds = serializers.FloatField(allow_null=True, help_text="From push to comment.")
    slow_seconds = serializers.FloatField(allow_null=True, help_text="Nine in ten took no longer.")


class TeamScoresSerializer(serializers.Serializer[dict[str, Any]]):
    projects = LatestSerializer(many=True)
    history = PastSerializer(many=True)
    activity = ActivitySerializer()


class MoveSerializer(serializers.Serializer[history.Move]):
    run = serializers.IntegerField(source="point.run_id")
    commit = serializers.CharField(source="point.commit")
    title = serializers.CharField(source="point.title")
    pull_number = serializers.IntegerField(source="point.pull_number", allow_null=True)
    moment = serializers.DateTimeField(source="point.moment")
    changes = serializers.SerializerMethodField(help_text="Percentage points, by score.")

    def get_changes(self, move: history.Move) -> dict[str, float]:
        return {score.name: step for score, step in move.changes.items()}


class FixSerializer(serializers.Serializer[Vote]):
    key = serializers.IntegerField(source="finding_id", help_text="What `findings/KEY/` takes.")
    id = serializers.CharField(source="fingerprint")
    project = serializers.IntegerField(source="project_id")
    operator = serializers.CharField()
    path = serializers.CharField(source="finding.path")
    line = serializers.IntegerField(source="finding.line", allow_null=True)
    since = serializers.DateTimeField(source="cast_at")


class HistoryFilter(django_filters.FilterSet):
    since = django_filters.DateFilter("moment__date", "gte")
    until = django_filters.DateFilter("moment__date", "lte")


class FixFilter(django_filters.FilterSet):
    team = IdFilter("project__team__pk")
    project = IdFilter("project__pk")
    operator = django_filters.CharFilter(lookup_expr="iexact")


class TeamScores(APIView):
    serializer_class = TeamScoresSerializer

    def get(self, request: Request, pk: int) -> Response:
        projects = team_for(request, pk).projects.all()
        latest = history.latest_summaries(projects)
        shown = {
            "projects": [
                {"id": each.pk, "name": each.name, **_scored(latest.get(each.pk))} for each in projects
            ],
            "history": history.summaries(projects),
            "activity": activity(project.pk for project in projects),
        }
        return Response(TeamScoresSerializer(shown).data)


class ProjectScores(generics.ListAPIView[Any]):
    """Whole-project runs, the newest commit first."""

    queryset = Summary.objects.none()
    serializer_class = PastSerializer
    filterset_class = HistoryFilter

    def get_queryset(self) -> QuerySet[Summary]:
        return (
            history.scored()
            .filter(project=project_for(self.request, self.kwargs["pk"]))
            .select_related("run")
        )


class ProjectActivity(APIView):
    serializer_class = ActivitySerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(ActivitySerializer(activity([project_for(request, pk).pk])).data)


class Moves(ComputedList):
    serializer_class = MoveSerializer

    @extend_schema(responses=MoveSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """The commits that changed a score, newest first."""
        return self.listed(history.moves(history.trends([project_for(request, pk).pk]).values()))


class Fixes(generics.ListAPIView[Vote]):
    """Open Please fix items, oldest first."""

    queryset = Vote.objects.none()
    serializer_class = FixSerializer
    filterset_class = FixFilter

    def get_queryset(self) -> QuerySet[Vote]:
        return fixes.open_items(Project.visible_to(user_of(self.request)))


def _scored(summary: Summary | None) -> dict[str, Any]:
    if summary is None:
        return dict.fromkeys(["run", "commit", "measured_at", *SCORES])
    run, measured = summary.run, {name: getattr(summary, name) for name in SCORES}
    return {
        "run": run.pk,
        "commit": run.head_commit,
        "measured_at": run.finished_at,
        **measured,
        **run.scores,
    }
