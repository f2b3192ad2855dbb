// What the server says that accepting would change, drawn on the map.

import { arrowHead } from "./arrow.js";
import { flow, pairs } from "./lines.js";
import { latLng, placeOf } from "./places.js";

const NODE_RADII = { joined: 7, moved: 5, retagged: 5, added: 4, removed: 4 };

export const line = (latLngs, className) => L.polyline(latLngs, { className, interactive: false });

/** An arrow on the longest segment of a one-way road, clear of the handle in its middle. */
function arrow({ points, tags }) {
  const travelled = (flow(tags) > 0 ? points : points.toReversed()).map(latLng);
  const [from, to] = pairs(travelled).sort(
    (a, b) => b[0].distanceTo(b[1]) - a[0].distanceTo(a[1]),
  )[0];
  return arrowHead(from, to, 0.72);
}

function node({ point, change }) {
  const className = change === "removed" ? "node gone" : "node";
  return L.circleMarker(latLng(point), {
    radius: NODE_RADII[change],
    className,
    interactive: false,
  });
}

export function drawPreview({ added, removed, nodes }) {
  const lines = (roads, className) =>
    roads.map(({ points }) => line(points.map(latLng), className));
  return L.layerGroup([
    ...lines([...added, ...removed], "halo"),
    ...lines(removed, "removed"),
    ...lines(added, "added"),
    ...nodes.map(node),
    ...added.filter(({ tags }) => flow(tags)).map(arrow),
  ]);
}

/** A ring round a finding, for when what changes is too small to see. */
export const spot = (finding) =>
  L.circleMarker(placeOf(finding), { radius: 34, className: "spot", interactive: false });
