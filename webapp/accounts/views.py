"""The pages that let a person in."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth.views import LoginView, PasswordChangeView, PasswordResetConfirmView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from webapp.accounts import invitations, services
from webapp.accounts.forms import ChangeForm, NewAccountForm, ResetForm, SignInForm, address_of
from webapp.accounts.models import User

_ASK = "ask an admin of your project"


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"
    extra_context = {"has_admin": services.has_admin}

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error("__all__", "limited"):
            response.status_code = 429
        return response


class ChangePassword(PasswordChangeView):
    form_class = ChangeForm
    template_name = "accounts/password.html"
    success_url = "/account/"

    def get_form(self, form_class: Any = None) -> Any:
        form: Any = super().get_form(form_class)
        form.address = address_of(self.request)
        return form


@never_cache
def create_first_admin(request: HttpRequest, secret: str) -> HttpResponse:
    link = services.live_links(secret).filter(user=None)
    if services.has_admin() or not link.exists():
        return _expired(request)
    form = NewAccountForm(request.POST or None, instance=User(is_superuser=True))
    if not form.is_valid():
        return render(request, "accounts/setup.html", {"form": form})
    with transaction.atomic():
        if not link.delete()[0]:
            return _expired(request)
        login(request, form.save())
    return redirect("/")


@never_cache
@require_GET
def enter(request: HttpRequest, secret: str) -> HttpResponse:
    links = services.live_links(secret).filter(user__is_active=True)
    link = links.first()
    if link is None or not link.delete()[0]:
        return redirect("/") if request.user.is_authenticated else _expired(request)
    login(request, link.user)
    return redirect(link.destination)


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link uses nothing up, since chat programs fetch it for their previews."""
    invitation, user = invitations.find(secret), request.user
    if invitation is None:
        return _expired(request, _ASK)
    home = redirect("project", project_id=invitation.project_id)
    if isinstance(user, User) and not invitations.offers_more(invitation, user):
        return home
    form = None if user.is_authenticated else NewAccountForm(request.POST or None)
    if request.method != "POST" or (form and not form.is_valid()):
        return render(request, "accounts/join.html", {"form": form, "invitation": invitation})
    joining = form.save(commit=False) if form else user
    assert isinstance(joining, User)
    if not invitations.accept(invitation, joining):
        return _expired(request, _ASK)
    if form:
        login(request, joining)
        services.note_sign_in(joining, address_of(request))
    return home


class Reset(PasswordResetConfirmView):
    form_class = ResetForm
    template_name = "accounts/reset.html"
    post_reset_login = True
    success_url = "/"

    def form_valid(self, form: Any) -> HttpResponse:
        form.user.tokens.all().delete()
        services.note_sign_in(form.user, address_of(self.request))
        return super().form_valid(form)

    def render_to_response(self, context: Any, **more: Any) -> HttpResponse:
        if not context["validlink"]:
            return _expired(self.request, _ASK)
        return super().render_to_response(context, **more)


def _expired(request: HttpRequest, remedy: str = "start the server again") -> HttpResponse:
    return render(request, "accounts/link_expired.html", {"remedy": remedy}, status=410)
