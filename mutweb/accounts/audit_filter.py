import django_filters
from django import forms

from mutweb.accounts.models import AuditEvent

_DAY = forms.DateInput({"type": "date"})


class AuditFilter(django_filters.FilterSet):
    actor = django_filters.CharFilter(lookup_expr="iexact", label="Who")
    action = django_filters.CharFilter(lookup_expr="istartswith", label="Action starts with")
    subject = django_filters.CharFilter(lookup_expr="icontains", label="Subject holds")
    since = django_filters.DateFilter("created_at__date", "gte", label="From", widget=_DAY)
    until = django_filters.DateFilter("created_at__date", "lte", label="To", widget=_DAY)

    class Meta:
        model = AuditEvent
        fields: list[str] = []
