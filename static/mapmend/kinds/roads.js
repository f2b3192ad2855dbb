// Road findings: how a mend is framed, drawn, described and edited.

import { h } from "../lib/dom.js";
import { latLng, placeOf } from "../map/places.js";
import { drawPreview, spot } from "../map/preview.js";
import { RoadEditor } from "./roads/editor.js";

const TINY_M = 10;
/** How much of the neighbourhood to show: less where the mend would otherwise be a speck. */
const CONTEXT_M = { least: 40, most: 140, perMetre: 12 };
const TAGS_SHOWN = 4;

const verticesOf = ({ detail }) => (detail.strokes ?? []).flatMap(({ vertices }) => vertices);

/** A moved node redraws whole segments, so points say better than lines where a mend is. */
function extent(finding, proposals) {
  const nodes = proposals.flatMap(({ preview }) => preview.nodes.map(({ point }) => latLng(point)));
  const bounds = L.latLngBounds([
    ...nodes,
    ...[finding, ...proposals.flatMap(verticesOf)].map(placeOf),
  ]);
  return { bounds, metres: bounds.getNorthWest().distanceTo(bounds.getSouthEast()) };
}

export function frame(finding) {
  const { bounds, metres } = extent(finding, finding.proposals);
  const { least, most, perMetre } = CONTEXT_M;
  const context = finding.proposals.length
    ? Math.min(most, Math.max(least, metres * perMetre))
    : most;
  return bounds.extend(bounds.getCenter().toBounds(context));
}

export function draw(finding, proposal) {
  if (!proposal) return spot(finding);
  const joins = verticesOf(proposal)
    .filter(({ node }) => node !== undefined && !proposal.detail.erased_nodes?.includes(node))
    .map(({ lon, lat }) => ({ point: [lon, lat], change: "joined" }));
  const preview = drawPreview({
    ...proposal.preview,
    nodes: [...proposal.preview.nodes, ...joins],
  });
  const tiny = extent(finding, [proposal]).metres < TINY_M;
  return tiny ? L.layerGroup([spot(finding), preview]) : preview;
}

/** Keys with a prefix, such as `tiger:county`, seldom bear on a decision, so they are folded away. */
function describe({ name, ...others }) {
  const { highway, oneway } = others;
  const tags = Object.entries({ highway, oneway, ...others }).filter(([, value]) => value);
  const shown = tags.filter(([key]) => !key.includes(":")).slice(0, TAGS_SHOWN);
  const rest = tags.filter((tag) => !shown.includes(tag));
  const codes = (some) => some.map(([key, value]) => h("code", {}, `${key}=${value}`));
  const more = [h("summary", {}, `and ${rest.length} more`), h("div.chips", {}, codes(rest))];
  return h(
    "li.chips",
    {},
    h("strong", {}, name ?? "Unnamed road"),
    codes(shown),
    rest.length > 0 && h("details.more", {}, more),
  );
}

const legend = ({ added, removed, nodes }) =>
  h(
    "p.legend.hint",
    {},
    added.length > 0 && h("span", {}, "New"),
    removed.length > 0 && h("span.removed", {}, "Removed"),
    nodes.some(({ change }) => change === "joined") && h("span.joined", {}, "Joined"),
    h("span.end", {}, "Dead end"),
  );

export function evidence(finding, proposal) {
  if (!proposal) return null;
  const tagged = (proposal.detail.strokes ?? []).filter(({ tags }) => tags);
  const roads = new Map(tagged.map(({ tags }) => [Object.entries(tags).sort().join(), tags]));
  const list = h(
    "ul.stack",
    { ariaLabel: "Tags of the new roads" },
    [...roads.values()].map(describe),
  );
  return h("div.stack", {}, legend(proposal.preview), roads.size > 0 && list);
}

export const edit = (context) => new RoadEditor(context);
