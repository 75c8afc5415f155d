from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts import tokens
from mutweb.accounts.models import Membership, Team, User
from mutweb.accounts.signed_in import user_of
from mutweb.runs.models import Run
from mutweb.scores import history
from mutweb_contract.report import scores


class TeamSerializer(serializers.ModelSerializer[Team]):
    class Meta:
        model = Team
        fields = ["id", "name"]


class MemberSerializer(serializers.Serializer[User]):
    id = serializers.IntegerField(read_only=True)
    username = serializers.CharField(max_length=150, validators=[User.username_validator])
    password = serializers.CharField(
        write_only=True, required=False, trim_whitespace=False, validators=[validate_password]
    )


class Teams(generics.ListCreateAPIView[Team]):
    serializer_class = TeamSerializer

    def get_queryset(self) -> QuerySet[Team]:
        return Team.visible_to(user_of(self.request))

    @transaction.atomic
    def perform_create(self, serializer: serializers.BaseSerializer[Team]) -> None:
        Membership.objects.create(team=serializer.save(), user=user_of(self.request))


class TeamDetail(generics.RetrieveAPIView[Team]):
    serializer_class = TeamSerializer

    def get_queryset(self) -> QuerySet[Team]:
        return Team.visible_to(user_of(self.request))


class Members(generics.ListAPIView[User]):
    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[User]:
        return _team(self.request, self.kwargs["pk"]).members.order_by("username")

    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        team = _team(request, pk)
        asked = MemberSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        username = User.normalize_username(asked.validated_data["username"])
        password = asked.validated_data.get("password")

        token = {}
        if user := User.objects.filter(username=username).first():
            if password:
                raise ValidationError({"password": ["This user exists already. Leave the password out."]})
        elif user_of(request).is_superuser:
            user = User.objects.create_user(username, password=password)
            token = {"token": tokens.issue(user, "First token")}
        else:
            raise PermissionDenied("There is no such user. Ask an administrator to add them.")
        _, joined = Membership.objects.get_or_create(team=team, user=user)
        return Response({**MemberSerializer(user).data, **token}, status=201 if joined else 200)


class TeamScores(APIView):
    def get(self, request: Request, pk: int) -> Response:
        projects = _team(request, pk).projects.all()
        latest = history.latest(projects)
        return Response(
            {
                "projects": [
                    {"id": project.pk, "name": project.name, **_scored(latest.get(project.pk))}
                    for project in projects
                ],
                "history": [{"project": run.project_id, **_scored(run)} for run in history.history(projects)],
            }
        )


def _team(request: Request, pk: int) -> Team:
    return get_object_or_404(Team.visible_to(user_of(request)), pk=pk)


def _scored(run: Run | None) -> dict[str, Any]:
    if run is None:
        return {"run": None, "commit": None, "measured_at": None, **scores([])}
    return {"run": run.pk, "commit": run.head_commit, "measured_at": run.finished_at, **run.scores}
