from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts import roles
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.api.runs import done_run
from mutweb.review import votes
from mutweb.review.filters import FindingFilter, in_browsing_order
from mutweb.review.models import REASON_CHARACTERS, Choice, Vote
from mutweb.review.why import Answer, answer_for
from mutweb.runs import findings
from mutweb.runs.models import StoredFinding
from mutweb_contract.findings import Status


class VoteSerializer(serializers.Serializer[Vote]):
    vote = serializers.ChoiceField(Choice.choices)
    reason = serializers.CharField(
        max_length=REASON_CHARACTERS, required=False, allow_blank=True, allow_null=True
    )


class TallySerializer(serializers.Serializer[votes.Tally]):
    please_fix = serializers.IntegerField()
    not_useful = serializers.IntegerField()
    vote = serializers.ChoiceField(Choice.choices, allow_null=True, help_text="The caller's own.")
    reason = serializers.CharField(required=False)


class FindingSerializer(serializers.Serializer[StoredFinding]):
    """A finding of the report. It has more fields than these: see docs/command-line.md."""

    id = serializers.CharField(help_text="The fingerprint, which is the same across runs.")
    key = serializers.IntegerField(help_text="Names this run's copy.")
    analysis = serializers.CharField()
    operator = serializers.CharField()
    status = serializers.ChoiceField([status.value for status in Status])
    reason = serializers.CharField(allow_null=True)
    path = serializers.CharField(allow_null=True)
    line = serializers.IntegerField(allow_null=True)
    end_line = serializers.IntegerField(allow_null=True)
    original = serializers.CharField(allow_null=True)
    mutated = serializers.CharField(allow_null=True)
    covered_by = serializers.ListField(child=serializers.CharField())
    killed_by = serializers.ListField(child=serializers.CharField())
    commented = serializers.BooleanField()
    suggested_test = serializers.CharField(allow_null=True)
    evidence = serializers.ListField(child=serializers.DictField())

    def to_representation(self, instance: StoredFinding) -> dict[str, Any]:
        return findings.to_json(instance)


class PlaceSerializer(serializers.Serializer[Any]):
    path = serializers.CharField(trim_whitespace=False)
    line = serializers.IntegerField(min_value=1, max_value=2**31 - 1)


class WhySerializer(serializers.Serializer[Answer]):
    answer = serializers.CharField(source="sentence")
    findings = FindingSerializer(many=True)


class Findings(generics.ListAPIView[StoredFinding]):
    queryset = StoredFinding.objects.none()
    serializer_class = FindingSerializer
    filterset_class = FindingFilter

    def get_queryset(self) -> QuerySet[StoredFinding]:
        return in_browsing_order(done_run(self.request, self.kwargs["pk"]))


class Why(APIView):
    @extend_schema(parameters=[PlaceSerializer], responses=WhySerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Why a line has no comment."""
        run, asked = done_run(request, pk), PlaceSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        return Response(WhySerializer(answer_for(run, **asked.validated_data)).data)


class FindingDetail(APIView):
    serializer_class = FindingSerializer

    def get(self, request: Request, key: int) -> Response:
        return Response(findings.to_json(_finding(request, key)))


class Feedback(APIView):
    serializer_class = TallySerializer

    def get(self, request: Request, key: int) -> Response:
        return _answer(votes.tally_of(_finding(request, key), user_of(request)))

    @extend_schema(request=VoteSerializer)
    def post(self, request: Request, key: int) -> Response:
        finding, user = _finding(request, key), user_of(request)
        roles.require(user, finding.run.project.team_id, Role.MEMBER)
        asked = VoteSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        votes.cast(finding, user, Choice(asked.validated_data["vote"]), asked.validated_data.get("reason"))
        return _answer(votes.tally_of(finding, user))

    def delete(self, request: Request, key: int) -> Response:
        finding = _finding(request, key)
        roles.require(user_of(request), finding.run.project.team_id, Role.MEMBER)
        votes.undo(finding, user_of(request))
        return Response(status=204)


def _finding(request: Request, key: int) -> StoredFinding:
    return get_object_or_404(StoredFinding.visible_to(user_of(request)), pk=key)


def _answer(tally: votes.Tally) -> Response:
    fields: dict[str, Any] = asdict(tally)
    if not tally.reason:
        del fields["reason"]
    return Response(fields)
