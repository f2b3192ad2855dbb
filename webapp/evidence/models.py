import uuid
from pathlib import Path

from django.conf import settings
from django.db import models

from webapp.jobs.models import Job
from webapp.mapdata.models import Layer, Project


class Purpose(models.TextChoices):
    """Those that several parts ask for. The setting `IMPORTERS` has them all."""

    MAP = "map"
    EVIDENCE = "evidence"
    TRACES = "traces"
    IMAGERY = "imagery"
    REFRESH = "refresh"


def stored_name(upload: "Upload", name: str) -> str:
    """A folder of its own lets the file keep its name, which readers put in their messages."""
    return f"{upload.project_id}/{uuid.uuid4().hex}/{name}"


class Upload(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    purpose = models.CharField(max_length=20)
    file = models.FileField(upload_to=stored_name, max_length=250)
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    options = models.JSONField(default=dict)
    """Its importer's `Options`, as JSON."""
    source = models.CharField(max_length=200, blank=True)
    licence = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(auto_now_add=True)

    job = models.OneToOneField(Job, models.SET_NULL, null=True)
    layer = models.OneToOneField(Layer, models.SET_NULL, null=True)
    ready = models.BooleanField(default=False)
    notes = models.JSONField(default=list)
    details = models.JSONField(default=dict)

    @property
    def path(self) -> Path:
        return Path(self.file.path)


class Background(models.Model):
    """A tile or WMS source that an admin has added. Only browsers ever request it."""

    class Type(models.TextChoices):
        XYZ = "xyz"
        WMS = "wms"

    project = models.ForeignKey(Project, models.CASCADE, related_name="backgrounds")
    type = models.CharField(max_length=10, choices=Type)
    name = models.CharField(max_length=100)
    url = models.CharField(max_length=1000)
    layers = models.CharField(max_length=300, blank=True)
    attribution = models.CharField(max_length=300, blank=True)
    max_zoom = models.PositiveSmallIntegerField(default=19)
