"""The caller's own account: who they are, their password, their tokens and their linked providers."""

from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts import identities, passwords, tokens
from mutweb.accounts.models import ApiToken, Identity, Membership, Scope, Team, User
from mutweb.accounts.signed_in import team_for, user_of
from mutweb.projects.models import Project


class TokenSerializer(serializers.ModelSerializer[ApiToken]):
    project = serializers.IntegerField(source="project_id", allow_null=True)

    class Meta:
        model = ApiToken
        fields = ["id", "name", "scope", "team", "project", "created_at", "expires_at", "last_used_at"]


class NewTokenSerializer(serializers.Serializer[ApiToken]):
    name = serializers.CharField(max_length=limits.NAME_CHARACTERS)
    scope = serializers.ChoiceField(Scope.choices, default=Scope.FULL)
    team = serializers.IntegerField(min_value=1, default=None, allow_null=True)
    project = serializers.IntegerField(min_value=1, default=None, allow_null=True)
    days = serializers.IntegerField(min_value=1, max_value=tokens.MOST_DAYS, default=None, allow_null=True)


class MadeTokenSerializer(TokenSerializer):
    token = serializers.SerializerMethodField(help_text="It is given only this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]

    def get_token(self, stored: ApiToken) -> str:
        return str(self.context["token"])


class OwnMembershipSerializer(serializers.Serializer[Membership]):
    id = serializers.IntegerField(source="team_id")
    name = serializers.CharField(source="team.name")
    role = serializers.CharField()


class AccountSerializer(serializers.Serializer[dict[str, Any]]):
    id = serializers.IntegerField(source="user.pk")
    username = serializers.CharField(source="user.username")
    administrator = serializers.BooleanField(source="user.is_superuser")
    token = TokenSerializer(source="user.token")
    teams = OwnMembershipSerializer(many=True)


class PasswordSerializer(serializers.Serializer[User]):
    old_password = serializers.CharField(trim_whitespace=False, allow_blank=True, default="")
    new_password = serializers.CharField(trim_whitespace=False, validators=[validate_password])

    def validate_old_password(self, password: str) -> str:
        if self.context["user"].has_usable_password():
            passwords.confirm(self.context["user"], password)
        return password


class IdentitySerializer(serializers.ModelSerializer[Identity]):
    class Meta:
        model = Identity
        fields = ["id", "provider", "server", "name", "created_at"]


class Account(APIView):
    serializer_class = AccountSerializer

    def get(self, request: Request) -> Response:
        user = user_of(request)
        held = user.membership_set.filter(team__in=Team.visible_to(user)).select_related("team")
        return Response(AccountSerializer({"user": user, "teams": held.order_by("team")}).data)


class Password(APIView):
    @extend_schema(request=PasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Ends the user's sessions. `old_password` is needed if there is one."""
        user = _whole_account(request)
        if not user.has_usable_password() and user.token and user.token.expires_at:
            raise PermissionDenied("A password would outlive this token. Set it on your account page.")
        asked = PasswordSerializer(data=request.data, context={"user": user})
        asked.is_valid(raise_exception=True)
        user.set_password(asked.validated_data["new_password"])
        user.save(update_fields=["password"])
        return Response(status=204)


class Tokens(generics.ListAPIView[ApiToken]):
    queryset = ApiToken.objects.none()
    serializer_class = TokenSerializer
    filterset_fields = ["scope"]

    def get_queryset(self) -> QuerySet[ApiToken]:
        return _whole_account(self.request).tokens.all()

    @extend_schema(request=NewTokenSerializer, responses={201: MadeTokenSerializer})
    def post(self, request: Request) -> Response:
        """The new token expires no later than the one that makes it."""
        user = _whole_account(request)
        asked = NewTokenSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        given = asked.validated_data
        team_id = given["team"] and team_for(request, given["team"]).pk
        if given["project"]:
            project = get_object_or_404(Project.visible_to(user), pk=given["project"])
            if team_id not in (None, project.team_id):
                raise ValidationError({"project": ["It is not in that team. Give the project alone."]})
            team_id = project.team_id
        token = tokens.issue(
            user,
            given["name"],
            scope=given["scope"],
            team_id=team_id,
            project_id=given["project"],
            expires_at=tokens.expiry_after(given["days"]),
        )
        stored = user.tokens.get(digest=tokens.digest(token))
        return Response(MadeTokenSerializer(stored, context={"token": token}).data, status=201)


class TokenDetail(APIView):
    serializer_class = TokenSerializer

    def delete(self, request: Request, pk: int) -> Response:
        tokens.revoke(get_object_or_404(_whole_account(request).tokens, pk=pk))
        return Response(status=204)


class Identities(generics.ListAPIView[Identity]):
    queryset = Identity.objects.none()
    serializer_class = IdentitySerializer
    filterset_fields = ["provider"]

    def get_queryset(self) -> QuerySet[Identity]:
        return _whole_account(self.request).identities.all()


class IdentityDetail(APIView):
    serializer_class = IdentitySerializer

    def delete(self, request: Request, pk: int) -> Response:
        identities.unlink(get_object_or_404(_whole_account(request).identities, pk=pk))
        return Response(status=204)


def _whole_account(request: Request) -> User:
    tokens.require_whole_account(user_of(request))
    return user_of(request)
