// The History page: who decided what, on the map and in a list, and undoing it.

import { acting, actionButton, latestOnly, report, valuesOf } from "../lib/actions.js";
import { P, PAGES, get, post, remove } from "../lib/api.js";
import { $, $$, badge, button, fill, h } from "../lib/dom.js";
import { when } from "../lib/format.js";
import { watchProject } from "../lib/live.js";
import { verdictBadge } from "../lib/states.js";
import { IS_ADMIN, ME } from "../lib/team.js";
import { toast } from "../lib/toast.js";
import { undoBatch } from "../history/batch.js";
import { ChangeMap } from "../history/changes.js";
import { openMap } from "../map/map.js";
import { boxOf } from "../map/places.js";

const PAGE_SIZE = 50;
const LIVE_MS = 2000;
const FATES = { returned: "In OpenStreetMap", clashing: "Clashes with the newer map" };

const view = await openMap();
const changes = new ChangeMap(view, { filters, select });
const form = $("#which");
let offset = 0;
let listed;

function filters() {
  const { since, until, bbox, ...others } = valuesOf(form);
  return {
    ...others,
    ...(since && { since: new Date(since).toISOString() }),
    ...(until && { until: new Date(new Date(until).getTime() + 59_999).toISOString() }),
    ...(bbox && { bbox: boxOf(view.map.getBounds()) }),
  };
}

async function select(id) {
  history.replaceState(null, "", `#${id}`);
  const decision = await changes.draw(id);
  if (location.hash !== `#${id}`) return;
  fill($("#chosen"), details(decision));
  $("#chosen").hidden = false;
  markChosen();
}

function markChosen() {
  for (const each of $$("#decisions [data-id]"))
    each.ariaCurrent = `#${each.dataset.id}` === location.hash;
}

async function undo({ id }) {
  const finding = await post(`${P}/decisions/${id}/undo`);
  await remove(`${P}/findings/${finding.id}/lock`);
  toast(`Undone: ${finding.title}`);
  await undone();
}

async function undone() {
  view.roads.reload();
  await Promise.all([refresh(), location.hash && select(location.hash.slice(1))]);
}

const facts = (decision) => [
  verdictBadge(decision),
  decision.automatic ? badge("Automatic", "middle") : h("strong", {}, decision.username),
  FATES[decision.edit_state] && badge(FATES[decision.edit_state], "open"),
  h("small", {}, when(decision.created)),
];

const details = (decision) => [
  h("a", { href: `${PAGES}/review/${decision.finding.id}/` }, decision.finding.title),
  h("div.buttons", {}, facts(decision), h("small", {}, `no. ${decision.id}`)),
  decision.undone && h("p.hint", {}, `Undone by ${decision.undone_by}.`),
  decision.comment && h("p", {}, decision.comment),
];

function decisionRow(decision) {
  const show = button(decision.finding.title, () => select(decision.id).catch(report), ".title");
  return h(
    "li",
    { "data-id": decision.id },
    h("div.headline", {}, show, decision.can_undo && actionButton("Undo", () => undo(decision))),
    h("div.buttons", {}, facts(decision)),
    decision.comment && h("p.hint", {}, decision.comment),
  );
}

function turnTo(start) {
  offset = start;
  refresh().catch(report);
}

function showPager({ count: total, results, previous, next }) {
  const turn = (label, step, possible) =>
    Object.assign(
      button(label, () => turnTo(offset + step)),
      { disabled: !possible },
    );
  $("#pager").hidden = total <= PAGE_SIZE;
  fill(
    $("#pager"),
    h("span.hint", {}, `${offset + 1} to ${offset + results.length} of ${total.toLocaleString("en")}`),
    h("span.buttons", {}, turn("Newer", -PAGE_SIZE, previous), turn("Older", PAGE_SIZE, next)),
  );
}

function offerBatch(asked) {
  const allowed = asked.username === ME || IS_ADMIN;
  $("#undo-all").hidden = !(asked.username && allowed);
  $("#undo-all").textContent = `Undo all these by ${asked.username}`;
  $("#undo-all").onclick = acting(
    () => undoBatch(asked, $("#batch")).then(undone),
    `Undo every decision by ${asked.username} under these filters?`,
  );
}

function show([page, asked]) {
  if (listed === (listed = JSON.stringify([page, asked]))) return;
  fill($("#decisions"), page.results.map(decisionRow));
  $("#none").hidden = page.count > 0;
  markChosen();
  showPager(page);
  offerBatch(asked);
}

const load = latestOnly(async () => {
  const asked = filters();
  return [await get(`${P}/decisions`, { ...asked, limit: PAGE_SIZE, offset }), asked];
}, show);

async function offerAuthors() {
  const { username: menu } = form.elements;
  for (const username of await get(`${P}/authors`))
    if (![...menu.options].some(({ value }) => value === username)) menu.add(new Option(username, username));
}

const refresh = () => Promise.all([load(), changes.load()]);

await Promise.all([offerAuthors(), refresh()]);
form.addEventListener("change", () => turnTo(0));
form.inert = false;
view.map.on("moveend", () => form.elements.bbox.checked && turnTo(0));
if (/^#\d+$/.test(location.hash)) await select(location.hash.slice(1)).catch(report);
else history.replaceState(null, "", location.pathname);

let heard;
let timer;
watchProject(({ counts, team }) => {
  if (heard === (heard = JSON.stringify([counts, team.decisions]))) return;
  timer ??= setTimeout(() => {
    timer = null;
    Promise.all([offerAuthors(), offset === 0 && refresh()]).catch(report);
  }, LIVE_MS);
});
