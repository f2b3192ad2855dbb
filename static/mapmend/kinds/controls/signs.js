// Signs and signals as symbols, and what the server says that accepting would do to them.

import { h } from "../../lib/dom.js";
import { latLng } from "../../map/places.js";
import { listTagChanges } from "../tag-changes.js";

export const NAMES = { stop: "Stop", signal: "Signals", yield: "Yield", none: "No control" };
const CONTROL_OF = new Map([
  ["stop", "stop"],
  ["traffic_signals", "signal"],
  ["give_way", "yield"],
]);
const SIZE = [34, 34];

export const symbol = (control) => h("span.sign", { "data-control": control, "aria-hidden": true });

/** `state` is "mapped", "new" or "gone". */
export function signMarker(control, point, state) {
  const icon = L.divIcon({ html: symbol(control), className: `post ${state}`, iconSize: SIZE });
  const zIndexOffset = { mapped: 0, gone: 100, new: 200 }[state];
  return L.marker(latLng(point), { icon, zIndexOffset, interactive: false, keyboard: false });
}

/** The nodes whose control changes, each with what it was and what it will be. */
export const changesIn = ({ nodes }) =>
  nodes
    .filter(({ tags }) => tags)
    .map((node) => ({
      ...node,
      was: CONTROL_OF.get(node.old_tags.highway),
      control: CONTROL_OF.get(node.tags.highway),
    }));

export const drawChanges = (preview) =>
  L.layerGroup(
    changesIn(preview).map(({ point, was, control }) =>
      signMarker(control ?? was, point, control ? "new" : "gone"),
    ),
  );

export const listChanges = (preview) => listTagChanges(changesIn(preview));
