from dataclasses import asdict
from typing import Any

from django.conf import settings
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
from mutweb.projects.models import Project
from mutweb.projects.validators import validate_repository
from mutweb.review import weights
from mutweb.runs.models import Run
from mutweb_engine.checkout import is_local


def page_url(request: Request, shown: Project | Run) -> str:
    path = shown.get_absolute_url()
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)


class ProjectSerializer(serializers.ModelSerializer[Project]):
    # A plain number, so that another team's id answers 404 as it does everywhere else.
    team = serializers.IntegerField(source="team_id")
    repository = serializers.CharField(max_length=limits.ADDRESS_CHARACTERS, validators=[validate_repository])
    python = serializers.CharField(
        max_length=limits.ADDRESS_CHARACTERS, required=False, allow_blank=True, allow_null=True
    )
    forge = serializers.JSONField(write_only=True, required=False, allow_null=True)

    class Meta:
        model = Project
        fields = ["id", "team", "name", "repository", "python", "trusted", "forge"]
        read_only_fields = ["trusted"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.pop("forge", None) is not None:
            message = "This server cannot connect to a forge. Leave it out, and submit runs through the API."
            raise ValidationError({"forge": [message]})
        return {**attrs, "python": attrs.get("python") or ""}

    def to_representation(self, instance: Project) -> dict[str, Any]:
        return {
            **super().to_representation(instance),
            "repository": instance.shown_repository,
            "python": instance.python or None,
            "url": page_url(self.context["request"], instance),
            "webhook_url": None,
        }


class Projects(generics.ListCreateAPIView[Project]):
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return Project.visible_to(user_of(self.request))

    def perform_create(self, serializer: serializers.BaseSerializer[Project]) -> None:
        user, asked = user_of(self.request), serializer.validated_data
        get_object_or_404(Team.visible_to(user), pk=asked["team_id"])
        if not user.is_superuser and (is_local(asked["repository"]) or asked["python"]):
            raise PermissionDenied(
                "Only an administrator can give a local path or `python`. Give a git URL alone, or ask one."
            )
        serializer.save(trusted=user.is_superuser)


class ProjectDetail(generics.RetrieveAPIView[Project]):
    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return Project.visible_to(user_of(self.request))


class Operators(APIView):
    def get(self, request: Request, pk: int) -> Response:
        project = get_object_or_404(Project.visible_to(user_of(request)), pk=pk)
        return Response([asdict(standing) for standing in weights.standings(project)])
