from django.conf import settings
from django.db import models
from django.utils import timezone


class Queue(models.TextChoices):
    """Nothing that a reviewer waits for stands behind an import."""

    INTERACTIVE = "interactive"
    BULK = "bulk"
    PHOTOS = "photos"
    """Its one worker owns the vector index."""
    TRAINING = "training"


class JobState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (JobState.QUEUED, JobState.RUNNING)


class Job(models.Model):
    """One piece of slow work. Celery carries only its id."""

    project = models.ForeignKey("mapdata.Project", models.CASCADE, null=True, related_name="jobs")
    """A job without one is its user's own, and nobody else sees it."""
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    task = models.CharField(max_length=40)
    """A key of the setting `JOB_TASKS`."""
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=20, choices=Queue)
    title = models.CharField(max_length=300, blank=True)
    """Jobs without one are the app's own business, and are not listed."""

    state = models.CharField(max_length=20, choices=JobState, default=JobState.QUEUED)
    step = models.TextField(blank=True)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)
    result = models.JSONField(null=True)
    created = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True)

    worker = models.CharField(max_length=300, blank=True)
    """Who is running it. A running job without one is waiting for its parts."""
    deaths = models.PositiveSmallIntegerField(default=0)
    """How many workers have died while running it."""
    heard = models.DateTimeField(default=timezone.now)
    """When it was last sent to a queue, or its worker last gave a sign of life."""

    class Meta:
        indexes = [
            models.Index(fields=["state"]),
            models.Index(fields=["project", "task"]),
            models.Index(
                fields=["project", "id"], condition=~models.Q(title=""), name="listed_jobs"
            ),
        ]
