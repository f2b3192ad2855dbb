"""What the learning endpoints take and give."""

from typing import Any

from django.conf import settings
from rest_framework import serializers

from webapp.fields import NumberField
from webapp.jobs.api import JobSerializer
from webapp.learning.models import Label, Outcome, Schedule, TrainingSet, Version, name_of
from webapp.learning.promotion import DEFAULT_SHARE, objection_to
from webapp.review.serializers import BriefFindingSerializer

MAX_MINUTES = 24 * 60


class RetrainSerializer(serializers.Serializer):
    minutes = NumberField(min_value=0.01, max_value=MAX_MINUTES, required=False)
    left_out = serializers.ListField(
        child=serializers.CharField(max_length=150), max_length=200, required=False
    )


class ScheduleSerializer(RetrainSerializer, serializers.ModelSerializer):
    every = serializers.IntegerField(min_value=10, max_value=10**6, allow_null=True, required=False)

    class Meta:
        model = Schedule
        fields = ["every", "minutes", "left_out"]


class KindFilterSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(settings.KINDS), required=False)


class NewModelSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(settings.KINDS))
    file = serializers.FileField()


class PaperModelSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="One of the kind's `paper_models`.")


class PromoteSerializer(serializers.Serializer):
    force = serializers.BooleanField(default=False)


class NewTrialSerializer(serializers.Serializer):
    share = NumberField(min_value=0.01, max_value=0.5, default=DEFAULT_SHARE)


class PrecisionSerializer(serializers.Serializer):
    precision = NumberField(min_value=0.8, max_value=0.999)


class LabelFilterSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField(Outcome.choices, required=False)
    username = serializers.CharField(required=False)


class TrainingSetSerializer(serializers.ModelSerializer):
    class Meta:
        model = TrainingSet
        fields = ["created", "left_out", "counts"]


class VersionSerializer(serializers.ModelSerializer):
    """Its context holds the `current` model of each kind."""

    name = serializers.CharField()
    job = JobSerializer(allow_null=True)
    training_set = TrainingSetSerializer(allow_null=True)
    parent = serializers.SerializerMethodField()  # type: ignore[assignment]
    ready = serializers.SerializerMethodField()
    current = serializers.SerializerMethodField()
    objection = serializers.SerializerMethodField(help_text="Why promoting it needs `force`.")

    class Meta:
        model = Version
        fields = [
            *("id", "name", "kind", "created", "ready", "current", "objection", "job"),
            *("parent", "imported_from", "training_set", "card", "curves", "comparison"),
        ]

    def get_parent(self, version: Version) -> str | None:
        return name_of(version.parent) if version.training_set else None

    def get_ready(self, version: Version) -> bool:
        return version.card is not None

    def get_current(self, version: Version) -> bool:
        return version == self.context["current"][version.kind]

    def get_objection(self, version: Version) -> str:
        return objection_to(version, self.context["current"][version.kind])


class LabelSerializer(serializers.ModelSerializer):
    finding = BriefFindingSerializer(source="decision.finding")
    username = serializers.CharField(source="decision.username")
    created = serializers.DateTimeField(source="decision.created")

    class Meta:
        model = Label
        fields = ["decision", "outcome", "held_out", "username", "created", "finding"]


# Those below only describe replies, for the schema.


def _rows(described: str) -> Any:
    return serializers.ListField(child=serializers.DictField(), help_text=described)


class LearningKindSerializer(serializers.Serializer):
    kind = serializers.CharField()
    has_findings = serializers.BooleanField()


class LearningSerializer(serializers.Serializer):
    current = serializers.CharField()
    paper_models = serializers.ListField(child=serializers.CharField())
    previous = serializers.CharField(allow_null=True, help_text="What a rollback returns to.")
    labels = serializers.IntegerField()
    new_labels = serializers.IntegerField()
    reviewers = _rows("Each has username and labels.")
    schedule = ScheduleSerializer()
    trial = serializers.DictField(allow_null=True, help_text="The latest A/B test.")
    automatic = serializers.DictField()


class LearningProgressSerializer(serializers.Serializer):
    findings = _rows("Each has time, open, accepted, rejected and fixed.")
    decisions = _rows("Each has time and count.")
    models = _rows("Each has model, decisions and acceptance.")


class DisagreementSerializer(serializers.Serializer):
    finding = serializers.DictField()
    outcome = serializers.ChoiceField(Outcome.choices)
    current = serializers.DictField()
    candidate = serializers.DictField()
