from dataclasses import asdict
from typing import Any

import django_filters
from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts import audit
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import site_url, team_for, user_of
from mutweb.api.lists import IdFilter
from mutweb.connecting.connections import ConnectionSerializer
from mutweb.connecting.probe import Check, Outcome, probe
from mutweb.connecting.rights import check_a_member_may_give
from mutweb.forges.models import Connection
from mutweb.oversight import controls
from mutweb.projects.access import project_for
from mutweb.projects.models import Project
from mutweb.projects.validators import validate_repository
from mutweb.review import weights
from mutweb.runs.models import Run


def page_url(request: Request, shown: Project | Run) -> str:
    return site_url(request) + shown.get_absolute_url()


@extend_schema_field(ConnectionSerializer)
class ForgeField(serializers.JSONField):
    """The project checks it, since what it may hold depends on what is stored."""


class ProjectSerializer(serializers.ModelSerializer[Project]):
    # A plain number, so that another team's id answers 404 as it does everywhere else.
    team = serializers.IntegerField(source="team_id")
    repository = serializers.CharField(max_length=limits.ADDRESS_CHARACTERS, validators=[validate_repository])
    python = serializers.CharField(
        max_length=limits.ADDRESS_CHARACTERS, required=False, allow_blank=True, allow_null=True
    )
    # A form that leaves it out must not read as false.
    trusted = serializers.BooleanField(required=False, allow_null=True)
    forge = ForgeField(write_only=True, required=False, allow_null=True)
    url = serializers.SerializerMethodField()
    webhook_url = serializers.SerializerMethodField()

    class Meta:
        model = Project
        fields = [
            "id",
            "team",
            "name",
            "repository",
            "python",
            "trusted",
            "forge",
            "paused",
            "url",
            "webhook_url",
        ]
        read_only_fields = ["paused"]

    def get_url(self, project: Project) -> str:
        return page_url(self.context["request"], project)

    def get_webhook_url(self, project: Project) -> str | None:
        connection = _connection_of(project)
        return connection.webhook_url if connection else None

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        project, stored = self.instance, _connection_of(self.instance)
        if "python" in attrs:
            attrs["python"] = attrs["python"] or ""
        if attrs.get("trusted") is None:
            attrs.pop("trusted", None)
        if project and attrs.pop("team_id", project.team_id) != project.team_id:
            raise ValidationError({"team": ["A project cannot move to another team."]})
        moves = project is not None and attrs.get("repository", project.repository) != project.repository
        if moves:
            attrs["encrypted_credentials"] = ""
        if (given := attrs.get("forge", {} if stored and moves else None)) is not None:
            context = {"repository_moves": moves}
            attrs["forge"] = ConnectionSerializer(stored, data=given, partial=bool(stored), context=context)
            if not attrs["forge"].is_valid():
                raise ValidationError({"forge": attrs["forge"].errors})
        return attrs

    @transaction.atomic
    def create(self, validated_data: dict[str, Any]) -> Project:
        return self.update(Project(), validated_data)

    @transaction.atomic
    def update(self, instance: Project, validated_data: dict[str, Any]) -> Project:
        super().update(instance, {name: value for name, value in validated_data.items() if name != "forge"})
        if forge := validated_data.get("forge"):
            forge.store(instance, site_url(self.context["request"]))
        elif "forge" in validated_data:
            Connection.objects.filter(project=instance).delete()
        instance.refresh_from_db()
        return instance

    def to_representation(self, instance: Project) -> dict[str, Any]:
        connection = _connection_of(instance)
        return {
            **super().to_representation(instance),
            "repository": instance.shown_repository,
            "python": instance.python or None,
            "forge": ConnectionSerializer(connection).data if connection else None,
        }


class ProjectFilter(django_filters.FilterSet):
    team = IdFilter("team__pk")
    name = django_filters.CharFilter(lookup_expr="icontains")
    paused = django_filters.BooleanFilter()


class CheckSerializer(serializers.Serializer[Check]):
    subject = serializers.ChoiceField(["repository", "forge"])
    passed = serializers.BooleanField(allow_null=True)
    message = serializers.CharField()
    next_step = serializers.CharField()
    output = serializers.CharField()


