from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mutweb import limits
from mutweb.accounts import invitations, tokens
from mutweb.accounts.models import Invitation, Role
from mutweb.accounts.signed_in import site_url, team_for, user_of
from mutweb.api.teams import TeamSerializer


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    created_by = serializers.CharField(source="created_by.username")

    class Meta:
        model = Invitation
        fields = ["id", "role", "note", "uses_left", "created_by", "created_at", "expires_at"]


class NewInvitationSerializer(serializers.Serializer[Invitation]):
    role = serializers.ChoiceField(Role.choices, default=Role.MEMBER)
    note = serializers.CharField(max_length=limits.NAME_CHARACTERS, allow_blank=True, default="")
    days = serializers.IntegerField(
        min_value=1, max_value=invitations.MOST_DAYS, default=invitations.DEFAULT_DAYS
    )
    uses = serializers.IntegerField(min_value=1, max_value=invitations.MOST_USES, default=1)


class MadeInvitationSerializer(InvitationSerializer):
    url = serializers.SerializerMethodField(help_text="It is given only this once.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "url"]

    def get_url(self, invitation: Invitation) -> str:
        return site_url(self.context["request"]) + reverse("join", args=[self.context["secret"]])


class AcceptanceSerializer(serializers.Serializer[Invitation]):
    url = serializers.CharField(max_length=limits.ADDRESS_CHARACTERS, help_text="The link, or its last part.")


class Invitations(generics.ListAPIView[Invitation]):
    queryset = Invitation.objects.none()
    serializer_class = InvitationSerializer
    filterset_fields = ["role"]

    def get_queryset(self) -> QuerySet[Invitation]:
        return Invitation.usable().filter(team=team_for(self.request, self.kwargs["pk"], Role.OWNER))

    @extend_schema(request=NewInvitationSerializer, responses={201: MadeInvitationSerializer})
    def post(self, request: Request, pk: int) -> Response:
        team = team_for(request, pk, Role.OWNER)
        asked = NewInvitationSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        made, secret = invitations.create(team, user_of(request), **asked.validated_data)
        context = {"request": request, "secret": secret}
        return Response(MadeInvitationSerializer(made, context=context).data, status=201)


class InvitationDetail(APIView):
    serializer_class = InvitationSerializer

    def delete(self, request: Request, pk: int, invitation_id: int) -> Response:
        team = team_for(request, pk, Role.OWNER)
        invitations.revoke(get_object_or_404(team.invitations, pk=invitation_id), user_of(request))
        return Response(status=204)


class Acceptance(APIView):
    @extend_schema(request=AcceptanceSerializer, responses=TeamSerializer)
    def post(self, request: Request) -> Response:
        tokens.require_whole_account(user_of(request))
        asked = AcceptanceSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        if not (invitation := invitations.find(asked.validated_data["url"].rstrip("/").rpartition("/")[2])):
            raise NotFound(invitations.UNUSABLE)
        invitations.accept(invitation, user_of(request))
        return Response(TeamSerializer(invitation.team).data)
