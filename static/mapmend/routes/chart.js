// The map: the routes, the chosen one with its profile, and picking places for other tools.

import { $, h } from "../lib/dom.js";
import { offerBackgrounds } from "../map/backgrounds.js";
import { emptyMap } from "../map/map.js";
import { centreOn, latLng } from "../map/places.js";
import { ratedIds } from "./list.js";
import { showProfile } from "./profile.js";
import { onState, show, state } from "./store.js";

export const map = emptyMap().setView([30, 0], 2);
const [all, chosen] = [L.featureGroup().addTo(map), L.featureGroup().addTo(map)];
const pointer = L.circleMarker([0, 0], { className: "node", radius: 7, interactive: false });
const pickers = new Map();
let drawn = {};

export const fit = (bounds) =>
  map.invalidateSize().fitBounds(bounds, { padding: [40, 40], maxZoom: 17, animate: false });

export const dot = (place) => L.circleMarker(place, { ...pointer.options, radius: 5 });

/** In this view, a click on the map, or Enter on its middle, gives `pick` a place. */
export const onPick = (view, pick) => pickers.set(view, pick);

export function trace(places, style, group) {
  L.polyline(places, { className: `edge ${style}`, interactive: false }).addTo(group);
  return L.polyline(places, { className: `track ${style}` }).addTo(group);
}

/** Points further apart than a step lie on each side of a break in the recording. */
function stretches({ line, step }) {
  const found = [];
  for (const place of line.map(latLng)) {
    if (!(found.at(-1)?.at(-1).distanceTo(place) < 2 * step + 50)) found.push([]);
    found.at(-1).push(place);
  }
  return found;
}

/** The open route is drawn in full by `drawChosen`, so its rough outline is left out. */
function drawAll(routes, open) {
  const rated = ratedIds(routes);
  const whole = routes.filter(({ parent }) => !parent);
  const added = whole.some(({ id }) => !drawn.routes?.some((route) => route.id === id));
  if (whole.length && !drawn.routes?.length)
    centreOn([...whole[0].outline[0], ...whole[0].outline[0]]);
  all.clearLayers();
  for (const { id, name, outline } of whole.filter(({ id }) => id !== open?.id))
    trace(outline.map(latLng), rated.has(id) ? "rated" : "", all)
      .bindTooltip(h("span", {}, name), { sticky: true })
      .on("click", () => pickers.has(state.view) || show("route", id));
  if (added && state.view === "list") fit(all.getBounds());
}

function drawChosen(route, routes) {
  chosen.clearLayers();
  pointer.remove();
  const cuts = [];
  for (const { measures } of routes.filter(({ parent }) => route && parent === route.id))
    cuts.push((cuts.at(-1) ?? 0) + Math.round((measures.length * 1000) / route.step));
  const placeAt = (at) => latLng(route.line[at]);
  showProfile(route, cuts, (at) =>
    at === null ? pointer.remove() : pointer.setLatLng(placeAt(at)).addTo(map),
  );
  if (!route) return map.invalidateSize();
  trace(stretches(route), "chosen", chosen);
  for (const at of [0, ...cuts]) dot(placeAt(at)).addTo(chosen);
  if (route.id === drawn.route?.id) map.invalidateSize();
  else fit(chosen.getBounds());
}

export function offerChart() {
  const attribution = "© OpenStreetMap contributors";
  const streets = {
    name: "OpenStreetMap",
    url: $("#map").dataset.tiles,
    attribution,
    max_zoom: 19,
  };
  offerBackgrounds(map, [streets], () => {});
  map.on("click", ({ latlng }) => pickers.get(state.view)?.(latlng));
  $("#map").addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.id === "map") pickers.get(state.view)?.(map.getCenter());
  });
  onState(({ routes, route, view }) => {
    $("#map").classList.toggle("drawing", pickers.has(view));
    map.doubleClickZoom[pickers.has(view) ? "disable" : "enable"]();
    if (routes === drawn.routes && route === drawn.route) return;
    drawAll(routes, route);
    drawChosen(route, routes);
    drawn = { routes, route };
  });
}
