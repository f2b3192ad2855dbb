// Downloading a box from OpenStreetMap, and the same area again later.

import { acting, onSubmit } from "../lib/actions.js";
import { P, get, post } from "../lib/api.js";
import { $, $$ } from "../lib/dom.js";
import { tileLayer } from "../map/backgrounds.js";
import { drawBox } from "../map/box-tool.js";
import { emptyMap } from "../map/map.js";
import { boundsOf, boxOf } from "../map/places.js";

const form = $("#overpass");
const edges = ["west", "south", "east", "north"].map((name) => form.elements[name]);
const typedBox = () => edges.map(({ valueAsNumber }) => valueAsNumber);
let maxKm2;
let map;
let outline;
let stopDrawing;

function showBox() {
  outline?.remove();
  if (typedBox().some(Number.isNaN)) return null;
  const bounds = boundsOf(typedBox());
  outline = L.rectangle(bounds, { className: "box", interactive: false }).addTo(map);
  const { lat, lng } = bounds.getCenter();
  const width = map.distance([lat, bounds.getWest()], [lat, bounds.getEast()]) / 1000;
  const height = map.distance([bounds.getSouth(), lng], [bounds.getNorth(), lng]) / 1000;
  const [across, down, km2] = [width, height, width * height].map((size) =>
    size.toLocaleString("en", { maximumSignificantDigits: 3 }),
  );
  const fits = width * height <= maxKm2;
  $("#area-size").className = fits ? "hint" : "notice";
  $("#area-size").textContent =
    `${across} by ${down} km, which is ${km2} km².${fits ? "" : ` The most is ${maxKm2} km².`}`;
  return bounds;
}

function toggleDrawing() {
  if (stopDrawing) return stopDrawing();
  $("#draw-box").ariaPressed = true;
  stopDrawing = drawBox(map, (bounds) => {
    stopDrawing = null;
    $("#draw-box").ariaPressed = false;
    if (!bounds) return;
    boxOf(bounds).forEach((degrees, at) => (edges[at].value = degrees));
    showBox();
  });
}

/** No other site is asked for tiles before this. */
async function openArea() {
  const backgrounds = await get(`${P}/backgrounds`);
  $("#choose-area").remove();
  $("#area").hidden = false;
  map = emptyMap().setView([30, 0], 2);
  tileLayer(map, backgrounds[0]).addTo(map);
  $("#draw-box").focus();
}

export function showOverpass(project, { configured, refusal, max_km2 }) {
  maxKm2 = max_km2;
  form.hidden = Boolean(project.map) && project.map.format !== "osm";
  $("#overpass-refusal").textContent = refusal;
  $("#overpass-refusal").className = configured ? "notice" : "hint";
  $("#overpass-refusal").hidden = !refusal;
  for (const button of $$(".spread button", form)) button.hidden = !configured || project.demo;
}

$("#choose-area").onclick = acting(openArea);
$("#refresh").onclick = acting(() => post(`${P}/overpass`));
$("#draw-box").onclick = toggleDrawing;
form.addEventListener("keydown", ({ key }) => key === "Escape" && stopDrawing?.());
form.addEventListener("change", () => {
  const bounds = showBox();
  if (bounds) map.fitBounds(bounds.pad(0.3), { animate: false });
});
onSubmit(form, () => post(`${P}/overpass`, { box: typedBox() }));
