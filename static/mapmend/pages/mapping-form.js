// Saying which column of a table of traces holds what, beside its first rows.

import { onSubmit } from "../lib/actions.js";
import { h, row } from "../lib/dom.js";

const COLUMNS = {
  lat_column: "Latitude",
  lon_column: "Longitude",
  time_column: "Time",
  trip_column: "Trip or vehicle",
  date_column: "Date, if apart from the time",
  speed_column: "Speed",
  bearing_column: "Bearing",
  accuracy_column: "Accuracy",
  elevation_column: "Elevation",
};
const CHOICES = {
  speed_unit: ["Unit of speed", { "m/s": "m/s", "km/h": "km/h", mph: "mph", knots: "Knots" }],
  length_unit: ["Unit of accuracy and elevation", { m: "Metres", ft: "Feet" }],
  time_unit: [
    "Unit of time",
    { s: "Seconds", ms: "Milliseconds", us: "Microseconds", ns: "Nanoseconds", excel: "Excel days" },
  ],
  date_order: [
    "Order of dates",
    { ymd: "Year, month, day", dmy: "Day, month, year", mdy: "Month, day, year" },
  ],
};
const TEXTS = { timezone: ["Time zone", "Europe/Paris"], crs: ["Coordinate system", "EPSG:32610"] };
/** Stands for the empty name, by which the API is told that there is no such column. */
const ABSENT = " ";

function fields({ columns, missing }, options) {
  const menu = (name, label, choices) => {
    const open = new Option(missing.includes(name) ? "Choose…" : "As the file says", "");
    const listed = choices.map(([value, text]) => new Option(text, value));
    const select = h("select", { name }, open, listed);
    select.value = options[name] === "" ? ABSENT : (options[name] ?? "");
    return h("label", {}, label, select);
  };
  const named = columns.filter(Boolean).map((column) => [column, column]);
  return [
    ...Object.entries(COLUMNS).map(([name, label]) =>
      menu(name, label, /^l/.test(name) ? named : [...named, [ABSENT, "None"]]),
    ),
    ...Object.entries(CHOICES).map(([name, [label, to]]) => menu(name, label, Object.entries(to))),
    ...Object.entries(TEXTS).map(([name, [label, example]]) =>
      h("label", {}, label, h("input", { name, placeholder: example, value: options[name] ?? "" })),
    ),
  ];
}

/** What the reader asked for comes first, with what has been answered before. */
export function mappingForm({ name, options, details: { mapping } }, readAgain) {
  const { cause, missing, columns, rows } = mapping;
  const all = fields(mapping, options);
  const asked = ({ control }) => missing.includes(control.name) || control.name in options;
  const heads = columns.map((column) => h("th", {}, column));
  const cells = rows.map((sample) => row(...sample));
  const sample = h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, cells));
  const others = all.filter((field) => !asked(field));
  const form = h(
    "form.stack",
    { ariaLabel: `How to read ${name}` },
    h("p.notice", {}, `${cause[0].toUpperCase()}${cause.slice(1)}. Say how to read the file.`),
    h("div.sample", { tabIndex: 0, role: "group", ariaLabel: "The first rows" }, sample),
    h("div.fields", {}, all.filter(asked)),
    h("details.more", {}, h("summary", {}, "More columns and units"), h("div.fields", {}, others)),
    h("div.buttons", {}, h("button.primary", {}, "Read again")),
  );
  onSubmit(form, (values) => {
    const said = Object.entries(values).map(([key, value]) => [key, value === ABSENT ? "" : value]);
    return readAgain(Object.fromEntries(said));
  });
  return form;
}
