// What is loaded, and what the workers are doing with it.

import { acting, latestOnly, onSubmit, report } from "../lib/actions.js";
import { P, get, patch, post } from "../lib/api.js";
import { $, fill } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { JobView } from "../lib/job-view.js";
import { isActive, watchProject } from "../lib/live.js";
import { toast } from "../lib/toast.js";
import { showOverpass } from "./overpass-form.js";
import { offerUpload } from "./upload-form.js";
import { unreadRow, uploadRow } from "./upload-rows.js";

const FILE_TASKS = ["download", "import", "discard"];
const TASKS = [...FILE_TASKS, "run", "reexamine"];
const JOBS_SHOWN = 5;
const views = new Map();
/** The rows of files that could not be read, by job. Each is built once, so its form keeps its values. */
const unread = new Map();
let project;

function keptRow(upload) {
  if (!unread.has(upload.job.id)) unread.set(upload.job.id, unreadRow(upload, load));
  return unread.get(upload.job.id);
}

function list(element, rows) {
  fill(element, rows);
  element.parentElement.hidden = !rows.length;
}

const load = latestOnly(
  () => Promise.all(["", "/uploads", "/overpass", "/clashes"].map((path) => get(P + path))),
  ([current, uploads, overpass, clashes]) => {
    project = current;
    document.body.dataset.hasMap = project.map ? "yes" : "no";
    showOverpass(project, overpass);
    $("#clashing").hidden = !clashes.count;
    $("#clashing span").textContent =
      `${count(clashes.count, "edit clashes", "edits clash")} with newer changes in OpenStreetMap.`;
    const ready = uploads.filter((upload) => upload.ready);
    const failed = uploads.filter((upload) => !upload.ready && !isActive(upload.job));
    list($("#uploads"), ready.map((upload) => uploadRow(upload, project.map, load)));
    list($("#unread"), failed.map(keptRow));
    $("#window").hidden = !ready.some(({ purpose }) => purpose === "traces");
    $("#next-steps").hidden = !project.map;
  },
);

function showJobs(jobs) {
  for (const job of jobs.toReversed()) {
    if (!views.has(job.id)) {
      views.set(job.id, new JobView(job));
      $("#jobs").prepend(views.get(job.id).element);
    }
    views.get(job.id).update(job);
  }
  const shown = jobs
    .filter((job, index) => index < JOBS_SHOWN || isActive(job))
    .map(({ id }) => id);
  for (const [id, { element }] of views) element.hidden = !shown.includes(id);
  $("#jobs").parentElement.hidden = !jobs.length;
}

await load();
offerUpload(() => Boolean(project.map));
$("#run").onclick = acting(() => post(`${P}/runs`));
for (const [name, day] of Object.entries(project.settings.traces))
  $("#window").elements[name].value = day ?? "";
onSubmit($("#window"), async ({ since = null, until = null }) => {
  await patch(P, { settings: { traces: { since, until } } });
  await post(`${P}/runs`);
  toast("Saved. Looking for faults again with these traces.");
});

let imported;
watchProject(({ jobs }) => {
  const underItsFile = ({ task, state }) => task === "import" && state === "failed";
  showJobs(jobs.filter((job) => TASKS.includes(job.task) && !underItsFile(job)));
  const reading = jobs.filter(({ task }) => FILE_TASKS.includes(task));
  const before = imported;
  imported = reading.map((job) => `${job.id} ${isActive(job)}`).join();
  if (imported !== before) load().catch(report);
});
