"""The endpoints of a project's own models."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import parsers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import FileView, ProjectView
from webapp.fields import validated
from webapp.jobs.api import JobSerializer, accepted
from webapp.learning import promotion, versions
from webapp.learning import serializers as shapes
from webapp.learning.kind import LearningKind, learning_kinds
from webapp.learning.models import Label, Version
from webapp.mapdata.changesets import map_of
from webapp.review.api import Pages

MAX_LISTED = 50


class ModelView(ProjectView):
    queryset: QuerySet[Any] = Version.objects.select_related("job", "training_set", "parent").defer(
        "gallery", "parent__gallery", "parent__curves", "parent__card", "parent__comparison"
    )
    serializer_class: Any = shapes.VersionSerializer

    def kind_named(self, name: str) -> LearningKind:
        if kind := learning_kinds(self.project).get(name):
            return kind
        raise NotFound(f"No kind of finding that learns is called {name}.")

    def chosen(self) -> tuple[LearningKind, Version]:
        version = self.get_object()
        return self.kind_named(version.kind), version

    def shown(self, shown: Any, status: int = 200, many: bool = False) -> Response:
        current = {name: kind.current() for name, kind in learning_kinds(self.project).items()}
        serializer = shapes.VersionSerializer(shown, many=many, context={"current": current})
        return Response(serializer.data, status)


class Models(ModelView):
    """The latest models. A job checks an imported one, and compares it with the current one."""

    parser_classes = [parsers.MultiPartParser]
    max_bytes = 1024 * 2**20

    @extend_schema(
        operation_id="models_list",
        parameters=[shapes.KindFilterSerializer],
        responses=shapes.VersionSerializer(many=True),
    )
    def get(self, request: Request, **_: int) -> Response:
        filters = validated(shapes.KindFilterSerializer, request.query_params)
        own = self.get_queryset().filter(kind__in=learning_kinds(self.project), **filters)
        latest = own.order_by("-id")[:MAX_LISTED]
        return self.shown(latest, many=True)

    @extend_schema(request=shapes.NewModelSerializer, responses={201: shapes.VersionSerializer})
    def post(self, request: Request, **_: int) -> Response:
        sent = validated(shapes.NewModelSerializer, request.data)
        map_of(self.project)
        kind = self.kind_named(sent["kind"])
        return self.shown(versions.import_model(kind, sent["file"], self.user), 201)


class OneModel(ModelView):
    """A model with its card, its curves and its latest comparison."""

    def get(self, request: Request, **_: int) -> Response:
        return self.shown(self.chosen()[1])

    def delete(self, request: Request, **_: int) -> Response:
        versions.delete(self.get_object())
        return Response(status=204)


class ModelFile(FileView):
    """The weights with their card, to import elsewhere or to give to `--model`."""

    queryset = Version.objects.filter(card__isnull=False)

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    def get(self, request: Request, **_: int) -> FileResponse:
        return FileResponse(self.get_object().path.open("rb"), as_attachment=True)


@extend_schema_view(get=extend_schema(parameters=[shapes.LabelFilterSerializer]))
class Labels(ModelView):
    """The decisions in the model's training set, newest first."""

    serializer_class = shapes.LabelSerializer
    pagination_class = Pages

    @extend_schema(responses=shapes.LabelSerializer(many=True))
    def get(self, request: Request, **_: int) -> Response:
        labels = Label.objects.filter(training_set__version=self.get_object())
        filters = validated(shapes.LabelFilterSerializer, request.query_params)
        if "username" in filters:
            filters["decision__username"] = filters.pop("username")
        chosen = labels.filter(**filters).select_related("decision__finding").order_by("-id")
        page = self.get_serializer(self.paginate_queryset(chosen), many=True)
        return self.get_paginated_response(page.data)


class Gallery(ModelView):
    """The held-out cases on which it and the model that it was compared with disagree."""

    @extend_schema(responses=shapes.DisagreementSerializer(many=True))
    def get(self, request: Request, **_: int) -> Response:
        return Response(self.get_object().gallery)


class Compare(ModelView):
    """Compare it with the current model again, on all held-out decisions so far."""

    @extend_schema(request=None, responses={202: shapes.VersionSerializer})
    def post(self, request: Request, **_: int) -> Response:
        return self.shown(versions.compare(*self.chosen(), self.user), 202)


class Resume(ModelView):
    """Go on with a training that was cancelled or has failed."""

    @extend_schema(request=None, responses={202: shapes.VersionSerializer})
    def post(self, request: Request, **_: int) -> Response:
        return self.shown(versions.resume(*self.chosen(), self.user), 202)


class Promote(ModelView):
    """Make it the current model, and rescore the open findings."""

    @extend_schema(request=shapes.PromoteSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: int) -> Response:
        chosen, wish = self.chosen(), validated(shapes.PromoteSerializer, request.data)
        return accepted(promotion.promote(*chosen, **wish))


class StartTrial(ModelView):
    """Start an A/B test, in which it serves a share of the places."""

    @extend_schema(request=shapes.NewTrialSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: int) -> Response:
        chosen, wish = self.chosen(), validated(shapes.NewTrialSerializer, request.data)
        return accepted(promotion.start_trial(*chosen, **wish))
