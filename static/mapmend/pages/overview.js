// The Map page: where the work is, and a box round a fault that was missed.

import { views } from "../kinds/index.js";
import { acting, latestOnly, report } from "../lib/actions.js";
import { P, PAGES, get, post, withQuery } from "../lib/api.js";
import { $, button, fill, h } from "../lib/dom.js";
import { count, percent, words } from "../lib/format.js";
import { onKeys } from "../lib/keys.js";
import { finished, watchProject } from "../lib/live.js";
import { STATES } from "../lib/states.js";
import { drawBox } from "../map/box-tool.js";
import { filters, offerFilters } from "../map/filters.js";
import { openMap } from "../map/map.js";
import { clusterMarker, markerKeeper, pin } from "../map/pins.js";
import { boundsOf, boxOf } from "../map/places.js";
import { showTeam } from "../map/team.js";

const view = await openMap();
const { map } = view;
const showPins = markerKeeper(map, marker);
const hearTeam = showTeam(map);

function describe({ finding, count: total, states, sorts }) {
  if (finding)
    return `${finding.title} · ${percent(finding.confidence)} · ${STATES[finding.state].label}`;
  const kinds = Object.entries(sorts).map(([sort, number]) => `${words(sort)} ${number}`);
  return `${count(total, "finding")}, ${states.open ?? 0} open · ${kinds.join(", ")}`;
}

function marker(cluster) {
  const { finding, states, count: total } = cluster;
  const state = states.open ? "open" : Object.keys(states)[0];
  const html = finding
    ? pin(state)
    : pin(state, states.open ? total : `${total}${STATES[state].sign}`);
  const open = () => {
    if (finding) location.assign(withQuery(`${PAGES}/review/${finding.id}/`, filters()));
    else if (map.getZoom() === map.getMaxZoom())
      reviewArea(boundsOf(cluster.bbox).getCenter().toBounds(10));
    else map.fitBounds(boundsOf(cluster.bbox), { padding: [60, 60] });
  };
  return clusterMarker(cluster, { html, description: describe(cluster), open });
}

function tally(list, counts, label) {
  const totals = new Map();
  for (const [name, number] of counts.flatMap(Object.entries))
    totals.set(name, number + (totals.get(name) ?? 0));
  const rows = [...totals].sort((a, b) => b[1] - a[1]);
  fill(
    list,
    rows.map(([name, total]) =>
      h("li", {}, label(name), h("strong", {}, total.toLocaleString("en"))),
    ),
  );
  list.previousElementSibling.hidden = !rows.length;
}

function show(clusters) {
  showPins(clusters);
  tally(
    $("#states"),
    clusters.map(({ states }) => states),
    (state) => [pin(state), STATES[state].label],
  );
  tally(
    $("#sorts"),
    clusters.map(({ sorts }) => sorts),
    (sort) => button(words(sort), () => setFilters({ ...filters(), sort }), ".quiet"),
  );
  $("#none").hidden = clusters.length > 0;
}

const areaAddress = (bounds) =>
  withQuery(`${PAGES}/review/`, { ...filters(), bbox: boxOf(bounds) });
const reviewArea = (bounds) => location.assign(areaAddress(bounds));
const load = latestOnly(
  () =>
    get(`${P}/clusters`, {
      bbox: boxOf(map.getBounds()),
      zoom: Math.floor(map.getZoom() - 0.5),
      ...filters(),
    }),
  show,
);

async function takeArea() {
  const bounds = map.getBounds();
  await post(`${P}/areas`, { box: boxOf(bounds) });
  reviewArea(bounds);
}

function refresh() {
  const { lat, lng } = map.getCenter();
  history.replaceState(null, "", `#${map.getZoom()}/${lat.toFixed(6)}/${lng.toFixed(6)}`);
  $("#review-area").href = areaAddress(map.getBounds());
  load().catch(report);
}

const say = (text) => Object.assign($("#box-status"), { textContent: text, hidden: !text });

async function proposeIn(bounds) {
  const outline = L.rectangle(bounds, { className: "box", interactive: false }).addTo(map);
  say("Looking for a mend…");
  try {
    const job = await finished(await post(`${P}/boxes`, { box: boxOf(bounds) }));
    if (job.result?.finding) location.assign(`${PAGES}/review/${job.result.finding}/`);
    else if (job.state === "failed") say(job.message);
    else say("No mend was found there. Draw the box so that it holds the ends of the broken road.");
  } catch (error) {
    say(error.message);
  } finally {
    outline.remove();
  }
}

let giveUp = null;

function toggleBox() {
  if (giveUp) return giveUp();
  $("#draw-box").ariaPressed = true;
  say("Drag a box round the fault, or centre the map on it and press Enter. Esc cancels.");
  giveUp = drawBox(map, (bounds) => {
    giveUp = null;
    $("#draw-box").ariaPressed = false;
    if (bounds) proposeIn(bounds);
    else say("");
  });
}

const [zoom, ...centre] = location.hash.slice(1).split("/").map(parseFloat);
if (centre.length === 2 && [zoom, ...centre].every(Number.isFinite))
  map.setView(centre, zoom, { animate: false });
else {
  // The map's extent leaves out its farthest ways, and a finding may lie on one of those.
  const all = await get(`${P}/clusters`, { bbox: boxOf(view.extent.pad(4)), zoom: 0 });
  const whole = view.extent.pad(0);
  for (const { bbox } of all) whole.extend(boundsOf(bbox));
  if (!map.getBounds().contains(whole)) map.fitBounds(whole, { padding: [20, 20], animate: false });
}
map.on("moveend", refresh);
const setFilters = offerFilters(view, refresh);
$("#layers").append(...[...views.values()].flatMap((kind) => kind.overview?.(view) ?? []));
$("#take-area").onclick = acting(takeArea);
$("#draw-box").addEventListener("click", toggleBox);
onKeys(() => ({ b: toggleBox, Escape: giveUp }));
refresh();

let known;
watchProject(({ counts, team }) => {
  hearTeam(team);
  if (known && (known.open !== counts.open || known.done !== counts.done)) refresh();
  known = counts;
});
