// Handing edits over to OpenStreetMap, and the other downloads.

import { showBatches } from "../export/batches.js";
import { offer, runExport } from "../export/downloads.js";
import { showHeld, showReady, showSources } from "../export/handover.js";
import { openBatch } from "../josm.js";
import { acting, latestOnly, report, valuesOf } from "../lib/actions.js";
import { P, get } from "../lib/api.js";
import { $, button, h } from "../lib/dom.js";
import { STATES } from "../lib/states.js";

const BATCHES_AT_ONCE = 10;
const FILTERED = ["findings", "challenge"];
const edits = $("#export-edits");
/** Disabled while no edit is ready. */
const batchButtons = h("fieldset.buttons", { disabled: true });
let limit = BATCHES_AT_ONCE;

const load = latestOnly(
  () => Promise.all([get(`${P}/handover`), get(`${P}/batches`, { limit })]),
  ([{ ready, held, sources }, batches]) => {
    batchButtons.disabled = !ready.edits;
    showReady(ready);
    showHeld(held);
    showSources(sources, load);
    showBatches(batches, load);
  },
);

async function makeBatch(format, handOver) {
  const made = await runExport(edits, format);
  await load();
  if (made.batch) await handOver(made);
}

function editButtons(formats) {
  const toFile = ({ format, label }) =>
    button(
      `Export as ${label}`,
      acting(() => makeBatch(format, ({ link }) => link.click())),
    );
  const toJosm = acting(() => makeBatch("josm", ({ batch }) => openBatch(batch)));
  batchButtons.append(...formats.map(toFile), button("Send to JOSM", toJosm, ".primary"));
  return batchButtons;
}

function offerDownloads(content, filters = () => ({})) {
  const place = $(`#export-${content}`);
  const download = async (format) => (await runExport(place, format, filters())).link?.click();
  offer(place, formatsOf(content), (possible) =>
    possible.map(({ format, label }) =>
      button(
        label,
        acting(() => download(format)),
      ),
    ),
  );
}

for (const [state, { label, sign }] of Object.entries(STATES))
  if (sign) $("[name=state]").add(new Option(label, state));
$("#older").onclick = acting(() => {
  limit += BATCHES_AT_ONCE;
  return load();
});

const formats = await get(`${P}/exports`);
const formatsOf = (content) => formats.filter((each) => each.content === content);
for (const content of new Set(formats.map((each) => each.content))) {
  if (FILTERED.includes(content)) offerDownloads(content, () => valuesOf($("#which")));
  else if (content !== "edits") offerDownloads(content);
}
if (offer(edits, formatsOf("edits"), editButtons)) {
  document.addEventListener("visibilitychange", () => document.hidden || load().catch(report));
  await load();
}
