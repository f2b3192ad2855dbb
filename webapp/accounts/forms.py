"""Django's forms for accounts, with limits on guessing and in plainer words."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from webapp.accounts import services
from webapp.accounts.models import User

_NAME = "Letters and digits, with no spaces. An email address will do."
_PASSWORD = "At least 8 characters. Not a common password, and not only digits."


def address_of(request: HttpRequest) -> str:
    return request.META.get("REMOTE_ADDR", "")


def _count_try(username: str, address: str) -> None:
    if not services.may_try_password(username, address):
        raise ValidationError("Too many tries. Wait ten minutes, then try again.", "limited")


class _ChoosesPassword(forms.BaseForm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        *_, password, again = self.fields.values()
        password.help_text, again.help_text = _PASSWORD, ""


class SignInForm(auth.AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        assert self.request
        username = self.cleaned_data.get("username", "")[:150]  # the form has no such limit
        _count_try(username, address_of(self.request))
        cleaned = super().clean()
        if user := self.get_user():
            services.note_sign_in(user, address_of(self.request))
        return cleaned


class ChangeForm(_ChoosesPassword, auth.PasswordChangeForm):
    """Whoever finds a browser signed in gets no more guesses than anyone else."""

    address = ""

    def clean_old_password(self) -> str:
        _count_try(self.user.username, self.address)
        password = super().clean_old_password()
        services.note_sign_in(self.user, self.address)
        return password


class ResetForm(_ChoosesPassword, auth.SetPasswordForm):
    pass


class NewAccountForm(_ChoosesPassword, auth.UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": _NAME}
        error_messages = {"username": {"invalid": _NAME}}
