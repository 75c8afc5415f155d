from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts.signed_in import user_of
from mutweb.forges import pulls
from mutweb.forges.models import PullRequest
from mutweb.projects.models import Project


class PullSerializer(serializers.ModelSerializer[PullRequest]):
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
    serializer_class = PullSerializer

    def get_queryset(self) -> QuerySet[PullRequest]:
        return _pulls(self.request, self.kwargs["pk"])


class Approval(APIView):
    def post(self, request: Request, pk: int, number: int) -> Response:
        pull = get_object_or_404(_pulls(request, pk), number=number)
        return Response(PullSerializer(pulls.approve(pull, user_of(request).username)).data)


class Rerun(APIView):
    def post(self, request: Request, pk: int, number: int) -> Response:
        pull = get_object_or_404(_pulls(request, pk), number=number)
        if not pull.can_run_again:
            return Response(
                {"detail": "Only an open pull request whose run failed can run again."}, status=409
            )
        return Response(PullSerializer(pulls.run_again(pull)).data)


def _pulls(request: Request, pk: int) -> QuerySet[PullRequest]:
    project = get_object_or_404(Project.visible_to(user_of(request)), pk=pk)
    return PullRequest.objects.filter(connection__project=project).select_related("connection")
