"""What the tests of photos share."""

import pytest
from PIL import Image

from tests.photos.camera import saved as jpeg
from tests.photos.street import DAY, high_street, named
from tests.web.conftest import Person, stored_map
from webapp.jobs.runner import work_off


class Contributor(Person):
    def offer(self, file, expect=None, **fields):
        return self.send("post", "photos", {"file": file, **fields}, expect, format="multipart")

    def matched(self, file, **fields):
        sent = self.offer(file, **fields)
        work_off(self.project)
        return self.get(f"photos/{sent['id']}")

    def raw(self, path):
        return self.client.get(f"/api/projects/{self.project.pk}/{path}")


@pytest.fixture
def worker(project, admin, saved):
    admin.load(saved(high_street()))
    return Contributor(project, "crowdworker")


@pytest.fixture
def mapper(project, worker):
    return Contributor(project, "mapper")


def finding_of(mapper, sent, number=0):
    return mapper.get(f"findings/{sent['signs'][number]['finding']}")


def correct(mapper, finding, expect=None, **said):
    return mapper.decide(finding, expect=expect, correction={"day": DAY} | said)


def tags_of(project, id_, type_="node"):
    return stored_map(project).get((type_, id_)).tags


def blank(number=0, **exif):
    return named(jpeg(Image.new("RGB", (64 + number, 48), "grey"), **exif))
