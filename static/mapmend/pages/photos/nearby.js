// The places round the map's centre that have gone longest unchecked.

import { dot, named } from "../../kinds/places/scene.js";
import { acting, latestOnly, report } from "../../lib/actions.js";
import { P, get } from "../../lib/api.js";
import { $, fill, h } from "../../lib/dom.js";
import { toast } from "../../lib/toast.js";
import { emptyMap } from "../../map/map.js";
import { boundsOf, centreOn, latLng, placeOf } from "../../map/places.js";
import { Roads } from "../../map/roads.js";

const ZOOM = 16;
const NAMES_ZOOM = 18;
const LISTED = 5;
const CREDIT =
  'Map data © <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors';

const number = (index) => h("span.pin", { "data-tone": "open" }, index + 1);

const row = ({ name, checked, distance_m }, index) =>
  h(
    "li",
    {},
    number(index),
    h(
      "span",
      {},
      h("strong", {}, name),
      h("small", {}, checked ? `Last checked ${checked}` : "Never checked"),
    ),
    h("small", {}, `${distance_m} m`),
  );

function marker(place, index, zoom) {
  const icon = L.divIcon({
    html: number(index),
    className: "",
    iconSize: [24, 24],
    tooltipAnchor: [0, -8],
  });
  const drawn =
    index < LISTED
      ? L.marker(placeOf(place), { icon, keyboard: false })
      : dot(placeOf(place), "far", 5);
  return named(drawn, place.name, zoom >= NAMES_ZOOM);
}

/** Of names that would overlap, the first stays. */
function thinNames(markers) {
  const taken = [];
  for (const marker of markers.getLayers().filter((each) => each.isTooltipOpen())) {
    const { left, top, right, bottom } = marker.getTooltip().getElement().getBoundingClientRect();
    const box = L.bounds([left, top], [right, bottom]);
    if (taken.some((other) => other.overlaps(box))) marker.closeTooltip();
    else taken.push(box);
  }
}

/** Promises the `map`, and `refresh` for the list. */
export async function openNearby(locator) {
  const project = await get(P);
  centreOn(project.map.extent);
  const map = emptyMap().setView(boundsOf(project.map.extent).getCenter(), ZOOM);
  if (project.map.format === "osm" && !project.demo) map.attributionControl.addAttribution(CREDIT);
  new Roads(map);
  const markers = L.layerGroup().addTo(map);
  const me = named(dot([0, 0], "camera", 7), "You", false);

  const refresh = latestOnly(
    () => {
      const { lng, lat } = map.getCenter().wrap();
      return get(`${P}/places`, { near: `${lng},${lat}` });
    },
    (places) => {
      fill($("#places"), places.slice(0, LISTED).map(row));
      $("#no-places").hidden = places.length > 0;
      markers.clearLayers();
      places.forEach((place, index) => markers.addLayer(marker(place, index, map.getZoom())));
      thinNames(markers);
    },
  );

  /** Unasked, the map goes to the phone only if that is in the project's area. */
  async function follow(asked) {
    const coords = await locator.locate();
    if (!coords)
      return asked && toast("The browser gives no position. Move the map to where you are.");
    const here = latLng([coords.longitude, coords.latitude]);
    me.setLatLng(here).addTo(map);
    const wanted =
      asked || (!$("#pin").open && boundsOf(project.map.extent).pad(0.2).contains(here));
    if (wanted) map.setView(here, Math.max(map.getZoom(), ZOOM), { animate: false });
  }

  map.on("moveend", () => refresh().catch(report));
  $("#locate").onclick = acting(() => follow(true));
  follow(false);
  refresh().catch(report);
  return { map, refresh };
}
