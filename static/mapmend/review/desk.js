// The one finding on screen: its proposal on the map, its panel and its editor.

import { viewOf } from "../kinds/index.js";
import { PAGES } from "../lib/api.js";
import { $ } from "../lib/dom.js";

import { isMine } from "./findings.js";
import { MOST_ALTERNATIVES, showFinding, showMessage, showPanel } from "./panel.js";
import { Thread } from "./thread.js";

/** An accept this soon after a proposal was replaced was meant for the old one. */
const REACTION_MS = 500;
/** Changing the address costs the browser as much as drawing the finding, so drawing goes first. */
const ADDRESS_DELAY_MS = 150;

export class Desk {
  finding = null;
  editor = null;
  #chosen = 0;
  #shownAt = 0;
  #addressTimer;
  #replacedAt = -Infinity;
  #thread = new Thread((correction) => this.#edit(correction, { asIs: true }));

  /** `decide(decision)` takes the body of a decision; `pass()` moves on without one. */
  constructor(view, { decide, pass }) {
    Object.assign(this, { view, decide, pass });
    this.layer = L.layerGroup().addTo(view.map);
    addEventListener("beforeunload", (event) => this.editor?.changed && event.preventDefault());
  }

  show(finding) {
    this.#empty();
    this.finding = finding;
    this.#shownAt = performance.now();
    this.#replacedAt = -Infinity;
    this.#thread.show(finding);
    this.view.map.fitBounds(this.#kind.frame(finding), { padding: [36, 48], animate: false });
    this.view.roads.show(finding.nearby);
    this.#choose(0);
    this.#announce();
    $("#finding").scrollTop = 0;
    if (finding.unsaved?.correction && isMine(finding)) this.#edit(finding.unsaved.correction);
  }

  /** Take a newer copy of the finding, leaving the view and the editor as they are. */
  update(finding) {
    const gist = ({ state, stale, proposals, lock }) =>
      JSON.stringify([state, stale, proposals, lock?.username]);
    const changed = gist(finding) !== gist(this.finding);
    const seen = JSON.stringify(this.#proposal?.preview);
    this.finding = finding;
    this.view.roads.show(finding.nearby);
    this.#thread.show(finding);
    if (!changed || this.editor) return;
    const same = finding.proposals.findIndex(({ preview }) => JSON.stringify(preview) === seen);
    if (seen && same < 0) this.#replacedAt = performance.now();
    this.#choose(Math.max(same, 0));
  }

  clear() {
    this.#empty();
    this.#announce();
    showMessage("Fetching the next finding…", "");
  }

  get keys() {
    const { finding } = this;
    if (this.editor) return this.editor.keys;
    if (!finding) return {};
    const c = () => this.#thread.focus();
    if (!isMine(finding)) return { w: this.pass, c };
    const editable = !finding.stale && this.#kind.editable(finding, this.#proposal?.detail);
    const verdict = (name) => () => this.#decide({ verdict: name });
    const numbers = finding.proposals
      .slice(0, MOST_ALTERNATIVES)
      .map((_, index) => [index + 1, () => this.#choose(index)]);
    return {
      a: this.#proposal && verdict("accept"),
      e: editable && (() => this.#edit(this.#proposal?.detail)),
      d: verdict("reject"),
      w: verdict("skip"),
      x: verdict("fixed"),
      h: !finding.hard && verdict("hard"),
      c,
      ...Object.fromEntries(numbers),
    };
  }

  get #kind() {
    return viewOf(this.finding);
  }

  get #proposal() {
    return this.finding.proposals[this.#chosen];
  }

  #choose(index) {
    const { finding } = this;
    this.#chosen = index;
    this.layer.clearLayers();
    this.layer.addLayer(this.#kind.draw(finding, this.#proposal));
    const evidence = this.#kind.evidence(finding, this.#proposal);
    showFinding(finding, { chosen: index, evidence, thread: this.#thread.element, keys: this.keys });
  }

  /** With `asIs`, an untouched `detail` is saved as a correction, and not as the proposal. */
  #edit(detail, { asIs = false } = {}) {
    if (!this.#kind.editable(this.finding, detail)) return;
    this.layer.clearLayers();
    const proposal = this.#proposal?.id;
    this.editor = this.#kind.edit({
      view: this.view,
      finding: asIs ? { ...this.finding, unsaved: true } : this.finding,
      detail,
      showPanel,
      accept: (edited) => this.#decide({ verdict: "accept", proposal, ...edited }),
      leave: () => {
        if (this.editor.changed && !confirm("Leave the editor, and drop your changes?")) return;
        this.editor.close();
        this.editor = null;
        this.#choose(this.#proposal ? this.#chosen : 0);
      },
    });
  }

  #decide(body) {
    if (body.verdict === "accept" && performance.now() - this.#replacedAt < REACTION_MS) return;
    this.decide({
      proposal: this.#proposal?.id,
      seconds: Math.round(performance.now() - this.#shownAt) / 1000,
      background: this.view.backgroundName(),
      comment: this.#thread.typed,
      ...body,
    });
  }

  #empty() {
    this.editor?.close();
    this.editor = this.finding = null;
    this.#thread.clear();
    this.layer.clearLayers();
  }

  /** Put the finding in the page's address, and tell screen readers of it. */
  #announce() {
    const tail = this.finding ? `${this.finding.id}/` : "";
    $("#spoken").textContent = this.finding?.title ?? "";
    $("#finding").dataset.id = this.finding?.id ?? "";
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(
      () => history.replaceState(null, "", `${PAGES}/review/${tail}${location.search}`),
      ADDRESS_DELAY_MS,
    );
  }
}
