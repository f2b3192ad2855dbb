// Settling, one after another, the edits that a refresh found to clash.

import { latestOnly, report } from "../lib/actions.js";
import { P, get, post } from "../lib/api.js";
import { $, button, fill, h, shortcut } from "../lib/dom.js";
import { count, words } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { toast } from "../lib/toast.js";
import { openMap } from "../map/map.js";
import { latLng, placeOf } from "../map/places.js";
import { drawPreview } from "../map/preview.js";

const CONTEXT_M = 120;
const FARTHEST_M = 300;
const { project, map, roads } = await openMap();
const drawn = L.layerGroup().addTo(map);
/** Empty while a clash is being loaded or settled, so that a key cannot settle one unseen. */
let keys = {};

function changeRow({ type, osm_id, name, what }) {
  const label = osm_id ? `${words(type)} ${osm_id}` : `New ${type}`;
  const href = `https://www.openstreetmap.org/${type}/${osm_id}/history`;
  const link = osm_id && !project.demo && h("a", { href, target: "_blank" }, label);
  return h(
    "li.chips",
    {},
    h("strong", {}, link || label, name && ` · ${name}`),
    what.map((text) => h("code", {}, text)),
  );
}

function draw({ ours, theirs, ...clash }) {
  const others = drawPreview(theirs.preview);
  others.eachLayer(({ options }) => (options.className += " theirs"));
  drawn.clearLayers().addLayer(drawPreview(ours.preview)).addLayer(others);
  const { added, removed, nodes } = theirs.preview;
  $("#clash .legend .theirs").hidden = !added.length && !nodes.length;
  $("#clash .legend .was").hidden = !removed.length;
  const points = [ours, theirs]
    .flatMap(({ preview: { added, removed, nodes } }) => [
      ...[...added, ...removed].flatMap((line) => line.points),
      ...nodes.map(({ point }) => point),
    ])
    .map(latLng)
    .filter((point) => point.distanceTo(placeOf(clash)) < FARTHEST_M);
  const bounds = placeOf(clash).toBounds(CONTEXT_M);
  points.forEach((point) => bounds.extend(point));
  map.fitBounds(bounds, { animate: false, padding: [30, 30] });
}

function causeOf({ theirs, exported }) {
  if (!theirs.changes.length) return "Our edit rests on another that clashes. Settle that one first.";
  const since = "This place has changed in OpenStreetMap since our edit, which is off the map for now.";
  return exported ? `${since} It was exported, so theirs may be what it became.` : since;
}

function offer(clash) {
  const settling = (keep) => () => settle(clash, keep).catch(report);
  keys = clash ? { k: !clash.refusal && settling("ours"), t: settling("theirs") } : {};
  fill(
    $("#clash-actions"),
    !$("#clash").hidden && [shortcut(keys, "k", "Keep ours"), shortcut(keys, "t", "Take theirs")],
  );
}

function show({ total, listed, clash }) {
  $("#clash").hidden = !clash;
  $("#no-clashes").hidden = Boolean(clash);
  offer(clash);
  if (!clash) return drawn.clearLayers();
  $("#clash-count").textContent = `${count(total, "clash", "clashes")} to settle`;
  $("#clash h1").textContent = clash.title;
  $("#clash-cause").textContent = causeOf(clash);
  $("#clash .side h2").textContent = `Ours, by ${clash.username}`;
  for (const side of ["ours", "theirs"]) fill($(`#${side}`), clash[side].changes.map(changeRow));
  $("#theirs").parentElement.hidden = !clash.theirs.changes.length;
  $("#clash-refusal").textContent = `Ours cannot be kept. ${clash.refusal}`;
  $("#clash-refusal").hidden = !clash.refusal;
  $("#others").hidden = total < 2;
  const choice = ({ id, title }) =>
    Object.assign(
      button(title, () => load(id).catch(report)),
      { ariaPressed: id === clash.id },
    );
  fill($("#clash-list"), listed.map(choice));
  draw(clash);
}

/** Somebody else may settle a clash between the two requests. */
async function fetchClash(wanted) {
  offer(null);
  const { count: total, results: listed } = await get(`${P}/clashes`);
  const brief = listed.find(({ id }) => id === wanted) ?? listed[0];
  try {
    return { total, listed, clash: brief && (await get(`${P}/clashes/${brief.id}`)) };
  } catch (error) {
    if (error.status === 404) return fetchClash();
    throw error;
  }
}

const load = latestOnly(fetchClash, show);

async function settle({ id, title }, keep) {
  offer(null);
  try {
    await post(`${P}/clashes/${id}`, { keep });
    toast(`${keep === "ours" ? "Kept ours" : "Took theirs"}: ${title}`);
  } finally {
    roads.reload();
    await load(id);
  }
}

onKeys(() => keys);
await load().catch(report);
