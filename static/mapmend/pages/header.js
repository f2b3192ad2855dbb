// The header's counts and its badge of clashes, on every page of a project.

import { $ } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { showCounts, watchProject } from "../lib/live.js";

watchProject(({ counts, clashes }) => {
  if (!("filtered" in $("#counts").dataset)) showCounts(counts);
  $("#clash-badge").textContent = count(clashes, "clash", "clashes");
  $("#clash-badge").hidden = !clashes;
});
