// Moving, adding and removing the points of a mend, or drawing one afresh.

import { h, keyButton } from "../../lib/dom.js";
import { flow } from "../../map/lines.js";
import { drawPreview } from "../../map/preview.js";
import { Editor } from "../editor.js";
import { tagForm } from "../tag-form.js";
import { Draft } from "./draft.js";
import { Handles } from "./handles.js";

const TOOLS = { n: "Draw afresh", r: "Add a road", o: "One-way", f: "Flip direction" };
const HINTS = {
  edit: "Drag a point to move it, or a + to add one. Double-click or Delete removes one. Points snap to roads unless Alt is held.",
  draw: "Click to place each point, or pan with the arrows and press P. Double-click the last.",
};

export class RoadEditor extends Editor {
  /** While drawing, the stroke that clicks add to, its tags, and the step that began it. */
  #drawing = null;
  #selected = 0;
  #tagProblem;
  #typed = false;

  constructor(context) {
    super(context);
    const { view, detail } = context;
    this.draft = new Draft(detail, () => view.roads.ways);
    this.handles = new Handles(view, this.draft, {
      step: (change) => this.#step(change),
      select: (stroke) => this.#select(stroke),
    });
    this.layer.addLayer(this.handles.layer);
    this.listen({
      click: (event) => this.#drawing && this.#place(event),
      mousemove: (event) => this.#drawing && this.#aim(event),
      dblclick: () => this.#drawing && this.#finish(),
      zoomend: () => this.#drawHandles(),
    });
    view.map.doubleClickZoom.disable();
    if (!detail) this.#drawing = { stroke: 0, tags: {}, depth: 0 };
    this.#render();
    view.map.getContainer().focus({ preventScroll: true });
  }

  get keys() {
    const always = { ...super.keys, "Ctrl+z": () => this.#undo() };
    if (this.#drawing) {
      const finish = () => this.#finish();
      const p = () => this.#place({ latlng: this.context.view.map.getCenter(), originalEvent: {} });
      return { ...always, p, Enter: finish, Escape: finish };
    }
    const road = this.#road;
    return {
      ...always,
      n: () => this.#startDrawing({ afresh: true }),
      r: () => this.#startDrawing({ afresh: false }),
      o: road && (() => this.#step(() => (road.tags = toggleOneWay(road.tags)))),
      f: road && (() => this.#step(() => road.vertices.reverse())),
    };
  }

  objection() {
    if (this.#tagProblem) return this.#tagProblem;
    if (this.draft.isEmpty) return this.#drawing ? "" : "Nothing is drawn. Press N to draw a road.";
    if (this.#drawing && this.draft.strokes.at(-1)?.vertices.length === 1) return "";
  }

  previewed(preview) {
    this.preview.addLayer(drawPreview(preview));
    const loose = !this.#drawing && this.draft.hasLooseEnd;
    return loose && h("p.notice", {}, "An end of the new road joins nothing.");
  }

  accept() {
    if (this.#drawing) this.#finish();
    return super.accept();
  }

  close() {
    const { map } = this.context.view;
    map.doubleClickZoom.enable();
    map.getContainer().classList.remove("drawing");
    super.close();
  }

  get #roads() {
    return this.draft.strokes.filter(({ vertices }) => vertices.length > 1);
  }

  get #road() {
    const selected = this.draft.strokes[this.#selected];
    return this.#roads.includes(selected) ? selected : this.#roads[0];
  }

  #select(stroke) {
    this.#selected = stroke;
    this.#render();
  }

  #drawHandles() {
    const selected = this.#roads.length > 1 && this.#road;
    this.handles.draw({ interactive: !this.#drawing, selected });
  }

  #step(change) {
    this.draft.remember();
    change();
    this.#render();
  }

  #undo() {
    this.draft.undo();
    if (this.draft.depth < this.#drawing?.depth) this.#drawing = null;
    this.#render();
  }

  #startDrawing({ afresh }) {
    const tags = { ...this.#road?.tags };
    this.#step(() => {
      if (afresh) this.draft.clear();
      this.#selected = this.draft.strokes.length;
      this.#drawing = { stroke: this.draft.strokes.length, tags, depth: this.draft.depth };
    });
    this.context.view.map.getContainer().focus();
  }

  #aim({ latlng, originalEvent }) {
    const last = this.draft.strokes[this.#drawing.stroke]?.vertices.at(-1);
    return this.handles.aim(latlng, [last], { free: originalEvent.altKey });
  }

  #place(event) {
    if (event.originalEvent.detail > 1) return;
    const { stroke, tags } = this.#drawing;
    const vertex = this.#aim(event);
    this.#step(() => {
      this.draft.strokes[stroke] ??= { vertices: [], tags: { ...tags } };
      this.draft.append(stroke, vertex);
    });
  }

  #finish() {
    this.draft.dropUnfinished(this.#drawing.stroke);
    this.#drawing = null;
    this.#render();
  }

  #setTags(tags, problem) {
    if (!this.#typed) this.draft.remember();
    this.#typed = true;
    this.#road.tags = tags;
    this.#tagProblem = problem;
    this.check({ typing: true });
  }

  #render() {
    this.#typed = false;
    this.#tagProblem = undefined;
    this.context.view.map.getContainer().classList.toggle("drawing", Boolean(this.#drawing));
    this.#drawHandles();
    const tools = this.#drawing
      ? [this.tool("p", "Place at cross"), keyButton("Enter", "Finish line", this.keys.Enter)]
      : Object.entries(TOOLS).map(([key, label]) => this.tool(key, label));
    const road = !this.#drawing && this.#road;
    const form = road && tagForm(road.tags, (...typed) => this.#setTags(...typed));
    this.show(
      h("p.hint", {}, HINTS[this.#drawing ? "draw" : "edit"]),
      h("div.toolbox", {}, tools),
      form && h("div.tags", {}, this.#roadMenu(), form),
    );
    this.check();
  }

  #roadMenu() {
    if (this.#roads.length < 2) return h("h2.eyebrow", {}, "Tags of the new road");
    const options = this.#roads.map(
      (road, index) =>
        new Option(
          `Tags of line ${index + 1}: ${road.tags.name ?? road.tags.highway}`,
          index,
          false,
          road === this.#road,
        ),
    );
    const onchange = ({ target }) =>
      this.#select(this.draft.strokes.indexOf(this.#roads[target.selectedIndex]));
    return h("select", { ariaLabel: "Line", onchange }, options);
  }
}

function toggleOneWay(tags) {
  const { oneway, ...others } = tags;
  if (!flow(tags)) return { ...others, oneway: "yes" };
  return flow(others) ? { ...others, oneway: "no" } : others;
}
