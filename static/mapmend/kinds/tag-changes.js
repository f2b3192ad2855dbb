// The tags that accepting would set and remove.

import { h } from "../lib/dom.js";

const onlyIn = (tags, others) =>
  Object.entries(tags)
    .filter(([key, value]) => others[key] !== value)
    .map(([key, value]) => `${key}=${value}`);

/** Each change has `old_tags` and `tags`. Elements that change alike share a line. */
export function listTagChanges(changes) {
  const lines = new Map();
  for (const { tags, old_tags: old } of changes) {
    const both = [onlyIn(tags, old), onlyIn(old, tags)];
    const key = JSON.stringify(both);
    lines.set(key, { both, times: 1 + (lines.get(key)?.times ?? 0) });
  }
  const line = ({ both: [added, removed], times }) =>
    h(
      "li",
      {},
      added.map((tag) => h("ins", {}, `+ ${tag}`)),
      removed.map((tag) => h("del", {}, `− ${tag}`)),
      times > 1 && h("small", {}, `× ${times}`),
    );
  return h("ul.tag-changes", { ariaLabel: "Tags that change" }, [...lines.values()].map(line));
}
