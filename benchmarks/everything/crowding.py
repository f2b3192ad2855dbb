"""Filling a project as months of work would, from one real row of each sort. Tests use it too."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, count, cycle, islice, repeat
from typing import Any
from uuid import uuid4

import numpy as np
from django.db.models import Min
from django.utils import timezone

from benchmarks.copying import copy, copy_findings
from ml.graph.edits import AddNode, ChangeWay, apply
from ml.graph.elements import Box, Change
from ml.graph.map import Map
from webapp.accounts.models import User
from webapp.learning.models import Label
from webapp.mapdata import parts
from webapp.mapdata.cells import cells_of
from webapp.mapdata.changesets import write_changes, writing
from webapp.mapdata.models import Changeset, Project
from webapp.mapdata.rows import pack
from webapp.review.models import Area, Comment, Proposal
from webapp.routes.models import QUALITIES

FULL = {
    **{"findings": 100_000, "decisions": 20_000, "edits": 5000, "clashes": 200, "comments": 150},
    **{"approaches": 50_000, "photos": 10_000, "jobs": 50_000, "labels": 10_000, "models": 50},
    **{"members": 1000, "areas": 50, "invitations": 200, "tokens": 100, "projects": 200},
    **{"uploads": 200, "backgrounds": 20, "batches": 30, "routes": 900, "route_files": 50},
}
_REVIEWERS = 50
_STATES = {"accept": "accepted", "reject": "rejected", "fixed": "fixed", "skip": "open"}


class Crowd:
    """Adds this share of `FULL`, and at least one of each."""

    def __init__(self, project: Any, owner: Any, share: float) -> None:
        self.project, self.owner, self.rng = project, owner, np.random.default_rng(0)
        self.wanted = {name: math.ceil(share * full) for name, full in FULL.items()}
        self.roads = parts.roads(project.map, Box(-180, -90, 180, 90))

    def fill(self) -> None:
        self._reviews(self._people())
        self._photos()
        self._models()
        self._lists()
        self._routes()

    def _people(self) -> list[User]:
        ids = copy(
            User.objects.filter(is_superuser=False), self.wanted["members"], username=_names()
        )
        copy(self.project.members.all(), len(ids), user=ids, role=repeat("mapper"))
        boxes = ([n, 0, n + 1, 1] for n in count())
        areas = Area.objects.filter(project=self.project)
        copy(areas, min(len(ids), self.wanted["areas"]), user=ids, box=boxes)
        return list(User.objects.filter(pk__in=ids[:_REVIEWERS]))

    def _reviews(self, people: list[User]) -> None:
        """The first findings have the edits, and the next have the other verdicts."""
        changesets = self._changesets()
        others = islice(cycle(["reject", "reject", "fixed", "skip"]), self.wanted["decisions"])
        verdicts = [*["accept"] * len(changesets), *others]
        total = self.wanted["findings"] + len(verdicts)
        ids = copy_findings(
            self.project.findings.filter(state="open", sign=None),
            total,
            state=chain(map(_STATES.get, verdicts), repeat("open")),
            locked_by=repeat(None),
            priority=self.rng.random(total).tolist(),
            confidence=self.rng.random(total).tolist(),
            created=_lately(total),
            **self._scattered(total),
        )[: len(verdicts)]
        shown = Proposal.objects.filter(finding__id__range=(ids[0], ids[-1]))
        first = dict(shown.order_by().values_list("finding").annotate(Min("id")))
        copy(
            self.project.decisions.standing()[:1],
            len(ids),
            finding=ids,
            verdict=verdicts,
            proposal=map(first.get, ids),
            changeset=chain((changeset.pk for changeset in changesets), repeat(None)),
            automatic=(verdict == "accept" and n % 10 == 9 for n, verdict in enumerate(verdicts)),
            user=cycle(person.pk for person in people),
            username=cycle(person.username for person in people),
            request_id=iter(uuid4, None),
            seconds=self.rng.uniform(1, 30, len(ids)).tolist(),
            created=_lately(len(ids)),
        )
        for version in self.project.versions.all()[:1]:
            trial = self.project.trials.create(kind=version.kind, candidate=version, share=0.3)
            self.project.trials.update(created=next(_lately(1)), ended=timezone.now())
            shown.update(model=trial.name)

    def _changesets(self) -> list[Changeset]:
        """Each bends a road. Those that clash are not on the map."""
        layer, before = self.project.map, self.roads
        layer.refresh_from_db()
        now = replace(before, nodes=dict(before.nodes), ways=dict(before.ways))
        whole = [id_ for id_, way in now.ways.items() if all(n in now.nodes for n in way.nodes)]
        ways, keys = cycle(self.rng.permutation(whole).tolist()), count(layer.next_key, -1)
        ours: list[list[Change]] = []
        for way in islice(ways, self.wanted["edits"]):
            ours.append(_bend(now, way, keys))
            now.commit(ours[-1])
        clashing = [_bend(now, way, keys) for way in islice(ways, self.wanted["clashes"])]
        with writing(self.project):
            write_changes(layer, before, list(chain(*ours)))
            layer.next_key = next(keys)
            layer.save()
            made = Changeset.objects.bulk_create(
                Changeset(project=self.project, changes=pack(changes), state=state)
                for state, group in (("ours", ours), ("clashing", clashing))
                for changes in group
            )
            for changeset in made[len(ours) :]:
                self.project.clashes.create(changeset=changeset, theirs=pack([]))
        return made

    def _photos(self) -> None:
        project, total = self.project, self.wanted["photos"]
        own = {"user": repeat(self.owner.pk), "digest": _names(), "size": repeat(1000)}
        photos = copy(project.photos.all(), total, created=_lately(total), **own)
        signs, places = project.signs.filter(finding__state="open"), self._scattered(total)
        findings = copy_findings(project.findings.filter(sign__in=signs), total, **places)
        copy(signs, len(findings), photo=photos, finding=findings, **places)
        total = self.wanted["approaches"]
        copy(project.approaches.all(), total, junction=repeat(0), **self._scattered(total))

    def _models(self) -> None:
        versions = self.project.versions.filter(card__isnull=False)
        original = versions.earliest("id")
        ids = copy(
            versions.filter(pk=original.pk), self.wanted["models"], training_set=repeat(None)
        )
        for version in versions.filter(pk__in=ids):
            version.path.parent.mkdir()
            version.path.hardlink_to(original.path)
        labels = Label.objects.filter(training_set=original.training_set)
        decisions = cycle(self.project.decisions.values_list("id", flat=True))
        copy(labels, self.wanted["labels"], decision=decisions)

    def _lists(self) -> None:
        project, wanted = self.project, self.wanted
        done = project.jobs.filter(state="done").exclude(title="")
        imagery, jobs = project.uploads.filter(purpose="imagery"), copy(done, wanted["uploads"])
        copy(imagery, len(jobs), job=jobs)
        copy(done[:1], wanted["jobs"], task=repeat("remake"), title=repeat(""), result=repeat(None))
        copy(Comment.objects.filter(project=project), wanted["comments"])
        copy(project.invitations.all(), wanted["invitations"], digest=_names())
        copy(project.backgrounds.all(), wanted["backgrounds"], name=_names())
        copy(project.batches.all(), wanted["batches"], number=count(project.batches.count() + 1))
        copy(self.owner.tokens.all(), wanted["tokens"], digest=_names())
        others = copy(Project.objects.all(), wanted["projects"], name=_names(), map=repeat(None))
        copy(project.members.filter(user=self.owner), len(others), project=others)

    def _routes(self) -> None:
        routes, rng = self.owner.routes.all(), self.rng
        measures = (
            {name: value * rng.uniform(0.2, 2) for name, value in known.items()}
            for known in repeat(routes.latest("id").measures)
        )
        ratings = ({name: int(rng.integers(1, 6)) for name in QUALITIES} for _ in count())
        copy(routes, self.wanted["routes"], measures=measures, ratings=ratings)
        files = self.owner.route_files.all()
        jobs = copy(self.owner.job_set.filter(source__in=files), self.wanted["route_files"])
        copy(files, len(jobs), job=jobs)

    def _scattered(self, total: int) -> dict[str, list[Any]]:
        """Places beside the roads."""
        nodes = np.array([(node.lon, node.lat) for node in self.roads.nodes.values()])
        places = self.rng.choice(nodes, total) + self.rng.normal(0, 2e-4, (total, 2))
        lon, lat = places.T.tolist()
        return {"lon": lon, "lat": lat, "cell": cells_of(places).tolist()}


def _bend(map_: Map, way: int, keys: Iterator[int]) -> list[Change]:
    ends = map_.ways[way].nodes[:2]
    first, second = ((map_.nodes[end].lon, map_.nodes[end].lat) for end in ends)
    line = np.linspace(first, second, 4) + 2e-5
    added = [AddNode(name, *point) for name, point in zip("ab", line[1:3].tolist(), strict=True)]
    return apply(map_, [*added, ChangeWay(way, ends, (ends[0], "a", "b", ends[1]))], keys)


def _names() -> Iterator[str]:
    return (uuid4().hex for _ in count())


def _lately(total: int) -> Iterator[datetime]:
    """Moments spread evenly over the last 90 days."""
    began, span = timezone.now() - timedelta(days=91), timedelta(days=90)
    return (began + span * (n / total) for n in range(total))
