"""What edits rest on, and which of it an admin has marked as usable for OpenStreetMap."""

from webapp.evidence.importer import importer_classes
from webapp.evidence.models import Purpose, Upload
from webapp.mapdata.models import Project
from webapp.review.kind import Source, kinds_of

_STREETS = "OpenStreetMap"


class Sources:
    """A project's sources, under the ids that proposals use, and "background:NAME"."""

    def __init__(self, project: Project) -> None:
        self.present = _present(project)
        self.marks = {
            mark.source: mark
            for mark in project.clearances.all()
            if mark.source not in self.present or self.present[mark.source].origin == mark.origin
        }

    def __getitem__(self, id_: str) -> Source:
        """Edits outlive the source that they rest on."""
        if id_ in self.present:
            return self.present[id_]
        type_, _, name = id_.partition(":")
        credit = self.marks[id_].credit if id_ in self.marks else ""
        if type_ == "background":
            return Source(name, "removed background", credit=credit)
        if type_ == "upload":
            return Source(f"Upload {name}", "removed file", credit=credit)
        return Source(id_, "removed evidence", credit=credit)

    def of_background(self, name: str) -> list[str]:
        """OpenStreetMap's own tiles need no mark."""
        id_ = f"background:{name}"
        return [] if not name or (name == _STREETS and id_ not in self.present) else [id_]

    def unmarked(self, ids: list[str]) -> list[str]:
        return [id_ for id_ in ids if id_ not in self.marks]


def id_of(upload: Upload) -> str:
    imagery = upload.purpose == Purpose.IMAGERY
    return f"background:{upload.name}" if imagery else f"upload:{upload.pk}"


def mark(project: Project, source: str, usable: bool, username: str = "") -> None:
    if usable:
        now = Sources(project)[source]
        said = {"origin": now.origin, "credit": now.credit, "username": username}
        project.clearances.update_or_create(source=source, defaults=said)
    else:
        project.clearances.filter(source=source).delete()


def _present(project: Project) -> dict[str, Source]:
    found = {id_: own for kind in kinds_of(project).values() for id_, own in kind.sources().items()}
    unmarkable = {purpose for purpose, each in importer_classes().items() if not each.is_source}
    backgrounds = [
        Source(added.name, "background", added.attribution, added.name, added.url + added.layers)
        for added in project.backgrounds.order_by("id")
    ]
    for upload in (
        project.uploads.filter(ready=True).defer("options", "details", "notes").order_by("id")
    ):
        source = Source(upload.name, upload.purpose, upload.licence, upload.source)
        if upload.purpose == Purpose.IMAGERY:
            backgrounds.append(source._replace(origin=f"upload:{upload.pk}"))
        elif upload.purpose not in unmarkable:
            found[id_of(upload)] = source
    for source in backgrounds:  # a decision records only the name, which two may share
        twin = found.get(id_ := f"background:{source.name}")
        found[id_] = source._replace(origin=f"{twin.origin} {source.origin}") if twin else source
    return found
