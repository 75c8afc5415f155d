"""Parts that the API's lists share."""

from collections.abc import Sequence
from typing import Any

import django_filters
from django import forms
from django.core.validators import MaxValueValidator
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response


class IdFilter(django_filters.NumberFilter):
    field_class = forms.IntegerField  # type: ignore[assignment]

    def get_max_validator(self) -> MaxValueValidator:
        return MaxValueValidator(2**63 - 1)


class ComputedList(GenericAPIView[Any]):
    """A paged list that is no query."""

    filter_backends = ()

    def listed(self, items: Sequence[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(items), many=True).data)
