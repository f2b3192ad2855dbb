"""A small kind with a model that really learns, so that the loop can be tried in seconds.

Each of 900 nodes may be faulty. Two clues decide it, and the shipped model heeds only the first.
"""

import msgspec
import numpy as np

from ml.errors import InputError
from ml.findings import Finding, Proposal
from ml.graph.edits import SetTags, basis
from ml.graph.elements import Node
from ml.learning.lessons import Example, Judgement
from ml.runtime.calibration import chance, fit_logistic
from ml.runtime.weights import Card, Weights
from tests.web.streets import point, streets
from webapp.learning.kind import Learner, LearningKind

COUNT, FIRST_NODE = 900, 100
_rng = np.random.default_rng(0)
CLUES = _rng.normal(size=(COUNT, 2))
FAULTY = CLUES.sum(axis=1) + _rng.normal(0, 0.2, COUNT) > 0
SHIPPED, SOUND = np.array([1.7, 0, 0]), np.array([8.0, 8.0, 0])

MAP = streets()
for _at, _xy in enumerate(_rng.permutation(np.mgrid[:30, :30].reshape(2, -1).T) * 150):
    MAP.nodes[FIRST_NODE + _at] = Node(*point(*_xy), tags={"barrier": "gate"}, version=1)


def coefficients(weights):
    return Weights.load(weights).tensors["coefficients"] if weights else SHIPPED


def write_weights(path, values, model="toy"):
    card = Card(model=model, data=[], licence="CC0", command="", seed=0, minutes=0, hardware="")
    Weights(card, {"coefficients": values}).save(path)
    return path


def spot_of(finding):
    return int(finding.fingerprint)


def _finding(at, confidence):
    node, edits = MAP.nodes[FIRST_NODE + at], [SetTags("node", FIRST_NODE + at, {"locked": "yes"})]
    mend = Proposal(
        label="Lock", confidence=confidence, edits=edits, basis=basis(MAP, edits), detail={}
    )
    words = {"kind": "gate", "title": f"Gate {at}", "reason": "", "fingerprint": str(at)}
    return Finding(lon=node.lon, lat=node.lat, confidence=confidence, proposals=[mend], **words)


class Toy(LearningKind):
    label = "Gates"
    learner_path = f"{__name__}.ToyLearner"

    def locate(self, box, progress):
        def find(weights):
            chances = chance(CLUES, coefficients(weights)).tolist()
            return [_finding(at, confidence) for at, confidence in enumerate(chances)]

        return self.lineup.each(find)

    def corrected(self, correction):
        return [SetTags("node", correction["node"], {"locked": "no"})]


class ToyLearner(Learner):
    def freeze(self, decisions, folder, progress):
        for decision in decisions:
            said = (spot_of(decision.finding), decision.verdict == "accept")
            yield Example(decision.pk, msgspec.msgpack.encode(said))

    def train(self, lesson):
        clues, faulty = _unpacked(lesson.examples)
        for step in range(3):
            lesson.curve("Loss", step, 1 / (1 + step))
            lesson.progress("Fitting", step / 3)
        write_weights(lesson.output, fit_logistic(clues, faulty))

    def judge(self, examples, folder, weights):
        clues, faulty = _unpacked(examples)
        return [
            Judgement(
                answer="Locked" if p > 0.5 else "Open",
                right=(p > 0.5) == truth,
                confidence=max(p, 1 - p),
                backing=p,
            )
            for p, truth in zip(
                chance(clues, coefficients(weights)).tolist(), faulty.tolist(), strict=True
            )
        ]

    def check(self, weights):
        if (model := Weights.load(weights).card.model) != "toy":
            raise InputError(f"{weights}: holds a {model}")


def _unpacked(examples):
    spots, faulty = np.array([msgspec.msgpack.decode(each.data) for each in examples]).T
    return CLUES[spots], faulty.astype(bool)
