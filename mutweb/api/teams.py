"""Teams, their members and their audit log."""

from typing import Any

import django_filters
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb.accounts import teams, tokens
from mutweb.accounts.audit_filter import AuditFilter
from mutweb.accounts.models import AuditEvent, Membership, Role, Team, User
from mutweb.accounts.signed_in import team_for, user_of
from mutweb.api.scores import TeamScores as TeamScores


class TeamSerializer(serializers.ModelSerializer[Team]):
    class Meta:
        model = Team
        fields = ["id", "name"]


class MemberSerializer(serializers.Serializer[User]):
    id = serializers.IntegerField(read_only=True)
    username = serializers.CharField(max_length=150, validators=[User.username_validator])
    password = serializers.CharField(
        write_only=True, required=False, trim_whitespace=False, validators=[validate_password]
    )
    role = serializers.ChoiceField(
        Role.choices, required=False, help_text="A newcomer's default is maintainer."
    )


class AddedMemberSerializer(MemberSerializer):
    token = serializers.CharField(required=False, help_text="Only for a new user.")


class MembershipSerializer(serializers.Serializer[Membership]):
    id = serializers.IntegerField(source="user_id", read_only=True)
    username = serializers.CharField(source="user.username", read_only=True)
    role = serializers.ChoiceField(Role.choices)
    joined_at = serializers.DateTimeField(source="created_at", read_only=True)


class AuditEventSerializer(serializers.ModelSerializer[AuditEvent]):
    class Meta:
        model = AuditEvent
        fields = ["id", "created_at", "actor", "action", "subject"]


class TeamFilter(django_filters.FilterSet):
    name = django_filters.CharFilter(lookup_expr="icontains")


class MemberFilter(django_filters.FilterSet):
    username = django_filters.CharFilter("user__username", "icontains")
    role = django_filters.ChoiceFilter(choices=Role.choices)


class Teams(generics.ListCreateAPIView[Team]):
    queryset = Team.objects.none()
    serializer_class = TeamSerializer
    filterset_class = TeamFilter

    def get_queryset(self) -> QuerySet[Team]:
        return Team.visible_to(user_of(self.request))

    def perform_create(self, serializer: serializers.BaseSerializer[Team]) -> None:
        serializer.instance = teams.create(serializer.validated_data["name"], user_of(self.request))


class TeamDetail(APIView):
    serializer_class = TeamSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(TeamSerializer(team_for(request, pk)).data)

    def patch(self, request: Request, pk: int) -> Response:
        team = team_for(request, pk, Role.OWNER)
        asked = TeamSerializer(data=request.data, partial=True)
        asked.is_valid(raise_exception=True)
        teams.rename(team, user_of(request), asked.validated_data.get("name", team.name))
        return Response(TeamSerializer(team).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Only a team with no projects."""
        teams.delete(team_for(request, pk), user_of(request))
        return Response(status=204)


class Members(generics.ListAPIView[Membership]):
    queryset = Membership.objects.none()
    serializer_class = MembershipSerializer
    filterset_class = MemberFilter

    def get_queryset(self) -> QuerySet[Membership]:
        return teams.memberships(team_for(self.request, self.kwargs["pk"]))

    @extend_schema(
        request=MemberSerializer, responses={200: AddedMemberSerializer, 201: AddedMemberSerializer}
    )
    @transaction.atomic
    def post(self, request: Request, pk: int) -> Response:
        """Adds a user. Only an administrator can make a new one."""
        team, actor = team_for(request, pk, Role.MAINTAINER), user_of(request)
        asked = MemberSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        username = User.normalize_username(asked.validated_data["username"])
        password, role = asked.validated_data.get("password"), asked.validated_data.get("role")

        extra: dict[str, Any] = {"role": role} if role else {}
        if user := User.objects.filter(username=username).first():
            if password:
                raise ValidationError({"password": ["This user exists already. Leave the password out."]})
        elif actor.is_superuser:
            user = User.objects.create_user(username, password=password)
            expires_at = actor.token.expires_at if actor.token else None
            extra["token"] = tokens.issue(user, "First token", expires_at=expires_at)
        else:
            raise PermissionDenied("There is no such user. Invite them, or ask an administrator to add them.")
        joined = teams.add(team, actor, user, Role(role or Role.MAINTAINER))
        if role and teams.membership_of(team, user.pk).role != role:
            teams.set_role(team, actor, user.pk, Role(role))
        return Response({**MemberSerializer(user).data, **extra}, status=201 if joined else 200)


class MemberDetail(APIView):
    serializer_class = MembershipSerializer

    def get(self, request: Request, pk: int, user_id: int) -> Response:
        return Response(MembershipSerializer(teams.membership_of(team_for(request, pk), user_id)).data)

    def patch(self, request: Request, pk: int, user_id: int) -> Response:
        team = team_for(request, pk, Role.OWNER)
        asked = MembershipSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        changed = teams.set_role(team, user_of(request), user_id, Role(asked.validated_data["role"]))
        return Response(MembershipSerializer(changed).data)

    def delete(self, request: Request, pk: int, user_id: int) -> Response:
        """Removes a member. With one's own id, leaves the team."""
        teams.remove(team_for(request, pk), user_of(request), user_id)
        return Response(status=204)


class AuditLog(generics.ListAPIView[AuditEvent]):
    queryset = AuditEvent.objects.none()
    serializer_class = AuditEventSerializer
    filterset_class = AuditFilter

    def get_queryset(self) -> QuerySet[AuditEvent]:
        return team_for(self.request, self.kwargs["pk"], Role.OWNER).audit_events.all()
