"""The endpoints that list and undo decisions."""

from typing import Any

from django.db.models import Max, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.accounts.access import Role
from webapp.fields import IdField, QueryBoxField, validated
from webapp.jobs.api import JobSerializer, accepted
from webapp.mapdata.api import ViewportSerializer
from webapp.review import history, locks, opinions, undoing
from webapp.review import serializers as shapes
from webapp.review.api import Pages, ReviewView
from webapp.review.clusters import clusters
from webapp.review.models import Decision, Finding, Verdict


class BatchSerializer(serializers.Serializer):
    username = serializers.CharField()
    verdict = serializers.ChoiceField(Verdict.choices, required=False)
    since = serializers.DateTimeField(required=False)
    until = serializers.DateTimeField(required=False)
    bbox = QueryBoxField(required=False)


class DecisionFilterSerializer(BatchSerializer):
    username = serializers.CharField(required=False)
    automatic = serializers.BooleanField(required=False, allow_null=True)
    mine = serializers.BooleanField(required=False)
    finding = IdField(required=False)


class ChangeFilterSerializer(ViewportSerializer, DecisionFilterSerializer):
    pass


class DrawnDecisionSerializer(shapes.DecisionSerializer):
    change = shapes.PreviewSerializer(allow_null=True, read_only=True)

    class Meta(shapes.DecisionSerializer.Meta):
        fields = [*shapes.DecisionSerializer.Meta.fields, "change"]


class ChangeClusterSerializer(shapes.ClusterSerializer):
    decision = shapes.DecisionSerializer(allow_null=True)


class _HistoryView(ReviewView):
    queryset = Decision.objects.select_related("finding", "changeset").order_by("-id")
    serializer_class = shapes.DecisionSerializer

    def visible(self, **filters: Any) -> QuerySet[Decision]:
        if filters.pop("mine", False):
            filters["user"] = self.user
        seen = self.get_queryset().filter(opinions.seen_by(self.user))
        return history.chosen(seen, **filters)

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return self.visible()


@extend_schema_view(get=extend_schema(parameters=[DecisionFilterSerializer]))
class Decisions(_HistoryView, generics.ListAPIView):
    """The history of decisions, newest first."""

    pagination_class = Pages

    def list(self, request: Request, *_: Any, **__: Any) -> Response:
        chosen = self.visible(**validated(DecisionFilterSerializer, request.query_params))
        page = self.paginate_queryset(chosen) or []
        return self.get_paginated_response([self.told(decision) for decision in page])


class OneDecision(_HistoryView):
    """A decision, with what it changed on the map."""

    @extend_schema(responses=DrawnDecisionSerializer)
    def get(self, request: Request, **_: int) -> Response:
        decision = self.get_object()
        change = decision.changeset and history.change_drawn(self.project, decision.changeset)
        return Response(self.told(decision) | {"change": change})


class Changes(_HistoryView):
    """The findings of the decisions in a box, grouped to suit the zoom."""

    @extend_schema(
        parameters=[ChangeFilterSerializer], responses=ChangeClusterSerializer(many=True)
    )
    def get(self, request: Request, **_: int) -> Response:
        filters = validated(ChangeFilterSerializer, request.query_params)
        zoom = filters.pop("zoom")
        decisions = self.visible(**filters).order_by()
        decided = Finding.objects.filter(id__in=decisions.values("finding"))
        groups = clusters(decided, filters["bbox"], zoom)
        alone = [group["finding"]["id"] for group in groups if group["finding"]]
        ids = decisions.filter(finding__in=alone).values("finding").annotate(last=Max("id"))
        latest = self.get_queryset().filter(id__in=ids.values("last"))
        by_finding = {decision.finding_id: self.told(decision) for decision in latest}
        for group in groups:
            group["decision"] = group["finding"] and by_finding.get(group["finding"]["id"])
        return Response(groups)


class Authors(_HistoryView):
    """Everyone who has decided something, former members included."""

    @extend_schema(responses=serializers.ListSerializer(child=serializers.CharField()))
    def get(self, request: Request, **_: int) -> Response:
        authors = self.project.decisions.values_list("username", flat=True)
        return Response(list(authors.order_by("username").distinct()))


class Undo(_HistoryView):
    """Take back a decision and its edit."""

    @extend_schema(request=None, responses=shapes.FindingSerializer)
    def post(self, request: Request, **_: int) -> Response:
        decision = self.get_object()
        if decision.user_id != self.user.pk:
            self.require(Role.ADMIN)
        undoing.undo(self.project, decision, self.user)
        locks.try_lock(decision.finding_id, self.user)
        return self.presented(Finding.objects.get(pk=decision.finding_id))


class UndoBatch(_HistoryView):
    """Take back one person's decisions. Those that a later edit builds on are kept, and named."""

    @extend_schema(
        operation_id="decisions_undo_batch", request=BatchSerializer, responses={202: JobSerializer}
    )
    def post(self, request: Request, **_: int) -> Response:
        wanted = validated(BatchSerializer, request.data)
        own = wanted["username"] == self.user.username
        if not own:
            self.require(Role.ADMIN)
        # Opinions that are hidden from the admin go too, unless choosing would give them away.
        among = self.visible() if "verdict" in wanted else self.get_queryset()
        batch = history.chosen(among.filter(user=self.user) if own else among, **wanted)
        title = f"Undo decisions of {wanted['username']}"
        return accepted(undoing.start_batch(self.project, self.user, batch, title))
