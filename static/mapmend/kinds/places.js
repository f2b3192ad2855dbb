// Findings about places in street photos. `finding.evidence` is null once the photo is deleted.

import { h } from "../lib/dom.js";
import { latLng, placeOf } from "../map/places.js";
import { PlaceEditor } from "./places/editor.js";
import { listCandidates, listChanges, listOffers } from "./places/lists.js";
import { drawScene, placeWith } from "./places/scene.js";

const CONTEXT_M = 70;

export function frame(finding) {
  const { evidence, proposals } = finding;
  const proposed = evidence && placeWith(evidence, proposals[0]?.detail.place);
  const points = [
    placeOf(finding),
    proposed && placeOf(proposed),
    evidence && latLng(evidence.camera.point),
  ];
  return points
    .filter(Boolean)
    .reduce((bounds, point) => bounds.extend(point), placeOf(finding).toBounds(CONTEXT_M));
}

export const draw = (finding, proposal) =>
  finding.evidence ? drawScene(finding, proposal?.detail) : L.layerGroup();

export function evidence({ evidence }, proposal) {
  if (!evidence) return h("p.notice", {}, "Its contributor has deleted the photo.");
  return h(
    "div.stack",
    {},
    proposal && listChanges(proposal.preview),
    listOffers(evidence, proposal?.detail),
    listCandidates(evidence, proposal?.detail.place),
  );
}

export const editable = (finding) => Boolean(finding.evidence);

export const edit = (context) => new PlaceEditor(context);
