import msgspec
from django.conf import settings
from django.db import models
from django.utils import timezone

from ml.graph.edits import Edit
from webapp.mapdata.models import Changeset, Project

_unpack_edits = msgspec.msgpack.Decoder(list[Edit]).decode
_FILTERED = ("confidence", "kind", "sort", "network", "model", "opinions", "hard")
NOBODY = "(automatic)"
"""The author of what no person did. No account can have this name."""


class State(models.TextChoices):
    OPEN = "open"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    FIXED = "fixed"
    GONE = "gone"
    """Nobody decided it: the fault is no longer found. It opens again if it is."""


class Verdict(models.TextChoices):
    ACCEPT = "accept"
    REJECT = "reject"
    SKIP = "skip"
    FIXED = "fixed"
    HARD = "hard"
    """Too hard: the finding stays open, for those who ask for such ones."""


class Finding(models.Model):
    """A place that looks wrong. See `ml.findings.Finding`, whose `kind` is `sort` here."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="findings", db_index=False)
    kind = models.CharField(max_length=20)
    sort = models.CharField(max_length=40)
    network = models.CharField(max_length=20)
    lon = models.FloatField()
    lat = models.FloatField()
    cell = models.BigIntegerField()
    title = models.TextField()
    reason = models.TextField()
    confidence = models.FloatField()
    effect = models.FloatField()
    priority = models.FloatField()
    """The queue serves the highest first."""
    fingerprint = models.TextField()
    model = models.CharField(max_length=200)
    box = models.JSONField(null=True)
    """The box that a person drew round it, if the models had missed it."""
    created = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    revised = models.DateTimeField(default=timezone.now)
    """When a job or an undo last wrote it. A job that began before then leaves it alone."""
    locked_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    locked_until = models.DateTimeField(default=timezone.now)
    remaking_until = models.DateTimeField(default=timezone.now)
    """The queue passes over it while a job makes its proposals again, but not for ever."""
    opinions = models.PositiveSmallIntegerField(default=0)
    """How many provisional decisions it has, not counting undone ones."""
    hard = models.BooleanField(default=False)
    discussed = models.BooleanField(default=False)
    """Whether it may have comments or decisions to show, which spares most findings the look."""

    class Meta:
        # Each holds all that the filters ask about, so that counting reads no rows.
        indexes = [
            models.Index(fields=["project", "state", "-priority", "id", "created", *_FILTERED]),
            models.Index(fields=["project", "cell", "state", "priority", "lon", "lat", *_FILTERED]),
            models.Index(
                fields=["project", "kind", "state"],
                condition=models.Q(box__isnull=False),
                name="drawn_findings",
            ),
            models.Index(
                fields=["project", "state", "opinions"],
                condition=models.Q(opinions__gt=0),
                name="disputed_findings",
            ),
            models.Index(
                fields=["project", "locked_until"],
                condition=models.Q(locked_by__isnull=False),
                name="locked_findings",
            ),
        ]


class Proposal(models.Model):
    """One way to put a finding right. It never changes; one that is made again is a new row."""

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="proposals")
    current = models.BooleanField(default=True)
    label = models.TextField()
    confidence = models.FloatField()
    packed_edits = models.BinaryField()
    basis = models.CharField(max_length=64)
    detail = models.JSONField()
    sources = models.JSONField(default=list)
    """The evidence that it rests on, beyond the map: "upload:ID" or "photos"."""
    model = models.CharField(max_length=200)

    class Meta:
        ordering = ["id"]

    @property
    def edits(self) -> list[Edit]:
        return _unpack_edits(self.packed_edits)


class DecisionQuerySet(models.QuerySet["Decision"]):
    def standing(self) -> "DecisionQuerySet":
        """The verdicts that hold, one for each finding that has been closed by one."""
        closing = [Verdict.ACCEPT, Verdict.REJECT, Verdict.FIXED]
        return self.filter(undone_at=None, provisional=False, verdict__in=closing)

    def opinions(self) -> "DecisionQuerySet":
        return self.filter(undone_at=None, provisional=True)

    def reviewed(self) -> "DecisionQuerySet":
        """People's final verdicts, one for each finding. Only these are labels, or go to OSM."""
        return self.standing().filter(automatic=False)


class Decision(models.Model):
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="decisions")
    project = models.ForeignKey(Project, models.CASCADE, related_name="decisions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    username = models.CharField(max_length=150)
    """History outlives an account."""
    request_id = models.UUIDField()
    verdict = models.CharField(max_length=20, choices=Verdict)
    proposal = models.ForeignKey(Proposal, models.RESTRICT, null=True)
    """What the reviewer was looking at."""
    correction = models.JSONField(null=True)
    """What they saved instead, in the form of a proposal's `detail`."""
    changeset = models.OneToOneField(Changeset, models.RESTRICT, null=True)
    seconds = models.FloatField(null=True)
    background = models.CharField(max_length=200, blank=True)
    comment = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)
    undone_by = models.CharField(max_length=150, blank=True)
    automatic = models.BooleanField(default=False)
    provisional = models.BooleanField(default=False)
    """An opinion in a second review. It changes nothing, and a later verdict closes the finding."""

    objects = DecisionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "request_id"], name="decided_once")
        ]
        indexes = [models.Index(fields=["user", "verdict", "finding"])]


class Comment(models.Model):
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="comments")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    username = models.CharField(max_length=150)
    text = models.TextField()
    created = models.DateTimeField(auto_now_add=True)


class Area(models.Model):
    """A box whose findings the queue keeps for one person."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    box = models.JSONField()
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_area")]
