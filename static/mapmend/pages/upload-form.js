// Choosing a file, saying what it is, and sending it.

import { onSubmit } from "../lib/actions.js";
import { P, upload } from "../lib/api.js";
import { $, $$ } from "../lib/dom.js";
import { bytes } from "../lib/format.js";

const ROADS = ["map", "evidence"];
/** By its name, the group of options that a file of roads takes. */
const FORMATS = { mask: /\.(png|tiff?)$/i, layer: /\.(gpkg|zip|json|geojson)$/i };
const PHOTO = /\.(jpe?g|hei[cf]|webp)$/i;

const form = $("#upload");
const radios = $$("[name=purpose]", form);
let file;
let sending;

export const labelOf = (purpose) =>
  radios.find(({ value }) => value === purpose)?.dataset.label ?? purpose;

/** The radios that pass the test or, if none does, all of them. The server has the last word. */
function narrowed(among, test) {
  const passing = among.filter(test);
  return passing.length ? passing : among;
}

const groups = $$("[data-format]", form);
const groupFor = (purpose, name) =>
  ROADS.includes(purpose) && groups.find(({ dataset }) => FORMATS[dataset.format].test(name));

/** A copy of the fields that say how to read such a file, if there are any. */
export function optionFields(purpose, name) {
  const group = groupFor(purpose, name);
  return group && Object.assign(group.cloneNode(true), { hidden: false, disabled: false });
}

function showOptions() {
  const wanted = groupFor(form.elements.purpose.value, file.name);
  for (const group of groups) group.hidden = group.disabled = group !== wanted;
}

function choose(chosen, hasMap) {
  form.reset();
  file = chosen;
  const name = file.name.toLowerCase();
  const fitting = narrowed(radios, ({ dataset }) =>
    dataset.endings.split(" ").some((ending) => name.endsWith(ending)),
  );
  const possible = fitting.filter(({ value, dataset }) =>
    hasMap ? value !== "map" : !("needsMap" in dataset),
  );
  const misplaced = PHOTO.test(name) ? $("#a-photo") : !possible.length && $("#map-first");
  if (misplaced) return (misplaced.hidden = false);
  for (const radio of radios) {
    radio.disabled = !possible.includes(radio);
    radio.parentElement.hidden = !(hasMap ? fitting : possible).includes(radio);
  }
  possible[0].checked = possible.length === 1 || !hasMap;
  $("#chosen-file").textContent = `${file.name} · ${bytes(file.size)}`;
  $("#choices").hidden = false;
  showOptions();
}

async function send({ purpose, source = "", licence = "", ...options }) {
  delete options.file;
  options.pixel_size &&= Number(options.pixel_size);
  const body = new FormData();
  const fields = { file, purpose, source, licence, options: JSON.stringify(options) };
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  const bar = Object.assign($("progress", form), { hidden: false, value: 0 });
  sending = new AbortController();
  try {
    const onProgress = (share) => (bar.value = share);
    if (await upload(`${P}/uploads`, body, { onProgress, signal: sending.signal })) form.reset();
  } finally {
    bar.hidden = true;
  }
}

export function offerUpload(hasMap) {
  form.addEventListener("change", ({ target }) => {
    if (target.files?.length) choose(target.files[0], hasMap());
    else if (file) showOptions();
  });
  form.addEventListener("reset", () => {
    sending?.abort();
    $(".problem", form)?.remove();
    $("#chosen-file").textContent = "";
    for (const part of $$("#choices, #a-photo, #map-first")) part.hidden = true;
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      form.classList.toggle("dragging", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length)
        choose(event.dataTransfer.files[0], hasMap());
    });
  }
  onSubmit(form, send);
  form.inert = false;
}
