"""A project's declared models, their results, and the screening of inputs."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django_filters.rest_framework import BooleanFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.api.lists import IdFilter
from mutweb.api.parsers import raw_body
from mutweb.api.runs import error_of
from mutweb.projects.access import model_for, project_for
from mutweb.projects.models import DeclaredModel, ModelVersion, Project
from mutweb.runs import model_results, screenings
from mutweb.runs.models import ModelResult, Screening


class DeclaredModelSerializer(serializers.ModelSerializer[DeclaredModel]):
    class Meta:
        model = DeclaredModel
        fields = ["id", "project", "name"]


class VersionSerializer(serializers.ModelSerializer[ModelVersion]):
    class Meta:
        model = ModelVersion
        fields = ["id", "digest", "architecture", "parameters", "created_at"]


class ResultSerializer(serializers.ModelSerializer[ModelResult]):
    version = VersionSerializer()
    commit = serializers.CharField(source="run.head_commit")
    committed_at = serializers.DateTimeField(source="run.committed_at", allow_null=True)

    class Meta:
        model = ModelResult
        fields = ["run", "commit", "committed_at", "version", "score", "accuracy", "squared_error"]


class ModelDetailSerializer(DeclaredModelSerializer):
    current = serializers.SerializerMethodField(help_text="Its entry in the `models` of the newest report.")

    class Meta(DeclaredModelSerializer.Meta):
        fields = [*DeclaredModelSerializer.Meta.fields, "current"]

    def get_current(self, model: DeclaredModel) -> dict[str, Any] | None:
        result = model_results.current(model)
        return {**result.summary, "run": result.run_id, "version": result.version_id} if result else None


class ScreenedSerializer(serializers.Serializer[Any]):
    label = serializers.CharField()  # type: ignore[assignment]
    verdict = serializers.ChoiceField(["normal", "suspicious"])
    label_change_rate = serializers.FloatField()
    mutants = serializers.IntegerField(help_text="How many it met before the verdict was clear.")


class ScreeningSerializer(serializers.ModelSerializer[Screening]):
    id = serializers.IntegerField(source="run_id")
    state = serializers.CharField(source="run.state")
    results = ScreenedSerializer(many=True, allow_null=True)
    error = serializers.SerializerMethodField()

    class Meta:
        model = Screening
        fields = ["id", "version", "state", "threshold", "results", "error"]

    def get_error(self, screening: Screening) -> dict[str, str] | None:
        return error_of(screening.run)


class ResultFilter(FilterSet):
    version = IdFilter()
    whole = BooleanFilter(method="by_scope", label="Runs of the whole project, or of changes")

    def by_scope(self, results: QuerySet[ModelResult], _: str, whole: bool) -> Any:
        return results.filter(run__base="") if whole else results.exclude(run__base="")


class Models(generics.ListAPIView[DeclaredModel]):
    queryset = DeclaredModel.objects.none()
    serializer_class = DeclaredModelSerializer

    def get_queryset(self) -> QuerySet[DeclaredModel]:
        return project_for(self.request, self.kwargs["pk"]).declared_models.all()


class ModelDetail(APIView):
    @extend_schema(responses=ModelDetailSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response(ModelDetailSerializer(model_for(request, pk)).data)


class Results(generics.ListAPIView[ModelResult]):
    queryset = ModelResult.objects.none()
    serializer_class = ResultSerializer
    filterset_class = ResultFilter

    def get_queryset(self) -> QuerySet[ModelResult]:
        return model_results.of_model(model_for(self.request, self.kwargs["pk"]))


class Screenings(APIView):
    @extend_schema(request={"application/json": OpenApiTypes.OBJECT}, responses={202: ScreeningSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """The body holds `inputs`, and may name a `version`. Ask `screenings/ID/` until it is `done`."""
        model = model_for(request, pk, Role.MEMBER)
        try:
            asked = screenings.read(raw_body(request, limits.SCREENING_BYTES))
        except screenings.Unreadable as error:
            raise ParseError(str(error)) from None
        return Response(
            ScreeningSerializer(screenings.submit(model, user_of(request), asked)).data, status=202
        )


class ScreeningDetail(APIView):
    @extend_schema(responses=ScreeningSerializer)
    def get(self, request: Request, pk: int) -> Response:
        visible = Screening.objects.filter(run__project__in=Project.visible_to(user_of(request)))
        return Response(
            ScreeningSerializer(get_object_or_404(visible.select_related("run").defer("inputs"), pk=pk)).data
        )
