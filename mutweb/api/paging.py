import django_filters
from django import forms
from django.core.validators import MaxValueValidator
from rest_framework.pagination import PageNumberPagination


class IdFilter(django_filters.NumberFilter):
    field_class = forms.IntegerField

    def get_max_validator(self) -> MaxValueValidator:
        return MaxValueValidator(2**63 - 1)


class Pages(PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = 1000
    page_size_query_description = f"Results to a page: 100 by default, and at most {max_page_size}."
