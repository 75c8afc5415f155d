"""The question "why no comment here?"."""

from django import forms

from mutweb.review.why import Answer as Answer
from mutweb.review.why import answer_for as answer_for


class PlaceForm(forms.Form):
    path = forms.CharField(label="File", strip=False)
    line = forms.IntegerField(min_value=1, max_value=2**31 - 1)
