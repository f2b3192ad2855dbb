// The points that are dragged, clicked or reached by keyboard to change a draft.

import { pairs } from "../../map/lines.js";
import { placeOf } from "../../map/places.js";
import { line } from "../../map/preview.js";
import { isJoined } from "./draft.js";
import { position, snap } from "./snap.js";

const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE_PX = 4;
const ROOM_FOR_MIDPOINT_PX = 44;

export class Handles {
  #markers = new Map();

  /** `step(change)` makes one undoable change to the draft and draws it again. */
  constructor(view, draft, { step, select }) {
    Object.assign(this, { view, draft, step, select });
    this.layer = L.layerGroup();
    this.guide = line([], "draft");
    this.ring = L.circleMarker([0, 0], { radius: 13, className: "snap", interactive: false });
  }

  draw({ interactive, selected }) {
    this.layer.clearLayers().addLayer(this.guide.setLatLngs([]));
    this.#markers.clear();
    this.draft.strokes.forEach(({ vertices }, stroke) => {
      const points = vertices.map(placeOf);
      const className = vertices === selected?.vertices ? "grip selected" : "grip";
      const grip = L.polyline(points, { className, interactive }).on("click", () =>
        this.select(stroke),
      );
      this.layer.addLayer(grip).addLayer(line(points, "draft"));
      vertices.forEach((vertex, index) => this.#addVertex([stroke, index], vertex, interactive));
      if (interactive)
        pairs(vertices).forEach((ends, index) => this.#addMidpoint([stroke, index + 1], ends));
    });
  }

  /** Show where a vertex would land, with lines to its neighbours, and return it. */
  aim(latLng, neighbours, { vertex, free }) {
    const target = free ? position(latLng) : snap(this.view, latLng, this.draft.snapping(vertex));
    this.guide.setLatLngs(neighbours.filter(Boolean).map((each) => [each, target].map(placeOf)));
    if (isJoined(target)) this.layer.addLayer(this.ring.setLatLng(placeOf(target)));
    else this.layer.removeLayer(this.ring);
    return target;
  }

  #marker(latLng, title, options, interactive = true) {
    const icon = L.divIcon(options);
    return L.marker(latLng, {
      icon,
      title,
      interactive,
      draggable: interactive,
      keyboard: interactive,
    }).addTo(this.layer);
  }

  #onDrag(marker, neighbours, vertex, drop) {
    let target;
    marker.on("drag", ({ latlng, originalEvent }) => {
      target = this.aim(latlng, neighbours, { vertex, free: originalEvent.altKey });
    });
    marker.on("dragend", () => target && drop(target));
  }

  #change(address, change) {
    this.step(change);
    this.#markers.get(`${address}`)?.getElement().focus({ preventScroll: true });
  }

  #addVertex(address, vertex, interactive) {
    const { draft, view } = this;
    const [stroke, index] = address;
    const { vertices } = draft.strokes[stroke];
    const title = `Vertex ${index + 1} of line ${stroke + 1}${isJoined(vertex) ? ", joined" : ""}`;
    const className = `handle vertex${isJoined(vertex) ? " joined" : ""}`;
    const marker = this.#marker(
      placeOf(vertex),
      title,
      { className, iconSize: [16, 16] },
      interactive,
    );
    const move = (target) => this.#change(address, () => draft.move(address, target));
    const remove = () => this.step(() => draft.remove(address));
    this.#markers.set(`${address}`, marker.setZIndexOffset(500));
    this.#onDrag(marker, [vertices[index - 1], vertices[index + 1]], vertex, move);
    marker.on("click", () => marker.getElement().focus());
    marker.on("dblclick contextmenu", remove);
    marker.on("keydown", ({ originalEvent: event }) => {
      if (event.key in NUDGES) {
        const shift = L.point(NUDGES[event.key]).multiplyBy(NUDGE_PX);
        move(position(view.map.unproject(view.map.project(placeOf(vertex)).add(shift))));
      } else if (event.key === "Enter") move(snap(view, placeOf(vertex), draft.snapping(vertex)));
      else if (event.key === "Delete" || event.key === "Backspace") remove();
      else return;
      L.DomEvent.stop(event);
    });
  }

  #addMidpoint(address, ends) {
    const { map } = this.view;
    const [from, to] = ends.map((end) => map.project(placeOf(end)));
    if (from.distanceTo(to) < ROOM_FOR_MIDPOINT_PX) return;
    const middle = map.unproject(from.add(to).divideBy(2));
    const marker = this.#marker(middle, "Add a vertex", {
      className: "handle between",
      iconSize: [14, 14],
      html: "+",
    });
    const insert = (target) => this.#change(address, () => this.draft.insert(address, target));
    this.#onDrag(marker, ends, undefined, insert);
    marker.on("click", () => insert(position(middle)));
    marker.on(
      "keydown",
      ({ originalEvent }) => originalEvent.key === "Enter" && insert(position(middle)),
    );
  }
}
