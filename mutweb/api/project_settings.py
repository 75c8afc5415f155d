"""A project's schedule, thresholds, badge and digest."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts.models import Role
from mutweb.accounts.refusal import Refused
from mutweb.accounts.signed_in import site_url, user_of
from mutweb.projects.access import project_for
from mutweb.projects.models import Project, Schedule
from mutweb.scores import digests, options
from mutweb.scores.models import Digest, Scoring


class DigestSerializer(serializers.ModelSerializer[Digest]):
    class Meta:
        model = Digest
        fields = ["channel", "host", "due_at", "sent_at", "problem"]


class SettingsSerializer(serializers.Serializer[dict[str, Any]]):
    default_branch = serializers.CharField(max_length=limits.REF_CHARACTERS, allow_blank=True)
    schedule = serializers.ChoiceField(Schedule.choices)
    score_on_merge = serializers.BooleanField()
    change_threshold = serializers.FloatField(min_value=0, max_value=100, allow_null=True)
    project_threshold = serializers.FloatField(min_value=0, max_value=100, allow_null=True)
    digest_emails = serializers.CharField(max_length=options.RECIPIENTS_CHARACTERS, allow_blank=True)
    digest_webhook = serializers.CharField(
        max_length=limits.ADDRESS_CHARACTERS, allow_blank=True, write_only=True
    )
    digests = DigestSerializer(many=True, read_only=True)
    badge_url = serializers.CharField(read_only=True, allow_null=True)


class ProjectSettings(APIView):
    serializer_class = SettingsSerializer

    def get(self, request: Request, pk: int) -> Response:
        return _shown(request, project_for(request, pk, Role.MAINTAINER))

    def patch(self, request: Request, pk: int) -> Response:
        project, user = project_for(request, pk, Role.MAINTAINER), user_of(request)
        asked = SettingsSerializer(data=request.data, partial=True)
        asked.is_valid(raise_exception=True)
        options.save(project, user, options.changes(project, user, asked.validated_data), site_url(request))
        return self.get(request, pk)


class Badge(APIView):
    @extend_schema(request=None, responses=SettingsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Gives the badge a new address, and ends the old one."""
        options.set_badge(project_for(request, pk, Role.MAINTAINER), user_of(request), on=True)
        return _shown(request, project_for(request, pk))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        options.set_badge(project_for(request, pk, Role.MAINTAINER), user_of(request), on=False)
        return Response(status=204)


class DigestTrial(APIView):
    @extend_schema(request=None, responses={202: None})
    def post(self, request: Request, pk: int) -> Response:
        """Sends the digest now."""
        if not digests.send_soon(project_for(request, pk, Role.MAINTAINER)):
            raise Refused(digests.CANNOT_SEND_NOW)
        return Response(status=202)


def _shown(request: Request, project: Project) -> Response:
    badge = Scoring.of(project).badge_path
    more = {"digests": project.digests.all(), "badge_url": badge and site_url(request) + badge}
    return Response(SettingsSerializer(options.current(project) | more).data)
