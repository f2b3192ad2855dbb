// On the Data page: who has sent photos, the recogniser that reads them, and the archive of signs.

import { acting, latestOnly, onSubmit, report } from "../lib/actions.js";
import { P, get, patch, post } from "../lib/api.js";
import { $, fill, row } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { finished } from "../lib/live.js";
import { toast } from "../lib/toast.js";

const form = $("#photo-models");

const contributorRow = ({ username, photos, accepted, rejected, acceptance }) =>
  row(
    username ?? "Deleted accounts",
    count(photos, "photo"),
    `${accepted.toLocaleString("en")} accepted`,
    `${rejected.toLocaleString("en")} rejected`,
    acceptance === null ? "None reviewed" : `${Math.round(acceptance * 100)}%`,
  );

function offer(select, options, chosen) {
  const wanted = options.map(([value]) => value).join();
  if (select.length && [...select.options].map(({ value }) => value).join() === wanted) return;
  fill(
    select,
    options.map(([value, label]) => new Option(label, value)),
  );
  select.value = chosen ?? "";
}

const load = latestOnly(
  () => Promise.all([get(P), get(`${P}/uploads`), get(`${P}/contributors`)]),
  ([project, uploads, contributors]) => {
    const files = uploads.filter(({ purpose, ready }) => purpose === "recogniser" && ready);
    offer(
      form.elements.recogniser,
      [["", "Latin and Chinese, as shipped"], ...files.map(({ id, name }) => [id, name])],
      project.settings.places.recogniser,
    );
    fill($("#contributors tbody"), contributors.map(contributorRow));
    $("#no-contributors").hidden = contributors.length > 0;
    $("#places-and-photos").hidden = !project.map;
  },
);

onSubmit(form, async ({ recogniser = null }) => {
  await patch(P, { settings: { places: { recogniser } } });
  const { photos } = await post(`${P}/matches`);
  toast(`Saved. Matching ${count(photos, "photo")} again.`);
});

$("#download-archive").onclick = acting(async () => {
  const job = await finished(await post(`${P}/archive`));
  if (job.state !== "done")
    toast(job.message || "A photo was deleted meanwhile. Try again.", { problem: true });
  else if (!job.result.places) toast("The archive is empty. Confirmed signs join it.");
  else location.assign(`${P}/archive`);
});

// The list of files is drawn again whenever one comes or goes.
new MutationObserver(() => load().catch(report)).observe($("#uploads"), { childList: true });
load().catch(report);
