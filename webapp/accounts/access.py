"""Who may see and do what. Every page, endpoint and socket of a project starts here."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core import exceptions
from django.db.models import F, QuerySet, Value
from django.http import Http404, HttpRequest, HttpResponse
from rest_framework.exceptions import PermissionDenied
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from webapp.accounts.models import Role, User
from webapp.mapdata.models import Layer, Project
from webapp.mapdata.sql import MAX_ID, load, select

__all__ = ["FileView", "ProjectView", "Role", "UserView", "allows", "project_page", "projects_of"]

Page = Callable[..., HttpResponse]


def projects_of(user: Any) -> QuerySet[Project]:
    """The user's projects, each with their `role` in it."""
    projects = Project.objects.select_related("map").order_by("name", "id")
    if user.is_superuser:
        return projects.annotate(role=Value(Role.ADMIN.value))  # type: ignore[no-redef]
    mine = projects.filter(members__user=user)
    return mine.annotate(role=F("members__role"))  # type: ignore[no-redef]


def project_for(user: Any, project_id: int) -> Project:
    """The one of `projects_of(user)` that has this id, or `Http404`."""
    if project_id > MAX_ID:
        raise Http404
    membership = "SELECT role FROM accounts_membership WHERE project_id = %s AND user_id = %s"
    roles = [(Role.ADMIN.value,)] if user.is_superuser else select(membership, project_id, user.pk)
    projects = load(Project, "WHERE id = %s AND NOT deleted", project_id)
    if not (roles and projects):
        raise Http404
    [project], [(project.role,)] = projects, roles
    if project.map_id:
        project.map = next(iter(load(Layer, "WHERE id = %s", project.map_id)), None)
    return project


def allows(project: Project, least: Role) -> bool:
    return Role.values.index(project.role) >= Role.values.index(least)


def project_page(least: Role) -> Callable[[Page], Page]:
    """Turn a view's `project_id` into the project, for members in this role or a higher one."""

    def decorate(view: Page) -> Page:
        @login_required
        @wraps(view)
        def checked(request: HttpRequest, project_id: int, **arguments: Any) -> HttpResponse:
            project = project_for(request.user, project_id)
            if not allows(project, least):
                raise exceptions.PermissionDenied
            return view(request, project, **arguments)

        return checked

    return decorate


class UserView(GenericAPIView):
    """An endpoint for anyone who is signed in."""

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user


class ProjectView(UserView):
    """An endpoint of one project. Its `queryset` is narrowed to that project's rows."""

    read_role = Role.ADMIN
    write_role = Role.ADMIN
    project: Project

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        self.project = project_for(self.user, self.kwargs["project_id"])
        self.require(self.read_role if request.method in SAFE_METHODS else self.write_role)

    def require(self, least: Role) -> None:
        if not allows(self.project, least):
            raise PermissionDenied(f"This needs the role of {least} in the project.")

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().filter(project=self.kwargs.get("project_id"))


class FileView(ProjectView):
    """An endpoint that sends a file, whatever the `Accept` header asks for."""

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)
