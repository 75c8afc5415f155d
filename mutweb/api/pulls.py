from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.forges import approvals, pulls
from mutweb.forges.models import PullRequest
from mutweb.projects.access import project_for


class PullSerializer(serializers.ModelSerializer[PullRequest]):
    waits_for = serializers.CharField(read_only=True, allow_null=True)
    approved_by = serializers.CharField(read_only=True, allow_null=True)
    problem = serializers.CharField(read_only=True, allow_null=True)

    class Meta:
        model = PullRequest
        fields = [
            *("number", "title", "head", "base", "is_open", "is_draft", "from_fork"),
            *("waits_for", "approved_by", "run", "problem"),
        ]

    def to_representation(self, instance: PullRequest) -> dict[str, object]:
        shown = super().to_representation(instance)
        return {**shown, **{name: shown[name] or None for name in ("approved_by", "problem")}}


class Pulls(generics.ListAPIView[PullRequest]):
    queryset = PullRequest.objects.none()
    serializer_class = PullSerializer
    filterset_fields = ["is_open", "is_draft", "from_fork", "base"]

    def get_queryset(self) -> QuerySet[PullRequest]:
        return _pulls(self.request, self.kwargs["pk"], Role.VIEWER)


class Approval(APIView):
    @extend_schema(request=None, responses=PullSerializer)
    def post(self, request: Request, pk: int, number: int) -> Response:
        pull = get_object_or_404(_pulls(request, pk, Role.MAINTAINER), number=number)
        return Response(PullSerializer(approvals.approve(pull, user_of(request))).data)


class Rerun(APIView):
    @extend_schema(request=None, responses=PullSerializer)
    def post(self, request: Request, pk: int, number: int) -> Response:
        pull = get_object_or_404(_pulls(request, pk, Role.MEMBER), number=number)
        if not pull.can_run_again:
            return Response(
                {"detail": "Only a failed or cancelled run of an open, ready pull request can run again."},
                status=409,
            )
        return Response(PullSerializer(pulls.run_again(pull)).data)


def _pulls(request: Request, pk: int, least: Role) -> QuerySet[PullRequest]:
    project = project_for(request, pk, least)
    return PullRequest.objects.filter(connection__project=project).select_related("connection")
