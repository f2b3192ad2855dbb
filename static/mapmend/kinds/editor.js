// What every editor does: the server previews each change, and only that preview can be accepted.

import { P, post } from "../lib/api.js";
import { fill, h, keyButton, shortcut } from "../lib/dom.js";
import { pause } from "../lib/live.js";

export const UNCHANGED = "The map says this already. Leave the editor and reject the finding.";
const TYPING_MS = 200;

/**
 * A subclass sets `draft`, which has `correction` and `changed`, and then calls `show` and `check`.
 * `context` is {view, finding, detail, showPanel, accept, leave}.
 */
export class Editor {
  /** A promise of {correction, basis} for the draft as it stands, or of nothing if it is refused. */
  #checked;
  #closed = false;
  #listeners = {};
  #status = h("div.wide.tags", { role: "status" });

  constructor(context) {
    this.context = context;
    /** It is emptied for each new preview. */
    this.preview = L.layerGroup();
    this.layer = L.layerGroup([this.preview]).addTo(context.view.map);
  }

  get changed() {
    return this.draft.changed;
  }

  get keys() {
    return { a: () => this.accept(), Escape: this.context.leave };
  }

  /** Why the draft is not worth previewing, which may be "". Undefined if it is. */
  objection() {}

  /** Draw a preview into `this.preview`, and return what to say of it. An error refuses it. */
  previewed(preview) {}

  /** Called when there is nothing to preview. */
  refused() {}

  /** Take these events of the map until the editor is closed. */
  listen(listeners) {
    this.context.view.map.on((this.#listeners = listeners));
  }

  close() {
    this.#closed = true;
    this.context.view.map.off(this.#listeners);
    this.layer.remove();
  }

  tool(key, label, style) {
    return shortcut(this.keys, key, label, style);
  }

  show(...content) {
    const { finding, showPanel, leave } = this.context;
    showPanel(
      [h("span.eyebrow", {}, "Editing"), h("h1", {}, finding.title), ...content],
      [this.#status, this.tool("a", "Accept edit", ".primary"), keyButton("Esc", "Leave", leave)],
    );
  }

  /** An untouched proposal is accepted as the proposal, and not as a correction. */
  async accept() {
    const checked = this.#checked;
    const result = await checked;
    if (!this.#isLatest(checked)) return;
    const { finding, detail, accept } = this.context;
    if (result) accept(this.changed || finding.unsaved || !detail ? result : {});
    else this.check();
  }

  /** Call it after each change. While somebody is `typing`, it waits for a pause. */
  check({ typing = false } = {}) {
    const checked = pause(typing ? TYPING_MS : 0).then(() => this.#ask(checked));
    this.#checked = checked;
  }

  #isLatest(checked) {
    return checked === this.#checked && !this.#closed;
  }

  async #ask(checked) {
    if (!this.#isLatest(checked)) return;
    const objection = this.objection();
    if (objection !== undefined) return this.#refuse(objection);
    const correction = structuredClone(this.draft.correction);
    const path = `${P}/findings/${this.context.finding.id}/preview`;
    try {
      const { preview, basis } = await post(path, { correction });
      if (!this.#isLatest(checked)) return;
      this.preview.clearLayers();
      this.#say(this.previewed(preview));
      return { correction, basis };
    } catch (error) {
      if (this.#isLatest(checked)) this.#refuse(error.message, ".problem");
    }
  }

  #refuse(text, style = "") {
    this.preview.clearLayers();
    this.#say(text && h(`p.notice${style}`, {}, text));
    this.refused();
  }

  #say(content) {
    fill(this.#status, content);
    this.#status.hidden = !content;
  }
}