class OutcomeSerializer(serializers.Serializer[Outcome]):
    ok = serializers.BooleanField()
    checks = CheckSerializer(many=True)
    default_branch = serializers.CharField()
    branches = serializers.ListField(child=serializers.CharField())


class StandingSerializer(serializers.Serializer[weights.Standing]):
    operator = serializers.CharField()
    please_fix = serializers.IntegerField()
    not_useful = serializers.IntegerField()
    quiet_fixes = serializers.IntegerField()
    weight = serializers.FloatField()
    contexts = serializers.ListField(child=serializers.DictField())


class Projects(generics.ListCreateAPIView[Project]):
    queryset = Project.objects.none()
    serializer_class = ProjectSerializer
    filterset_class = ProjectFilter

    def get_queryset(self) -> QuerySet[Project]:
        return Project.visible_to(user_of(self.request)).select_related("connection")

    def perform_create(self, serializer: serializers.BaseSerializer[Project]) -> None:
        project = serializer.save(trusted=_admit(self.request, serializer.validated_data))
        audit.record(project.team_id, user_of(self.request), "project.created", project)


class ProjectDetail(generics.RetrieveUpdateAPIView[Project]):
    queryset = Project.objects.none()
    serializer_class = ProjectSerializer
    http_method_names = ["get", "head", "options", "patch"]

    def get_queryset(self) -> QuerySet[Project]:
        return Project.visible_to(user_of(self.request))

    def partial_update(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        project_for(request, kwargs["pk"], Role.MAINTAINER)
        return super().partial_update(request, *args, **kwargs)

    def perform_update(self, serializer: serializers.BaseSerializer[Project]) -> None:
        if not user_of(self.request).is_superuser:
            project, asked = self.get_object(), serializer.validated_data
            changed = {name: new for name, new in asked.items() if new != getattr(project, name, None)}
            forge = changed.get("forge")
            moves = "repository" in changed or (forge and forge.moves(forge.validated_data))
            if changed.keys() & {"trusted", "python"} or (project.trusted and moves):
                raise PermissionDenied(
                    "Only an administrator can set `trusted` or `python`, or move a trusted project. Ask one."
                )
            _check_a_member_may_give(changed if moves else {})
        project = serializer.save()
        names = ", ".join(serializer.validated_data)
        audit.record(project.team_id, user_of(self.request), "project.changed", f"{project}: {names}")


def _connection_of(project: Project | None) -> Connection | None:
    return getattr(project, "connection", None)


def _admit(request: Request, asked: dict[str, Any]) -> bool:
    """Refuses a new project that the caller may not make. Gives whether it is trusted."""
    team_for(request, asked["team_id"], Role.MAINTAINER)
    if user_of(request).is_superuser:
        return bool(asked.get("trusted", True))
    _check_a_member_may_give(asked)
    return False


def _check_a_member_may_give(asked: dict[str, Any]) -> None:
    forge_url = asked["forge"].validated_data.get("url", "") if asked.get("forge") else ""
    check_a_member_may_give(asked.get("repository", ""), asked.get("python", ""), forge_url)


class Pause(APIView):
    paused = True

    @extend_schema(request=None, responses=ProjectSerializer)
    def post(self, request: Request, pk: int) -> Response:
        project = project_for(request, pk)
        controls.set_paused(project, user_of(request), self.paused)
        return Response(ProjectSerializer(project, context={"request": request}).data)


class ConnectionTest(APIView):
    @extend_schema(request=ProjectSerializer, responses=OutcomeSerializer)
    def post(self, request: Request) -> Response:
        """Tries the addresses of a project that is not made yet. Stores nothing."""
        asked = ProjectSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        given = asked.validated_data
        trusted = _admit(request, given)
        forge = given["forge"].validated_data if given.get("forge") else None
        return Response(OutcomeSerializer(probe(given["repository"], trusted, forge)).data)


class Operators(APIView):
    @extend_schema(responses=serializers.ListSerializer(child=StandingSerializer()))
    def get(self, request: Request, pk: int) -> Response:
        return Response([asdict(standing) for standing in weights.standings(project_for(request, pk))])
