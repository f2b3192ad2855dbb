import msgspec
from django.db import models

from ml.controls import approaches
from webapp.mapdata.models import Project

_unpack_approach = msgspec.msgpack.Decoder(approaches.Approach).decode


class Approach(models.Model):
    """What the traces say of one approach to a junction. It names no trip and no date."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="approaches", db_index=False)
    lon = models.FloatField()
    lat = models.FloatField()
    cell = models.BigIntegerField()
    junction = models.BigIntegerField()
    wanting = models.BooleanField()
    """Whether it needs more driving."""
    packed = models.BinaryField()
    """`ml.controls.approaches.Approach` as MessagePack, without its evidence."""
    packed_evidence = models.BinaryField()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["project", "cell", "lon", "lat", "wanting"]),
            models.Index(fields=["project", "junction"]),
        ]


def unpacked(rows: models.QuerySet[Approach]) -> list[approaches.Approach]:
    return [_unpack_approach(packed) for packed in rows.values_list("packed", flat=True)]
