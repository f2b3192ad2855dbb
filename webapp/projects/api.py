from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import ProjectView, Role, UserView, projects_of
from webapp.evidence.traces import window_of
from webapp.fields import validated
from webapp.mapdata.models import Layer, Project
from webapp.projects import deleting
from webapp.projects.services import change_project, create_project
from webapp.review import opinions
from webapp.review.kind import kinds_of


class MapSerializer(serializers.ModelSerializer):
    class Meta:
        model = Layer
        fields = ["format", "extent", "ways"]


class ProjectSerializer(serializers.ModelSerializer):
    role = serializers.CharField()
    map = MapSerializer(allow_null=True)
    settings = serializers.SerializerMethodField()

    class Meta:
        model = Project
        fields = ["id", "name", "role", "demo", "map", "settings"]

    def get_settings(self, project: Project) -> dict[str, Any]:
        own = {name: kind.settings for name, kind in kinds_of(project).items()}
        return own | {"traces": window_of(project), "review": opinions.settings_of(project)}


class NewProjectSerializer(serializers.Serializer):
    name = serializers.CharField()
    settings = serializers.DictField(required=False)


class ChangedProjectSerializer(NewProjectSerializer):
    name = serializers.CharField(required=False)


class Projects(UserView, generics.ListAPIView):
    """Your projects. The installation's admin creates them."""

    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return projects_of(self.user) if self.request.user.pk else Project.objects.none()

    @extend_schema(request=NewProjectSerializer, responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        if not self.user.is_superuser:
            raise PermissionDenied("Only an admin of the installation creates projects.")
        project = create_project(**validated(NewProjectSerializer, request.data))
        return Response(ProjectSerializer(self.get_queryset().get(pk=project.pk)).data, 201)


class OneProject(ProjectView):
    """A project's map and settings."""

    read_role = Role.CROWDWORKER
    serializer_class = ProjectSerializer

    def get(self, request: Request, **_: int) -> Response:
        return Response(ProjectSerializer(self.project).data)

    @extend_schema(request=ChangedProjectSerializer)
    def patch(self, request: Request, **_: int) -> Response:
        change_project(self.project, **validated(ChangedProjectSerializer, request.data))
        return self.get(request)

    def delete(self, request: Request, **_: int) -> Response:
        deleting.delete(self.project)
        return Response(status=204)
