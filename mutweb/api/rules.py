"""The rules that a project's votes propose, and those that it has accepted."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts.signed_in import user_of
from mutweb.projects.access import project_for
from mutweb.projects.models import Project
from mutweb.review import decisions, rules
from mutweb_engine.steering import Mute


class RuleSerializer(serializers.Serializer[Mute]):
    operator = serializers.CharField(default=None, allow_blank=True, allow_null=True)
    context = serializers.CharField(default=None, allow_blank=True, allow_null=True)  # type: ignore[assignment]
    callee = serializers.CharField(default=None, allow_blank=True, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not any(attrs.values()):
            raise ValidationError("Give the rule's `operator`, `context` and `callee`, as they are listed.")
        return {part: value or None for part, value in attrs.items()}


class ProposedRuleSerializer(RuleSerializer):
    rejections = serializers.IntegerField()
    fixes = serializers.IntegerField()
    reasons = serializers.ListField(child=serializers.CharField())


class AcceptedRuleSerializer(RuleSerializer):
    accepted_at = serializers.DateTimeField()


class ProjectRulesSerializer(serializers.Serializer[dict[str, Any]]):
    proposed = ProposedRuleSerializer(many=True)
    accepted = AcceptedRuleSerializer(many=True)


class Rules(APIView):
    @extend_schema(responses=ProjectRulesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return Response(_listed(project_for(request, pk)))

    @extend_schema(request=RuleSerializer, responses={201: ProjectRulesSerializer})
    def post(self, request: Request, pk: int) -> Response:
        project = _decidable(request, pk)
        if not decisions.accept(project, _mute(request.data), user_of(request)):
            return Response({"detail": rules.NOT_PROPOSED}, status=409)
        return Response(_listed(project), status=201)

    @extend_schema(parameters=[RuleSerializer], responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        decisions.withdraw(
            _decidable(request, pk), _mute(request.data or request.query_params), user_of(request)
        )
        return Response(status=204)


def _decidable(request: Request, pk: int) -> Project:
    project = project_for(request, pk)
    if not rules.may_decide(user_of(request), project):
        raise PermissionDenied(rules.NOT_ALLOWED)
    return project


def _mute(data: Any) -> Mute:
    asked = RuleSerializer(data=data)
    asked.is_valid(raise_exception=True)
    return Mute(**asked.validated_data)


def _listed(project: Project) -> dict[str, list[dict[str, Any]]]:
    return {
        "proposed": [
            {**asdict(each.mute), "rejections": each.rejections, "fixes": each.fixes, "reasons": each.reasons}
            for each in rules.proposals(project)
        ],
        "accepted": [
            {**asdict(rule.mute), "accepted_at": rule.accepted_at} for rule in project.accepted_rules.all()
        ],
    }
