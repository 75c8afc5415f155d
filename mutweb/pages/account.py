"""Signing in by password, and the user's own account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from mutweb.accounts import identities, passwords
from mutweb.accounts.models import User
from mutweb.accounts.signed_in import user_of

PASSWORD_HELP = "At least 8 characters, and not a common one."


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        with passwords.attempt(self.cleaned_data["username"]):
            return super().clean()


class ChangeForm(PasswordChangeForm):
    def clean_old_password(self) -> str:
        password: str = self.cleaned_data["old_password"]
        passwords.confirm(self.user, password)
        return password


class SignIn(LoginView):
    template_name = "sign_in.html"
    form_class = SignInForm
    http_method_names = ["get", "head", "post"]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(providers=identities.providers(), **kwargs)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        answer = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, passwords.TOO_MANY):
            answer.status_code = 429
        return answer


@require_http_methods(["GET", "HEAD", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = _password_form(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is saved, and your other sessions are signed out.")
        return redirect("account")
    context = {
        "form": form,
        "memberships": user.membership_set.select_related("team").order_by("team"),
        "identities": user.identities.all(),
        "providers": identities.providers(),
    }
    return render(request, "teams/account.html", context, status=400 if form.errors else 200)


@require_POST
def unlink(request: HttpRequest, pk: int) -> HttpResponse:
    identities.unlink(get_object_or_404(user_of(request).identities, pk=pk))
    messages.success(request, "That account no longer signs you in.")
    return redirect("account")


def _password_form(user: User, data: Any) -> "SetPasswordForm[User]":
    form = ChangeForm(user, data) if user.has_usable_password() else SetPasswordForm(user, data)
    form.fields["new_password1"].help_text = PASSWORD_HELP
    form.fields["new_password2"].help_text = ""
    if "old_password" in form.fields:
        del form.fields["old_password"].widget.attrs["autofocus"]
    return form
