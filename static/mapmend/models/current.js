// The model in use, and the ways to get another.

import { acting, onSubmit, report } from "../lib/actions.js";
import { P, patch, post, upload } from "../lib/api.js";
import { $, $$, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { isActive } from "../lib/live.js";
import { toast } from "../lib/toast.js";
import { drawnInto, facts } from "./figures.js";
import { chosen, kindPath, onRefresh, refreshing } from "./state.js";

const form = $("#schedule");

const showFacts = drawnInto($("#facts"), (current, labels, fresh) =>
  facts([
    ["In use", current],
    ["Labels", labels],
    ["Since retraining", fresh],
  ]),
);

const showSchedule = drawnInto($("#reviewers"), (kind, schedule, usernames) => {
  form.elements.minutes.value = schedule.minutes;
  form.elements.every.value = schedule.every ?? "";
  const choice = (value) => {
    const box = h("input", { type: "checkbox", value, checked: !schedule.left_out.includes(value) });
    return h("label", {}, box, h("span", {}, value, h("small")));
  };
  return usernames.length ? [h("legend", {}, "Learn from"), ...usernames.map(choice)] : [];
});

const offerPapers = drawnInto($("#paper"), (names) => [
  new Option("Add a paper's model…", ""),
  ...names.map((name) => new Option(name)),
]);

onRefresh((learning, models) => {
  const { current, previous, labels, new_labels: fresh, schedule, reviewers } = learning;
  offerPapers(learning.paper_models);
  $("#paper").hidden = !learning.paper_models.length;
  const usernames = reviewers.map(({ username }) => username);
  showFacts(current, labels, fresh);
  showSchedule(chosen.kind, schedule, usernames);
  $$("small", form).forEach((note, at) => (note.textContent = count(reviewers[at].labels, "label")));
  $("#no-labels").hidden = labels > 0;
  $("#retrain").hidden = !labels || models.some(({ job }) => job?.task === "retrain" && isActive(job));
  $("#rollback").hidden = !previous;
  $("#rollback").textContent = `Roll back to ${previous}`;
});

const choosing = (make) => refreshing(async () => (chosen.model = (await make()).id));

async function importWeights() {
  const body = new FormData();
  body.set("kind", chosen.kind);
  body.set("file", $("#weights").files[0]);
  $("#weights").value = "";
  const onProgress = (sent) => toast(`Sending the model: ${Math.round(100 * sent)}%`);
  return upload(`${P}/models`, body, { onProgress, signal: new AbortController().signal });
}

$("#retrain").onclick = acting(choosing(() => post(kindPath("/retrain"))));
$("#rollback").onclick = acting(refreshing(() => post(kindPath("/rollback"))));
$("#paper").onchange = ({ target }) => {
  const name = target.value;
  target.value = "";
  choosing(() => post(kindPath("/paper"), { name }))().catch(report);
};
$("#import").onclick = () => $("#weights").click();
$("#weights").onchange = () => choosing(importWeights)().catch(report);
onSubmit(
  form,
  refreshing(async ({ minutes, every = null }) => {
    const leftOut = $$("[type=checkbox]:not(:checked)", form).map(({ value }) => value);
    await patch(kindPath(), { minutes, every, left_out: leftOut });
    toast("Saved.");
  }),
);
