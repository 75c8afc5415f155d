from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.api.projects import page_url
from mutweb.projects.models import Project
from mutweb.projects.validators import validate_ref
from mutweb.runs import findings, lifecycle
from mutweb.runs.models import Job, Run, State
from mutweb_contract.report import scores


class JobSerializer(serializers.ModelSerializer[Job]):
    step = serializers.CharField(source="name")

    class Meta:
        model = Job
        fields = ["step", "queue", "state", "stage", "done", "total", "attempts"]


class RunSerializer(serializers.ModelSerializer[Run]):
    head = serializers.CharField(max_length=limits.REF_CHARACTERS, validators=[validate_ref])
    base = serializers.CharField(
        max_length=limits.REF_CHARACTERS,
        validators=[validate_ref],
        required=False,
        allow_blank=True,
        allow_null=True,
    )
    title = serializers.CharField(max_length=limits.TITLE_CHARACTERS, required=False, allow_blank=True)
    progress = JobSerializer(source="jobs", many=True, read_only=True)

    class Meta:
        model = Run
        read_only_fields = [
            *("id", "project", "state", "head_commit", "base_commit", "weights"),
            *("created_at", "started_at", "finished_at"),
        ]
        fields = [*read_only_fields, "title", "head", "base", "matrix", "progress"]

    def to_representation(self, instance: Run) -> dict[str, object]:
        shown = super().to_representation(instance)
        return {
            **shown,
            **{name: shown[name] or None for name in ("base", "head_commit", "base_commit")},
            "url": page_url(self.context["request"], instance),
            "scores": instance.scores or scores([]),
            "error": _error(instance),
            "warning": instance.warning,
        }


class Runs(generics.ListAPIView[Run]):
    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return self._project().runs.prefetch_related("jobs")

    def post(self, request: Request, pk: int) -> Response:
        project = self._project()
        asked = self.get_serializer(data=request.data)
        asked.is_valid(raise_exception=True)
        given = {**asked.validated_data, "base": asked.validated_data.get("base") or ""}
        try:
            run = lifecycle.submit(project, user_of(request), **given)
        except lifecycle.TooManyRuns as error:
            return Response({"detail": f"{error.cause} {error.next_step}"}, status=429)
        return Response(self.get_serializer(run).data, status=201)

    def _project(self) -> Project:
        return get_object_or_404(Project.visible_to(user_of(self.request)), pk=self.kwargs["pk"])


class RunDetail(generics.RetrieveAPIView[Run]):
    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return Run.visible_to(user_of(self.request))


class RunReport(APIView):
    def get(self, request: Request, pk: int) -> Response:
        run = get_object_or_404(Run.visible_to(user_of(request)), pk=pk)
        if run.state == State.DONE:
            return Response(findings.report_of(run))
        advice = "Ask again when it is done." if run.is_unfinished else "It has no report."
        detail = f"This run's state is {run.state}. {advice}"
        return Response({"detail": detail, "state": run.state, "error": _error(run)}, status=409)


def _error(run: Run) -> dict[str, str] | None:
    if run.state != State.FAILED:
        return None
    return {"cause": run.error_cause, "next_step": run.error_next_step, "output": run.error_output}
