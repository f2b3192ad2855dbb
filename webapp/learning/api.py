"""The endpoints of each kind's learning."""

from typing import Any

from django.db.models import Count
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.fields import validated
from webapp.jobs.api import JobSerializer, accepted
from webapp.learning import autopilot, labels, promotion, statistics, versions
from webapp.learning import serializers as shapes
from webapp.learning.kind import LearningKind, learning_kinds
from webapp.learning.models import name_of
from webapp.learning.models_api import ModelView
from webapp.mapdata.changesets import map_of

_starts_job = extend_schema(request=None, responses={202: JobSerializer})


class _KindView(ModelView):
    @property
    def kind(self) -> LearningKind:
        return self.kind_named(self.kwargs["kind"])


class Kinds(ModelView):
    """The kinds of finding that learn."""

    @extend_schema(operation_id="learning_list", responses=shapes.LearningKindSerializer(many=True))
    def get(self, request: Request, **_: int) -> Response:
        findings = self.project.findings
        return Response(
            [
                {"kind": name, "has_findings": findings.filter(kind=name).exists()}
                for name in learning_kinds(self.project)
            ]
        )


class Learning(_KindView):
    """A kind's current model, labels, schedule, A/B test and automatic accepts."""

    serializer_class = shapes.LearningSerializer

    def get(self, request: Request, **_: Any) -> Response:
        kind = self.kind
        schedule = labels.schedule_of(kind)
        reviewers = dict(labels.labels_of(kind).values_list("username").annotate(Count("id")))
        return Response(
            {
                "current": name_of(kind.current()),
                "paper_models": kind.paper_models,
                "previous": promotion.previous_name(kind),
                "labels": sum(n for name, n in reviewers.items() if name not in schedule.left_out),
                "new_labels": labels.new_labels(kind, schedule.left_out),
                "reviewers": [
                    {"username": name, "labels": reviewers.get(name, 0)}
                    for name in sorted({*reviewers, *schedule.left_out})
                ],
                "schedule": shapes.ScheduleSerializer(schedule).data,
                "trial": statistics.latest_trial(kind),
                "automatic": autopilot.status(kind),
            }
        )

    @extend_schema(request=shapes.ScheduleSerializer)
    def patch(self, request: Request, **_: Any) -> Response:
        versions.change_schedule(self.kind, **validated(shapes.ScheduleSerializer, request.data))
        return self.get(request)


class Progress(_KindView):
    """Findings by state over time, decisions by hour, and acceptance by model."""

    serializer_class = shapes.LearningProgressSerializer

    def get(self, request: Request, **_: Any) -> Response:
        return Response(statistics.progress(self.kind))


class Retrain(_KindView):
    """Freeze the labels, train a candidate and compare it with the current model."""

    @extend_schema(request=shapes.RetrainSerializer, responses={202: shapes.VersionSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        wishes = validated(shapes.RetrainSerializer, request.data)
        return self.shown(versions.retrain(self.kind, self.user, **wishes), 202)


class PaperModel(_KindView):
    """Add one of the papers' shipped models as a candidate."""

    @extend_schema(request=shapes.PaperModelSerializer, responses={201: shapes.VersionSerializer})
    def post(self, request: Request, **_: Any) -> Response:
        map_of(self.project)
        name = validated(shapes.PaperModelSerializer, request.data)["name"]
        return self.shown(versions.add_paper_model(self.kind, name, self.user), 201)


class Rollback(_KindView):
    """Return to the model before the latest promotion, and rescore the open findings."""

    @_starts_job
    def post(self, request: Request, **_: Any) -> Response:
        return accepted(promotion.roll_back(self.kind))


class EndTrial(_KindView):
    """End the A/B test, and give all open findings back to the current model."""

    @_starts_job
    def delete(self, request: Request, **_: Any) -> Response:
        return accepted(promotion.end_trial(self.kind))


class Automatic(_KindView):
    """Turn automatic accepts on or off. Sending the same precision again checks them at once."""

    @extend_schema(request=shapes.PrecisionSerializer, responses={202: JobSerializer})
    def put(self, request: Request, **_: Any) -> Response:
        map_of(self.project)
        wish = validated(shapes.PrecisionSerializer, request.data)
        return accepted(autopilot.turn_on(self.kind, **wish))

    def delete(self, request: Request, **_: Any) -> Response:
        autopilot.turn_off(self.kind)
        return Response(status=204)


class UndoAutomatic(_KindView):
    """Turn automatic accepts off, and undo all that they have accepted."""

    @_starts_job
    def post(self, request: Request, **_: Any) -> Response:
        return accepted(autopilot.undo_all(self.kind, self.user))
