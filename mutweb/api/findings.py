from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts.signed_in import user_of
from mutweb.review import votes
from mutweb.review.models import REASON_CHARACTERS, Choice, Vote
from mutweb.runs import findings
from mutweb.runs.models import StoredFinding


class VoteSerializer(serializers.Serializer[Vote]):
    vote = serializers.ChoiceField(Choice.choices)
    reason = serializers.CharField(
        max_length=REASON_CHARACTERS, required=False, allow_blank=True, allow_null=True
    )


class FindingDetail(APIView):
    def get(self, request: Request, key: int) -> Response:
        return Response(findings.to_json(_finding(request, key)))


class Feedback(APIView):
    def get(self, request: Request, key: int) -> Response:
        return _answer(votes.tally_of(_finding(request, key), user_of(request)))

    def post(self, request: Request, key: int) -> Response:
        finding, user = _finding(request, key), user_of(request)
        asked = VoteSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        votes.cast(finding, user, Choice(asked.validated_data["vote"]), asked.validated_data.get("reason"))
        return _answer(votes.tally_of(finding, user))

    def delete(self, request: Request, key: int) -> Response:
        votes.undo(_finding(request, key), user_of(request))
        return Response(status=204)


def _finding(request: Request, key: int) -> StoredFinding:
    return get_object_or_404(StoredFinding.visible_to(user_of(request)), pk=key)


def _answer(tally: votes.Tally) -> Response:
    fields: dict[str, Any] = asdict(tally)
    if not tally.reason:
        del fields["reason"]
    return Response(fields)
