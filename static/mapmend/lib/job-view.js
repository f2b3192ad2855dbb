// A job's title, state and progress.

import { actionButton } from "./actions.js";
import { P, post } from "./api.js";
import { badge, fill, h } from "./dom.js";
import { count, when, words } from "./format.js";
import { isActive } from "./live.js";

function outcome({ task, state, result, message }) {
  if (!["run", "reexamine"].includes(task) || state !== "done") return message;
  if (!result.found) return "No faults were found.";
  return `${count(result.found, "finding")}, ${result.new.toLocaleString("en")} of them new.`;
}

/** Updated in place, so that its Cancel button stays under the pointer and keeps the focus. */
export class JobView {
  #state = h("span");
  #progress = h("progress", { "aria-label": "Progress" });
  #text = h("p");

  constructor(job, tag = "li") {
    this.cancel = actionButton("Cancel", () => post(`${P}/jobs/${job.id}/cancel`));
    const title = h("span", {}, h("strong", {}, job.title), " ", h("small", {}, when(job.created)));
    const heading = h("div.spread", {}, title, h("span.buttons", {}, this.cancel, this.#state));
    this.element = h(tag, {}, heading, this.#progress, this.#text);
  }

  update(job) {
    const active = isActive(job);
    fill(this.#state, badge(words(job.state), job.state));
    this.cancel.hidden = this.#progress.hidden = !active;
    this.#progress.value = job.progress;
    this.#text.textContent = active ? job.step || "Waiting to start" : outcome(job);
    this.#text.className = job.state === "failed" ? "notice problem" : "hint";
    this.#text.hidden = !this.#text.textContent;
  }
}
