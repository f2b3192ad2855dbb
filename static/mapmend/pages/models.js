// Retraining, comparing and promoting the models of one kind at a time.

import { report } from "../lib/actions.js";
import { ApiError, P, get } from "../lib/api.js";
import { $, $$, button, fill } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { isActive, pause, watchProject } from "../lib/live.js";
import "../models/automatic.js";
import "../models/candidate.js";
import "../models/current.js";
import { jobShownIn } from "../models/job.js";
import { refreshProgress } from "../models/progress.js";
import { chosen, refresh } from "../models/state.js";
import "../models/trial.js";

/** Refresh soon after the project has changed, and now and then for what it does not announce. */
function refresher(work, soonMs) {
  let stale = false;
  let last = Date.now();
  (async () => {
    for (;;) {
      await pause(soonMs);
      if (document.hidden || (!stale && Date.now() - last < 15 * soonMs)) continue;
      [stale, last] = [false, Date.now()];
      await work().catch((error) => (stale = error instanceof ApiError || report(error)));
    }
  })();
  return () => (stale = true);
}

async function choose(kind) {
  Object.assign(chosen, { kind, model: null });
  history.replaceState(null, "", `#${kind}`);
  $$("#kinds button").forEach((tab, at) => (tab.ariaPressed = kinds[at].kind === kind));
  $("#learning").inert = true;
  await Promise.all([refresh(), refreshProgress()]);
  Object.assign($("#learning"), { hidden: false, inert: false });
}

const kinds = await get(`${P}/learning`);
fill(
  $("#kinds"),
  kinds.map(({ kind }) => button(words(kind), () => choose(kind).catch(report))),
);
const linked = kinds.find(({ kind }) => location.hash === `#${kind}`);
await choose((linked ?? kinds.find((each) => each.has_findings) ?? kinds[0]).kind);

const showRescoring = jobShownIn($("#rescoring"));
const markers = [refresher(refresh, 1000), refresher(refreshProgress, 5000)];
watchProject(({ jobs }) => {
  const run = jobs.find(({ task }) => task === "run");
  showRescoring(run && (isActive(run) || run.state === "failed") && run);
  markers.forEach((markStale) => markStale());
});
