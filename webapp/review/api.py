from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, pagination
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from ml.graph.edits import basis
from webapp.accounts.access import ProjectView, Role
from webapp.fields import validated
from webapp.jobs import services as jobs
from webapp.jobs.api import JobSerializer, accepted
from webapp.jobs.models import Queue
from webapp.mapdata.changesets import map_of
from webapp.mapdata.sql import MAX_ID, load
from webapp.mapdata.turns import turn
from webapp.review import decisions, locks, queue
from webapp.review import serializers as shapes
from webapp.review.clusters import clusters
from webapp.review.models import Decision, Finding, Proposal, State
from webapp.review.presenting import present, told
from webapp.review.preview import preview


class Pages(pagination.LimitOffsetPagination):
    default_limit = 50
    max_limit = 500


class ReviewView(ProjectView):
    read_role = write_role = Role.MAPPER
    queryset: QuerySet[Any] = Finding.objects.all()
    serializer_class: Any = shapes.FindingSerializer

    def presented(self, finding: Finding) -> Response:
        return Response(present(self.project, finding, self.user))

    def told(self, decision: Decision) -> dict[str, Any]:
        return told(decision, self.project, self.user)

    def finding(self) -> Finding:
        id_ = min(self.kwargs["pk"], MAX_ID)
        for finding in load(Finding, "WHERE id = %s AND project_id = %s", id_, self.project.pk):
            return finding
        raise NotFound

    def matching(self, filters: dict[str, Any]) -> QuerySet[Finding]:
        found = queue.filtered(self.project, filters)
        return found if "state" in filters else found.exclude(state=State.GONE)


class Runs(ProjectView):
    """Look for faults again. Decided findings stay as they are."""

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, **_: int) -> Response:
        map_of(self.project)
        return accepted(jobs.start_run(self.project, self.user))


class Boxes(ReviewView):
    """Ask for a proposal where the models missed a fault."""

    @extend_schema(request=shapes.BoxSerializer, responses={202: JobSerializer})
    def post(self, request: Request, **_: int) -> Response:
        map_of(self.project)
        wanted = validated(shapes.BoxSerializer, request.data)
        fields = {"title": "Propose a mend in a box", "user": self.user, "arguments": wanted}
        return accepted(jobs.start(self.project, "box", Queue.INTERACTIVE, **fields))


class Next(ReviewView):
    """Lock the next finding for yourself."""

    takes_turns = True
    """On SQLite its writes go through two threads of their own."""

    @extend_schema(
        parameters=[shapes.QueueFilterSerializer],
        request=shapes.NextSerializer,
        responses=shapes.OfferSerializer,
    )
    def post(self, request: Request, **_: int) -> Response:
        filters = validated(shapes.QueueFilterSerializer, request.query_params)
        wishes = validated(shapes.NextSerializer, request.data)
        counted = wishes.pop("counts", None) is not False
        finding = queue.take_next(self.project, filters, self.user, **wishes)
        counts = None
        if counted or finding is None:
            counts = queue.counts(queue.filtered(self.project, filters), self.user)
        return Response({"finding": finding, "counts": counts})


class Counts(ReviewView):
    """How many findings are open and done, under the filters."""

    @extend_schema(parameters=[shapes.QueueFilterSerializer], responses=dict[str, int])
    def get(self, request: Request, **_: int) -> Response:
        filters = validated(shapes.QueueFilterSerializer, request.query_params)
        return Response(queue.progress(queue.filtered(self.project, filters)))


@extend_schema_view(get=extend_schema(parameters=[shapes.FindingFilterSerializer]))
class Findings(ReviewView, generics.ListAPIView):
    """Findings, the most confident first."""

    serializer_class = shapes.BriefFindingSerializer
    pagination_class = Pages

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        filters = validated(shapes.FindingFilterSerializer, self.request.query_params)
        return self.matching(filters).order_by("-confidence", "id")

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        """The ids alone can be sorted from an index, without reading the rows."""
        ids = super().paginate_queryset(queryset.values_list("id", flat=True)) or []
        return list(Finding.objects.filter(id__among=set(ids)).order_by(*queryset.query.order_by))


class Clusters(ReviewView):
    """Findings in a box, grouped to suit the zoom."""

    @extend_schema(
        parameters=[shapes.ClusterFilterSerializer], responses=shapes.ClusterSerializer(many=True)
    )
    def get(self, request: Request, **_: int) -> Response:
        filters = validated(shapes.ClusterFilterSerializer, request.query_params)
        zoom = filters.pop("zoom")
        return Response(clusters(self.matching(filters), filters["bbox"], zoom))


class OneFinding(ReviewView):
    """A finding with its proposals and the map around it."""

    def get(self, request: Request, **_: int) -> Response:
        return self.presented(self.finding())


class Lock(ReviewView):
    """Take, renew or give up the lock on a finding."""

    @extend_schema(request=None)
    def post(self, request: Request, **_: int) -> Response:
        id_ = self.finding().pk
        with turn(durable=False):
            finding = locks.lock(id_, self.user)
        return self.presented(finding)

    def delete(self, request: Request, **_: int) -> Response:
        locks.release(self.finding().pk, self.user)
        return Response(status=204)


class Preview(ReviewView):
    """What accepting a correction would save."""

    @extend_schema(request=shapes.CorrectionSerializer, responses=shapes.PreviewedSerializer)
    def post(self, request: Request, **_: int) -> Response:
        finding = self.finding()
        correction = validated(shapes.CorrectionSerializer, request.data)["correction"]
        part, edits = decisions.corrected(self.project, finding, correction)
        return Response({"preview": preview(part, edits), "basis": basis(part, edits)})


class Decide(ReviewView):
    """Accept, reject or skip a finding, or mark it as already fixed or too hard."""

    takes_turns = True
    serializer_class = shapes.DecisionSerializer

    @extend_schema(
        request=shapes.NewDecisionSerializer,
        responses={200: shapes.DecisionSerializer, 201: shapes.DecisionSerializer},
    )
    def post(self, request: Request, **_: int) -> Response:
        finding = self.finding()
        said = validated(shapes.NewDecisionSerializer, request.data)
        if said.get("proposal"):
            own = load(Proposal, "WHERE id = %s AND finding_id = %s", said["proposal"], finding.pk)
            if not own:
                raise ValidationError({"proposal": ["It is not one of this finding's."]})
            said["proposal"] = own[0]
        decision, saved = decisions.decide(self.project, finding, self.user, **said)
        return Response(self.told(decision), 201 if saved else 200)
