from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import generics, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import ProjectView
from webapp.evidence import services
from webapp.evidence.models import Upload
from webapp.fields import validated
from webapp.jobs.api import JobSerializer, accepted


class UploadSerializer(serializers.ModelSerializer):
    job = JobSerializer()

    class Meta:
        model = Upload
        fields = [
            *("id", "purpose", "name", "size", "source", "licence"),
            *("created", "options", "ready", "notes", "details", "job"),
        ]


class NewUploadSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    purpose = serializers.ChoiceField(list(settings.IMPORTERS))
    options = serializers.JSONField(default=dict)
    source = serializers.CharField(max_length=200, default="", allow_blank=True)  # type: ignore[assignment]
    licence = serializers.CharField(max_length=200, default="", allow_blank=True)


class OptionsSerializer(serializers.Serializer):
    options = serializers.JSONField()


class _UploadView(ProjectView):
    queryset = Upload.objects.select_related("job").order_by("-id")
    serializer_class = UploadSerializer


class Uploads(_UploadView, generics.ListAPIView):
    """The project's files. A job reads each new one."""

    parser_classes = [parsers.MultiPartParser]
    max_bytes = settings.MAX_UPLOAD_BYTES

    @extend_schema(request=NewUploadSerializer, responses={201: UploadSerializer})
    def post(self, request: Request, **_: int) -> Response:
        sent = validated(NewUploadSerializer, request.data)
        upload = services.add_upload(self.project, user=self.user, **sent)
        return Response(UploadSerializer(upload).data, 201)


class OneUpload(_UploadView):
    """Read a file again with other options, or delete it and what was made from it."""

    @extend_schema(request=OptionsSerializer)
    def patch(self, request: Request, **_: int) -> Response:
        upload = self.get_object()
        services.read_again(upload, validated(OptionsSerializer, request.data)["options"])
        return Response(UploadSerializer(upload).data)

    @extend_schema(responses={202: JobSerializer, 204: None})
    def delete(self, request: Request, **_: int) -> Response:
        job = services.start_deleting(self.get_object(), self.user)
        return accepted(job) if job else Response(status=204)
