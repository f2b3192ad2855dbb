// Changing a label and moving a sign.

import { h } from "../../lib/dom.js";
import { latLng } from "../../map/places.js";
import { Editor, UNCHANGED } from "../editor.js";
import { Draft } from "./draft.js";
import { Junction } from "./junction.js";
import { NAMES, changesIn, drawChanges, listChanges, symbol } from "./signs.js";
import { Stretch } from "./stretch.js";

const STEP_M = 2;
const LABEL_KEYS = { s: "stop", t: "signal", y: "yield", o: "none" };
const TOOLS = { b: "Sign back", f: "Sign forward", n: "Next approach", l: "Same on all" };

export class ControlEditor extends Editor {
  /** The signs that the last preview put up. */
  #planned = [];
  #handle = L.marker([0, 0], {
    icon: L.divIcon({ className: "handle ring", iconSize: [44, 44] }),
    title: "The sign. Drag it, or press B and F.",
    draggable: true,
    zIndexOffset: 1000,
  });

  constructor(context, selected) {
    super(context);
    const { finding, detail } = context;
    const blank = { junction: finding.evidence[0]?.junction, arms: [] };
    this.draft = new Draft(finding.evidence, detail ?? blank);
    this.junction = new Junction(finding, this.draft.arms, () => this.#render());
    this.junction.show(selected);
    this.layer.addLayer(this.junction.layer);
    this.#handle.on("dragend", () => this.#moveTo(this.#stretch.metresBack(this.#handle.getLatLng())));
    this.#render();
    this.check();
  }

  get keys() {
    const { approach, approaches, selected } = this.junction;
    if (!approach) return { Escape: this.context.leave };
    const { label } = this.draft.armOf(approach);
    const relabel = (which, to) => () => this.#step(() => this.draft.relabel(which, to));
    const nudge = (metres) => label !== "none" && (() => this.#moveTo(this.#signAt + metres));
    const labels = Object.entries(LABEL_KEYS).map(([key, to]) => [key, relabel([approach], to)]);
    return {
      ...super.keys,
      ...Object.fromEntries(labels),
      l: relabel(approaches, label),
      n: () => this.#render((selected + 1) % approaches.length),
      b: nudge(STEP_M),
      f: nudge(-STEP_M),
      "Ctrl+z": () => this.#step(() => this.draft.undo()),
    };
  }

  objection() {
    if (!this.draft.arms.length) return "Choose a control for an approach.";
  }

  previewed(preview) {
    if (!preview.nodes.length) throw new Error(UNCHANGED);
    this.#planned = changesIn(preview).filter(({ control }) => control);
    this.preview.addLayer(drawChanges(preview));
    this.#placeHandle();
    return listChanges(preview);
  }

  refused() {
    this.#planned = [];
    this.#placeHandle();
  }

  get #stretch() {
    return new Stretch(this.junction.approach.line);
  }

  /** How far before the junction the chosen approach's sign stands. */
  get #signAt() {
    const { approach } = this.junction;
    const { position } = this.draft.armOf(approach);
    const stretch = this.#stretch;
    const standing = [...this.#planned, ...approach.signs].map(({ point }) => latLng(point));
    const place = position ? latLng(position) : standing.find((each) => stretch.holds(each));
    return place ? stretch.metresBack(place) : 0;
  }

  #moveTo(metres) {
    const { lng, lat } = this.#stretch.placeAt(metres, STEP_M / 2).wrap();
    this.#step(() => this.draft.move(this.junction.approach, [lng, lat]));
  }

  #step(change) {
    change();
    this.#render();
    this.check();
  }

  #placeHandle() {
    if (document.body.matches(".leaflet-dragging")) return;
    if (!this.keys.b) this.layer.removeLayer(this.#handle);
    else this.layer.addLayer(this.#handle.setLatLng(this.#stretch.placeAt(this.#signAt)));
  }

  #render(selected) {
    const { junction } = this;
    junction.arms = this.draft.arms;
    junction.show(selected);
    this.#placeHandle();
    const chosen = junction.approach && this.draft.armOf(junction.approach).label;
    const labels = Object.entries(LABEL_KEYS).map(([key, control]) => {
      const choice = this.tool(key, NAMES[control]);
      choice.append(symbol(control));
      return Object.assign(choice, { ariaPressed: control === chosen });
    });
    const tools = Object.entries(TOOLS).map(([key, label]) => this.tool(key, label));
    this.show(
      h("fieldset.options.toolbox", { ariaLabel: "Control of this approach" }, labels),
      h("div.toolbox", {}, tools),
      junction.element,
    );
  }
}
