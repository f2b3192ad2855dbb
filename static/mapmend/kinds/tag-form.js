// Tags, as rows of key and value.

import { $, $$, button, h } from "../lib/dom.js";

function problemOf(entries) {
  for (const [index, [key, value]] of entries.entries()) {
    if (!value) return `Give the tag “${key}” a value, or remove it.`;
    if (entries.findIndex(([other]) => other === key) < index)
      return `The key “${key}” is there twice.`;
  }
}

/** Calls `onChange(tags, problem)` on every keystroke. Nothing is cut: the server checks lengths. */
export function tagForm(tags, onChange) {
  const rows = h("div.tags");

  function changed() {
    const entries = $$(".tag", rows).map((row) =>
      $$("input", row).map(({ value }) => value.trim()),
    );
    const filled = entries.filter(([key, value]) => key || value);
    onChange(Object.fromEntries(filled), problemOf(filled));
  }

  function addRow([key, value]) {
    const field = (text, label) =>
      h("input", {
        value: text,
        ariaLabel: label,
        placeholder: label.split(" ")[0],
        spellcheck: false,
      });
    const drop = button("✕", () => (row.remove(), changed()), ".quiet");
    drop.ariaLabel = `Remove the tag ${key}`;
    const row = h(
      "div.tag",
      { oninput: changed },
      field(key, "Key"),
      field(value, `Value of ${key || "the new tag"}`),
      drop,
    );
    return rows.appendChild(row);
  }

  Object.entries(tags).forEach(addRow);
  return h(
    "div.tags",
    {},
    rows,
    h(
      "div",
      {},
      button("+ Add a tag", () => $("input", addRow(["", ""])).focus(), ".quiet"),
    ),
  );
}
