"""Inputs of a deployed model, checked for drift."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from mutweb import limits
from mutweb.accounts.models import Role
from mutweb.api.parsers import raw_body
from mutweb.projects.access import model_for
from mutweb.runs import batches
from mutweb.runs.models import Batch


class ShiftSerializer(serializers.Serializer[Any]):
    column = serializers.CharField(allow_blank=True)
    drifted = serializers.BooleanField()
    distance = serializers.FloatField(help_text="From 0 to 1.")
    p_value = serializers.FloatField()
    before = serializers.CharField(help_text="In words: what the training data is like.")
    after = serializers.CharField()


class BatchSerializer(serializers.ModelSerializer[Batch]):
    columns = ShiftSerializer(many=True)
    warnings = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Batch
        fields = ["id", "created_at", "commit", "rows", "drifted", "distance", "columns", "warnings"]


class Batches(generics.ListAPIView[Batch]):
    queryset = Batch.objects.none()
    serializer_class = BatchSerializer
    filterset_fields = ["drifted"]

    def get_queryset(self) -> QuerySet[Batch]:
        return model_for(self.request, self.kwargs["pk"]).batches.all()

    @extend_schema(request={"application/json": OpenApiTypes.OBJECT}, responses={201: BatchSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """The body holds `inputs`, which are compared with the training data and not kept."""
        model = model_for(request, pk, Role.MEMBER)
        body = raw_body(request, limits.SCREENING_BYTES)
        try:
            return Response(BatchSerializer(batches.record(model, body)).data, status=201)
        except batches.Unreadable as error:
            raise ParseError(str(error)) from None
