// What is loaded, and what the workers are doing with it.

import { acting, actionButton, latestOnly, onSubmit, report } from "../lib/actions.js";
import { P, get, patch, post, remove } from "../lib/api.js";
import { $, badge, button, fill, h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { JobView } from "../lib/job-view.js";
import { isActive, showCounts, watchProject } from "../lib/live.js";
import { toast } from "../lib/toast.js";
import { mappingForm } from "./mapping-form.js";
import { showOverpass } from "./overpass-form.js";
import { labelOf, offerUpload } from "./upload-form.js";

/** What removing a file does, for the purposes that change the project as they are read. */
const REMOVALS = {
  refresh: " Whatever it has changed in the map stays.",
  findings: " Its undecided findings go with it.",
};
const TASKS = ["download", "import", "run", "reexamine"];
const JOBS_SHOWN = 5;
const views = new Map();
/** The rows of files that could not be read, by job. Each is built once, so its form keeps its values. */
const unread = new Map();
let project;

function uploadRow({ id, purpose, name, size, source, licence, notes, details, ready }) {
  const facts = [
    bytes(size),
    purpose === "map" && project.map && count(project.map.ways, "way"),
    details.first_day && `${details.first_day} to ${details.last_day}`,
    source,
    licence,
  ];
  const removal = () => remove(`${P}/uploads/${id}`).then(load);
  const title = h(
    "span",
    {},
    h("strong", {}, name),
    " ",
    h("small", {}, facts.filter(Boolean).join(" · ")),
  );
  const tools = [
    (purpose !== "map" || !ready) && actionButton("Remove", removal, `Remove ${name}?${REMOVALS[purpose] ?? ""}`),
    badge(labelOf(purpose)),
  ];
  return h(
    "li",
    {},
    h("div.spread", {}, title, h("span.buttons", {}, tools)),
    notes.length > 0 &&
      h(
        "ul.hint",
        {},
        notes.map((note) => h("li", {}, note)),
      ),
  );
}

/** A refresh that was doubted waits for an answer. An import that was stopped can go on. */
function waysOn({ id, job, options, details }) {
  const again = (label, more, style) =>
    button(
      label,
      acting(() => patch(`${P}/uploads/${id}`, { options: { ...options, ...more } }).then(load)),
      style,
    );
  return h(
    "div.buttons",
    {},
    details.question && again("Use it, and keep what it lacks", { missing: "keep" }),
    details.question && again("Use it, and delete what it lacks", { missing: "delete" }, ".danger"),
    job.state === "cancelled" && again("Finish it"),
  );
}

function unreadRow(upload) {
  const { job, details } = upload;
  if (!unread.has(job.id)) {
    const cause = () => h("p.hint", {}, job.message || "Its import was cancelled.");
    unread.set(job.id, uploadRow(upload));
    unread.get(job.id).append(details.mapping ? mappingForm(upload, load) : cause());
    if (upload.purpose in REMOVALS) unread.get(job.id).append(waysOn(upload));
  }
  return unread.get(job.id);
}

function list(element, rows) {
  fill(element, rows);
  element.parentElement.hidden = !rows.length;
}

const load = latestOnly(
  () => Promise.all(["", "/uploads", "/overpass", "/clashes"].map((path) => get(P + path))),
  ([current, uploads, overpass, clashes]) => {
    project = current;
    showOverpass(project, overpass);
    $("#clashing").hidden = !clashes.count;
    $("#clashing span").textContent =
      `${count(clashes.count, "edit clashes", "edits clash")} with newer changes in OpenStreetMap.`;
    const ready = uploads.filter((upload) => upload.ready);
    const failed = uploads.filter((upload) => !upload.ready && !isActive(upload.job));
    list($("#uploads"), ready.map(uploadRow));
    list($("#unread"), failed.map(unreadRow));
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
watchProject(({ jobs, counts }) => {
  showCounts(counts);
  showJobs(jobs.filter(({ task }) => TASKS.includes(task)));
  const reading = jobs.filter(({ task }) => task === "import" || task === "download");
  const before = imported;
  imported = reading.map((job) => `${job.id} ${isActive(job)}`).join();
  if (imported !== before) load().catch(report);
});
