from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.accounts.tokens import issue


class TokenForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_CHARACTERS, help_text="What will use it, such as CI.")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = TokenForm(request.POST if request.method == "POST" else None)
    new_token = issue(user, form.cleaned_data["name"]) if form.is_valid() else None
    context = {
        "form": TokenForm() if new_token else form,
        "new_token": new_token,
        "tokens": user.tokens.all(),
    }
    return render(request, "tokens.html", context, status=400 if form.errors else 200)


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(user_of(request).tokens, pk=pk).delete()
    return redirect("tokens")
