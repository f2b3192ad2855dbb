from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.defaults import page_not_found

from webapp.accounts.access import Role, project_page, projects_of
from webapp.evidence.importer import importer_classes
from webapp.mapdata.models import Project
from webapp.review.kind import kinds_of

View = Callable[..., HttpResponse]


@login_required
def projects(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/projects.html", {"projects": projects_of(request.user)})


@login_required
def account(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/account.html")


@login_required
def routes(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/routes.html", {"tab": "routes", "tile_url": settings.TILE_URL})


@project_page(Role.CROWDWORKER)
def project_home(request: HttpRequest, project: Project) -> HttpResponse:
    """Go to where this person's work is."""
    if project.role == "crowdworker":
        return redirect("photos", project_id=project.pk)
    needs_map = project.role == "admin" and project.map_id is None
    return redirect("data" if needs_map else "review", project_id=project.pk)


def page(name: str, role: Role, *, needs_map: bool = False) -> View:
    """The view of one of a project's tabs."""

    @project_page(role)
    def view(request: HttpRequest, project: Project, **context: Any) -> HttpResponse:
        template = "no_map" if needs_map and project.map_id is None else name
        context |= {"kinds": list(kinds_of(project).values()), "purposes": _purposes}
        return render(
            request, f"pages/{template}.html", {"project": project, "tab": name, **context}
        )

    return view


def _purposes() -> list[dict[str, Any]]:
    """What an upload can be for."""
    shown = ("label", "hint", "endings", "needs_map")
    return [
        {"name": name} | {field: getattr(importer, field) for field in shown}
        for name, importer in importer_classes().items()
    ]


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse(
            {"detail": "The API has no such path.", "code": "not_found"}, status=404
        )
    return page_not_found(request, exception)
