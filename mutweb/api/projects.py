from contextlib import suppress
from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts.models import Team
from mutweb.accounts.signed_in import user_of
from mutweb.api.connections import ConnectionSerializer
from mutweb.api.site import site_url
from mutweb.forges.models import Connection
from mutweb.projects.models import Project
from mutweb.projects.validators import validate_repository
from mutweb.review import weights
from mutweb.runs.models import Run
from mutweb_engine.addresses import PrivateAddress, public_addresses
from mutweb_engine.checkout import is_local


def page_url(request: Request, shown: Project | Run) -> str:
    return site_url(request) + shown.get_absolute_url()


class ProjectSerializer(serializers.ModelSerializer[Project]):
    # A plain number, so that another team's id answers 404 as it does everywhere else.
    team = serializers.IntegerField(source="team_id")
    repository = serializers.CharField(max_length=limits.ADDRESS_CHARACTERS, validators=[validate_repository])
    python = serializers.CharField(
        max_length=limits.ADDRESS_CHARACTERS, required=False, allow_blank=True, allow_null=True
    )
    # A form that leaves it out must not read as false.
    trusted = serializers.BooleanField(required=False, allow_null=True)
    forge = serializers.JSONField(write_only=True, required=False, allow_null=True)

    class Meta:
        model = Project
        fields = ["id", "team", "name", "repository", "python", "trusted", "forge"]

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
        return instance

    def to_representation(self, instance: Project) -> dict[str, Any]:
        connection = _connection_of(instance)
        return {
            **super().to_representation(instance),
            "repository": instance.shown_repository,
            "python": instance.python or None,
            "url": page_url(self.context["request"], instance),
            "forge": ConnectionSerializer(connection).data if connection else None,
            "webhook_url": connection.webhook_url if connection else None,
        }


class Projects(generics.ListCreateAPIView[Project]):
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return Project.visible_to(user_of(self.request))

    def perform_create(self, serializer: serializers.BaseSerializer[Project]) -> None:
        user, asked = user_of(self.request), serializer.validated_data
        get_object_or_404(Team.visible_to(user), pk=asked["team_id"])
        if not user.is_superuser:
            _check_a_member_may_give(asked)
        serializer.save(trusted=user.is_superuser and asked.get("trusted", True))


class ProjectDetail(generics.RetrieveUpdateAPIView[Project]):
    serializer_class = ProjectSerializer
    http_method_names = ["get", "head", "options", "patch"]

    def get_queryset(self) -> QuerySet[Project]:
        return Project.visible_to(user_of(self.request))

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
        serializer.save()


def _connection_of(project: Project | None) -> Connection | None:
    return Connection.objects.filter(project=project).first() if project else None


def _check_a_member_may_give(asked: dict[str, Any]) -> None:
    repository = asked.get("repository", "")
    if is_local(repository) or asked.get("python"):
        raise PermissionDenied(
            "Only an administrator can give a local path or `python`. Give a git URL alone, or ask one."
        )
    forge_url = asked["forge"].validated_data.get("url", "") if asked.get("forge") else ""
    for url in (repository, forge_url):
        try:
            # This is only the early word. A name can change, so each request checks again.
            with suppress(OSError, ValueError):
                if host := urlsplit(url).hostname:
                    public_addresses(host)
        except PrivateAddress as error:
            raise PermissionDenied(f"{error.cause} {error.next_step}") from None


class Operators(APIView):
    def get(self, request: Request, pk: int) -> Response:
        project = get_object_or_404(Project.visible_to(user_of(request)), pk=pk)
        return Response([asdict(standing) for standing in weights.standings(project)])
