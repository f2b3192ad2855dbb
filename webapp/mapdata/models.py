from typing import Any

from django.conf import settings as django_settings
from django.db import models

from ml.graph.elements import Box


class Layer(models.Model):
    """The features of one file: a project's map, or evidence. Unused ones are purged."""

    format = models.CharField(max_length=10)
    """What it was read from: "osm", "layer" or "mask"."""
    meta = models.JSONField(default=dict)
    bounds = models.JSONField(null=True)
    """The box that the file claims to cover."""
    extent = models.JSONField(null=True)
    """The box that holds nearly all of its roads."""
    ways = models.IntegerField(default=0)
    versioned = models.BooleanField(default=False)
    next_key = models.BigIntegerField(default=-1)
    """New features count down from here. A key is never used twice."""

    @property
    def placed(self) -> bool:
        """False for a mask with no georeference, which is laid out at 0°N 0°E."""
        return self.meta.get("mask", {}).get("placed", True)

    @property
    def bounds_box(self) -> Box | None:
        return Box(*self.bounds) if self.bounds else None


class _Undeleted(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().filter(deleted=False)


class Project(models.Model):
    name = models.CharField(max_length=100)
    demo = models.BooleanField(default=False)
    """Its map is made up, so none of its edits may reach OpenStreetMap."""
    settings = models.JSONField(default=dict)
    """Each kind's own settings, under its name, and the time window under "traces"."""
    map = models.OneToOneField(Layer, models.SET_NULL, null=True)
    """Set as the last step of an import, which makes the features visible all at once."""
    created = models.DateTimeField(auto_now_add=True)
    deleted = models.BooleanField(default=False)
    """Nobody sees it any more, and its rows are being purged."""

    objects = _Undeleted()

    role: str
    """The role of the person asking, where `accounts.access.projects_of` has added it."""


class _LayerRow(models.Model):
    """These come by the million, and checking a foreign key for each slows an import down."""

    layer = models.ForeignKey(Layer, models.CASCADE, db_index=False, db_constraint=False)

    class Meta:
        abstract = True


class Feature(_LayerRow):
    """A node, way or relation."""

    type = models.CharField(max_length=8)
    key = models.BigIntegerField()
    """Its id in the file, or a negative one from `Layer.next_key`. Features refer to these."""
    osm_id = models.BigIntegerField(null=True)
    """It differs from the key where something that we made has come back from OpenStreetMap."""
    base_version = models.IntegerField(null=True)
    base = models.BinaryField(null=True)
    """The element as it was last loaded, once an edit has written over `data`."""
    data = models.BinaryField(null=True)
    """The `Element` as MessagePack, or null once it has been deleted."""
    shape = models.BinaryField(null=True)
    """A way's longitudes and latitudes as doubles, so that it can be drawn without its nodes."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["layer", "type", "key"], name="one_feature")]


class Placement(_LayerRow):
    """The spatial index: one row for each cell that a way or a tagged node lies in."""

    rank = models.SmallIntegerField()
    """A `ranks.Rank`, which also tells nodes from ways."""
    cell = models.BigIntegerField()
    key = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["layer", "rank", "cell", "key"])]


class RelationMember(_LayerRow):
    """The index from a feature to the relations that hold it."""

    type = models.CharField(max_length=8)
    key = models.BigIntegerField()
    relation = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["layer", "type", "key", "relation"])]


class Changeset(models.Model):
    """The only way in which our map comes to differ from the one that was last loaded."""

    class State(models.TextChoices):
        OURS = "ours"
        """On our map, and not yet seen in OpenStreetMap."""
        RETURNED = "returned"
        """A refresh has found it in OpenStreetMap."""
        CLASHING = "clashing"
        """A refresh has taken it off our map, until a person settles it."""
        UNDONE = "undone"
        """No part of the map. An inverse is in this state from the start."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="changesets")
    author = models.ForeignKey(django_settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    changes = models.BinaryField()
    """Each element before and after: a list of `Change` as MessagePack. A refresh rebases it."""
    state = models.CharField(max_length=10, choices=State, default=State.OURS)
    reverts = models.OneToOneField("self", models.CASCADE, null=True, related_name="reverted_by")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["project", "state", "id"])]


@models.IntegerField.register_lookup
class Among(models.Lookup):
    """`in` for thousands of integers, written into the SQL. Binding each one is far slower.

    Give it a set: Django inspects each item of a list.
    """

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} IN ({','.join(map(str, map(int, self.rhs))) or 'NULL'})", parameters
