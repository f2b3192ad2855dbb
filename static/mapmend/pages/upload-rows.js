// A file's row on the Data page: what came of it, or why it was not read and how to go on.

import { acting, actionButton, onSubmit } from "../lib/actions.js";
import { P, patch, remove } from "../lib/api.js";
import { badge, button, h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { mappingForm } from "./mapping-form.js";
import { labelOf, optionFields } from "./upload-form.js";

/** What removing a file does, for the purposes that change the project as they are read. */
const REMOVALS = {
  refresh: " Whatever it has changed in the map stays.",
  findings: " Its undecided findings go with it.",
};

export function uploadRow(upload, map, onChange) {
  const { id, purpose, name, size, source, licence, notes, details, ready } = upload;
  const isMap = purpose === "map" && ready;
  const facts = [
    bytes(size),
    isMap && map && count(map.ways, "way"),
    details.first_day && `${details.first_day} to ${details.last_day}`,
    source,
    licence,
  ];
  const removal = () => remove(`${P}/uploads/${id}`).then(onChange);
  const title = [h("strong", {}, name), " ", h("small", {}, facts.filter(Boolean).join(" · "))];
  const tools = [
    !isMap && actionButton("Remove", removal, `Remove ${name}?${REMOVALS[purpose] ?? ""}`),
    badge(labelOf(purpose)),
  ];
  const remarks = notes.map((note) => h("li", {}, note));
  return h(
    "li",
    {},
    h("div.spread", {}, h("span", {}, title), h("span.buttons", {}, tools)),
    notes.length > 0 && h("ul.hint", {}, remarks),
  );
}

/** A refresh that was doubted waits for an answer. An import that was stopped can go on. */
function waysOn({ job, options, details }, readAgain) {
  const again = (label, more, style) =>
    button(
      label,
      acting(() => readAgain({ ...options, ...more })),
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

/** A mask or a line layer is given its options without being sent again. */
function optionsForm({ name, purpose, options }, readAgain) {
  const fields = optionFields(purpose, name);
  if (!fields) return "";
  const form = h("form.stack", { ariaLabel: `How to read ${name}` }, fields);
  for (const input of fields.elements) input.value = options[input.name] ?? "";
  fields.append(h("button.primary", {}, "Read again"));
  onSubmit(form, readAgain);
  return form;
}

export function unreadRow(upload, onChange) {
  const { id, job, details, purpose } = upload;
  const readAgain = (options) => patch(`${P}/uploads/${id}`, { options }).then(onChange);
  const row = uploadRow(upload, null, onChange);
  const style = job.state === "failed" && !details.question ? "p.notice.problem" : "p.notice";
  if (details.mapping) row.append(mappingForm(upload, readAgain));
  else row.append(h(style, {}, job.message || "Its import was cancelled."));
  row.append(purpose in REMOVALS ? waysOn(upload, readAgain) : optionsForm(upload, readAgain));
  return row;
}
