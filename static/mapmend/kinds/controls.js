// Findings about stop signs, yield signs and signals. `finding.evidence` holds the junction's approaches.

import { h } from "../lib/dom.js";
import { boundsRound, placeOf } from "../map/places.js";
import { ControlEditor } from "./controls/editor.js";
import { Junction } from "./controls/junction.js";
import { drawChanges, listChanges } from "./controls/signs.js";

export { overview } from "./controls/coverage.js";

const CONTEXT_M = 100;
/** The one on screen. Its arrows and its part of the panel follow the same choice of approach. */
let junction;

export const frame = (finding) =>
  boundsRound([finding, ...finding.evidence].map(placeOf), CONTEXT_M);

export function draw(finding, proposal) {
  junction = new Junction(finding, proposal?.detail.arms ?? []);
  return L.layerGroup([junction.layer, ...(proposal ? [drawChanges(proposal.preview)] : [])]);
}

export const evidence = (finding, proposal) =>
  h("div.stack", {}, proposal && listChanges(proposal.preview), junction.element);

export const edit = (context) => new ControlEditor(context, junction.selected);
