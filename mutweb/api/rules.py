"""The rules that a project's votes propose, and those that it has accepted."""

from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts.signed_in import user_of
from mutweb.projects.models import Project
from mutweb.review import rules
from mutweb_engine.steering import Mute


class RuleSerializer(serializers.Serializer[Mute]):
    operator = serializers.CharField(default=None, allow_blank=True, allow_null=True)
    context = serializers.CharField(default=None, allow_blank=True, allow_null=True)  # type: ignore[assignment]
    callee = serializers.CharField(default=None, allow_blank=True, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not any(attrs.values()):
            raise ValidationError("Give the rule's `operator`, `context` and `callee`, as they are listed.")
        return {part: value or None for part, value in attrs.items()}


class Rules(APIView):
    def get(self, request: Request, pk: int) -> Response:
        return Response(_listed(_project(request, pk)))

    def post(self, request: Request, pk: int) -> Response:
        project = _decidable(request, pk)
        if not rules.accept(project, _mute(request.data), user_of(request)):
            return Response({"detail": rules.NOT_PROPOSED}, status=409)
        return Response(_listed(project), status=201)

    def delete(self, request: Request, pk: int) -> Response:
        rules.withdraw(_decidable(request, pk), _mute(request.data or request.query_params))
        return Response(status=204)


def _project(request: Request, pk: int) -> Project:
    return get_object_or_404(Project.visible_to(user_of(request)), pk=pk)


def _decidable(request: Request, pk: int) -> Project:
    project = _project(request, pk)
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
