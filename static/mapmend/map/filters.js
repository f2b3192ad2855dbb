// The filter menu. The page's address is where the filters are kept.

import { report } from "../lib/actions.js";
import { P, get, withQuery } from "../lib/api.js";
import { $, $$ } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { boxOf } from "./places.js";

const NAMES = ["kind", "sort", "network", "min_confidence", "max_confidence", "model", "bbox", "needs"];

export const filters = () =>
  Object.fromEntries(
    [...new URLSearchParams(location.search)].filter(([name]) => NAMES.includes(name)),
  );

function offer(select, value) {
  if (![...select.options].some((option) => option.value === value)) {
    select.add(new Option(words(value), value));
  }
}

function showFilters(menu) {
  const active = filters();
  for (const select of $$("select", menu)) {
    if (active[select.name]) offer(select, active[select.name]);
    select.value = active[select.name] ?? "";
  }
  $("[name=bbox]", menu).checked = "bbox" in active;
  const { length } = Object.keys(active);
  Object.assign($(".badge", menu), { textContent: length, hidden: !length });
}

/** Returns a function that sets the filters. */
export function offerFilters({ map, extent }, onChange) {
  const menu = $("#filters");
  function set(values) {
    const kept = Object.entries(values).filter(([, value]) => value);
    history.replaceState(null, "", withQuery(location.pathname, kept) + location.hash);
    showFilters(menu);
    onChange();
  }
  async function offerSorts() {
    const clusters = await get(`${P}/clusters`, { bbox: boxOf(extent.pad(0.1)), zoom: 0 });
    const sorts = clusters.flatMap((cluster) => Object.keys(cluster.sorts));
    for (const sort of sorts.sort()) offer($("[name=sort]", menu), sort);
  }
  menu.addEventListener("toggle", () => menu.open && offerSorts().catch(report));
  menu.addEventListener("change", ({ target }) => {
    const value = target.name === "bbox" ? target.checked && boxOf(map.getBounds()) : target.value;
    set({ ...filters(), [target.name]: value });
  });
  menu.addEventListener("reset", () => set({}));
  showFilters(menu);
  return set;
}
