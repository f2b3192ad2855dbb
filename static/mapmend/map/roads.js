// The project's own map: fetches what is in view and keeps it drawn on one canvas.

import { report } from "../lib/actions.js";
import { P, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { paint } from "./paint.js";
import { boundsOf, boxOf, latLng } from "./places.js";

const DETAIL_ZOOM = 16;
const NEARBY_ZOOM = 18;
const SETTLE_MS = 120;

export class Roads {
  /** Each has `world`, its points at zoom 0, and their `box`. */
  ways = [];
  #held = null;
  #outline = false;
  #asked = 0;
  #timer;
  #frame;
  #canvas = h("canvas");

  constructor(map) {
    this.map = map;
    map.createPane("roads").style.zIndex = 300;
    // An overlay is moved and scaled with the map, whatever element it holds.
    this.overlay = L.svgOverlay(this.#canvas, map.getBounds(), { pane: "roads" }).addTo(map);
    map.on("drag", () => this.#drawSoon());
    map.on("moveend", () => this.#settle());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#drawSoon());
    this.#settle();
  }

  /** Show a reply of the map API, such as the one that comes with a finding. */
  show({ bbox, ways, complete }, zoom = NEARBY_ZOOM) {
    this.#held = { bounds: boundsOf(bbox), complete, zoom };
    this.ways = ways.map((way) => {
      const world = way.points.map((point) => this.map.project(latLng(point), 0));
      return { ...way, world, box: L.bounds(world) };
    });
    this.#settle();
  }

  reload() {
    this.#held = null;
    this.#settle();
  }

  /** Thin lines, which leave a background visible. */
  setOutline(outline) {
    this.#outline = outline;
    this.#drawSoon();
  }

  /** A reply that is still on its way is for another view, or for the map before an edit. */
  #settle() {
    this.#asked++;
    this.#drawSoon();
    clearTimeout(this.#timer);
    if (!this.#covers()) this.#timer = setTimeout(() => this.#load().catch(report), SETTLE_MS);
  }

  #covers() {
    if (!this.#held?.bounds.pad(0.001).contains(this.map.getBounds())) return false;
    const { zoom, complete } = this.#held;
    return Math.round(this.map.getZoom()) <= zoom || (complete && zoom >= DETAIL_ZOOM);
  }

  async #load() {
    const asked = this.#asked;
    const zoom = Math.round(this.map.getZoom());
    const reply = await get(`${P}/map`, { bbox: boxOf(this.map.getBounds().pad(0.15)), zoom });
    if (asked !== this.#asked) return;
    this.show(reply, zoom);
    clearTimeout(this.#timer);
  }

  #drawSoon() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#draw();
    });
  }

  #draw() {
    const { map } = this;
    const view = map.getPixelBounds();
    const size = view.getSize();
    this.overlay.setBounds(L.latLngBounds(map.unproject(view.min), map.unproject(view.max)));
    this.#canvas.width = size.x * devicePixelRatio;
    this.#canvas.height = size.y * devicePixelRatio;
    const context = this.#canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const scale = 2 ** map.getZoom();
    const seen = L.bounds(view.min.divideBy(scale), view.max.divideBy(scale));
    const ways = this.ways
      .filter(({ box }) => box.intersects(seen))
      .map((way) => ({
        ...way,
        pixels: way.world.map((p) => p.multiplyBy(scale).subtract(view.min)),
      }));
    paint(context, ways, { zoom: map.getZoom(), size, outline: this.#outline });
  }
}
