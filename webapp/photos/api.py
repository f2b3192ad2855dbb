from pathlib import Path
from typing import Any

from django.db.models import Count, Prefetch, QuerySet
from django.http import FileResponse, Http404, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import parsers
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import FileView, ProjectView, Role, allows
from webapp.errors import Conflict
from webapp.fields import validated
from webapp.jobs import services as jobs
from webapp.jobs.api import JobSerializer, accepted
from webapp.jobs.models import Queue
from webapp.photos import archive, intake, places, services, verdicts
from webapp.photos import serializers as shapes
from webapp.photos.models import Photo, Picture, Sign

_JPEG = {(200, "image/jpeg"): OpenApiTypes.BINARY}


class _PhotoView(ProjectView):
    read_role = write_role = Role.CROWDWORKER
    queryset = Photo.objects.filter(digest__isnull=False)
    serializer_class = shapes.PhotoSerializer
    others_role = Role.ADMIN
    """The role that reaches other people's photos."""

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        everyones = allows(self.project, self.others_role)
        return queryset if everyones else queryset.filter(user=self.user)


class Photos(_PhotoView):
    """Your own photos, the newest first. A file that you send twice counts once, and gets 200."""

    parser_classes = [parsers.MultiPartParser]
    max_bytes = intake.MAX_BYTES + 2**16

    @extend_schema(
        operation_id="photos_list",
        parameters=[shapes.PhotoFilterSerializer],
        responses=shapes.OwnPhotosSerializer,
    )
    def get(self, request: Request, **_: int) -> Response:
        asked = validated(shapes.PhotoFilterSerializer, request.query_params)
        own = self.get_queryset().filter(user=self.user)
        signs = Sign.objects.select_related("finding").defer("vector", "packed")
        listed = own.filter(stage=asked["stage"]) if "stage" in asked else own
        listed = listed.order_by("-id").prefetch_related(Prefetch("signs", signs))
        page = listed[asked["offset"] : asked["offset"] + asked["limit"]]
        stages = dict(own.values_list("stage").annotate(Count("id")))
        return Response({"stages": stages, "results": self.get_serializer(page, many=True).data})

    @extend_schema(
        request=shapes.NewPhotoSerializer,
        responses={200: shapes.PhotoSerializer, 201: shapes.PhotoSerializer},
    )
    def post(self, request: Request, **_: int) -> Response:
        sent = validated(shapes.NewPhotoSerializer, request.data)
        photo, added = intake.add_photo(self.project, self.user, **sent)
        return Response(self.get_serializer(photo).data, 201 if added else 200)


class OnePhoto(_PhotoView):
    """See what became of a photo, say where it was taken, or delete it with its vectors."""

    def get(self, request: Request, **_: int) -> Response:
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(request=shapes.PinSerializer)
    def patch(self, request: Request, **_: int) -> Response:
        photo = self.get_object()
        services.place_photo(photo, **validated(shapes.PinSerializer, request.data))
        return Response(self.get_serializer(photo).data)

    def delete(self, request: Request, **_: int) -> Response:
        services.delete_photo(self.get_object())
        return Response(status=204)


class PhotoCopy(_PhotoView, FileView):
    """The photo, upright, reduced and without metadata. Mappers see everyone's."""

    others_role = Role.MAPPER
    size = ""

    @extend_schema(responses=_JPEG)
    def get(self, request: Request, **_: int) -> HttpResponse:
        photo = self.get_object()
        if photo.width is None:
            raise Http404
        return _jpeg(photo.copy(self.size))


class PictureCopy(FileView):
    """An archived picture of a place's sign."""

    read_role = Role.MAPPER
    queryset = Picture.objects.defer("vector")

    @extend_schema(responses=_JPEG)
    def get(self, request: Request, **_: int) -> HttpResponse:
        return _jpeg(self.get_object().path)


class Places(ProjectView):
    """The places within 500 m that have gone longest unchecked."""

    read_role = Role.CROWDWORKER

    @extend_schema(parameters=[shapes.NearSerializer], responses=shapes.PlaceSerializer(many=True))
    def get(self, request: Request, **_: int) -> Response:
        near = validated(shapes.NearSerializer, request.query_params)["near"]
        return Response(places.longest_unchecked(self.project, *near))


class Contributors(ProjectView):
    """Who has sent photos, and the share of their reviewed ones that mappers accepted."""

    @extend_schema(responses=shapes.ContributorSerializer(many=True))
    def get(self, request: Request, **_: int) -> Response:
        return Response(verdicts.contributors(self.project))


class MatchAgain(ProjectView):
    """Match the photos that have no verdict again, as after choosing another recogniser."""

    @extend_schema(request=None, responses={202: shapes.WaitingSerializer})
    def post(self, request: Request, **_: int) -> Response:
        return Response({"photos": services.match_again(self.project)}, 202)


class Archive(FileView):
    """The archived signs with their places, as a zip. POST starts the job that packs it."""

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, **_: int) -> Any:
        path = archive.zip_of(self.project)
        if not path.exists():
            raise Conflict("Have the archive packed first.")
        return FileResponse(path.open("rb"), as_attachment=True)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **_: int) -> Response:
        fields = {"title": "Pack the archive of signs", "user": self.user}
        return accepted(jobs.start(self.project, "archive", Queue.BULK, **fields))


def _jpeg(path: Path) -> HttpResponse:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise Http404 from None
    headers = {"Cache-Control": "private, max-age=3600", "Vary": "Cookie, Authorization"}
    return HttpResponse(content, content_type="image/jpeg", headers=headers)
