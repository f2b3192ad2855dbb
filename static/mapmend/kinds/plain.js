// The view of a kind that has no script: any proposal is drawn, and one that sets tags is edited.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { boundsRound, latLng, placeOf } from "../map/places.js";
import { drawPreview, line, spot } from "../map/preview.js";
import { Editor, UNCHANGED } from "./editor.js";
import { listTagChanges } from "./tag-changes.js";
import { tagForm } from "./tag-form.js";

const CONTEXT_M = 140;

export function frame(finding) {
  const nodes = finding.proposals.flatMap(({ preview }) => preview.nodes);
  return boundsRound([placeOf(finding), ...nodes.map(({ point }) => latLng(point))], CONTEXT_M);
}

/** New tags change no line, so the way that gets them is marked. */
function marks(finding, detail) {
  const ways = finding.nearby.ways.filter(({ id }) => detail?.type === "way" && id === detail.id);
  return [...ways.map(({ points }) => line(points.map(latLng), "grip selected")), spot(finding)];
}

export const draw = (finding, proposal) =>
  L.layerGroup([
    ...marks(finding, proposal?.detail),
    ...(proposal ? [drawPreview(proposal.preview)] : []),
  ]);

export function evidence(finding, proposal) {
  const fact = ([name, value]) => [h("dt", {}, words(name)), h("dd", {}, String(value))];
  return h(
    "div.stack",
    {},
    proposal && listTagChanges(proposal.preview.retagged),
    finding.evidence && h("dl.keys", {}, Object.entries(finding.evidence).flatMap(fact)),
  );
}

export const editable = (finding, detail) => detail?.op === "SetTags";

export const edit = (context) => new TagEditor(context);

/** The form holds the tags that are set. Those that the proposal removes stay removed. */
class TagEditor extends Editor {
  #problem;

  constructor(context) {
    super(context);
    const { finding, detail } = context;
    const tags = (removed) =>
      Object.fromEntries(Object.entries(detail.tags).filter(([, to]) => (to === null) === removed));
    this.draft = { correction: detail, changed: false };
    const typed = (wanted, problem) => {
      this.draft = { correction: { ...detail, tags: { ...tags(true), ...wanted } }, changed: true };
      this.#problem = problem;
      this.check({ typing: true });
    };
    this.layer.addLayer(L.layerGroup(marks(finding, detail)));
    this.show(h("h2.eyebrow", {}, "Tags to set"), tagForm(tags(false), typed));
    this.check();
  }

  objection() {
    return this.#problem;
  }

  previewed({ retagged }) {
    if (!retagged.length) throw new Error(UNCHANGED);
    return listTagChanges(retagged);
  }
}
