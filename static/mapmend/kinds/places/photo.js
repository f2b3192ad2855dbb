// A street photo with its signs outlined. It takes most of the map's room while it is shown.

import { P } from "../../lib/api.js";
import { $, h, svg } from "../../lib/dom.js";

const ZOOM = 3;
const SOURCES = { exif: "the camera", browser: "the phone's browser", pin: "a pin" };

function outlined({ outline, text, own }, { width, height }) {
  const points = outline.map(([x, y]) => [x * width, y * height]);
  const size = Math.max(width, height) / 42;
  const [left, top] = [0, 1].map((axis) => Math.min(...points.map((point) => point[axis])));
  const at = { x: Math.max(left, size / 3), y: Math.max(top - size / 2, size), "font-size": size };
  return svg("g", { class: own ? "own" : "" }, svg("polygon", { points }), svg("text", at, text));
}

function figure({ photo, signs, day, dated, camera }) {
  const { id, width, height } = photo;
  const whole = [0, 0, width, height];
  const picture = svg(
    "svg",
    { viewBox: whole, "aria-hidden": true },
    svg("image", { href: `${P}/photos/${id}/large.jpg`, width, height }),
    ...signs.map((sign) => outlined(sign, photo)),
  );
  function zoom({ clientX, clientY, detail: clicks }) {
    const zoomed = frame.classList.toggle("zoomed");
    const [x, y] = signs.find(({ own }) => own)?.outline[0] ?? [0.5, 0.5];
    const fixed = clicks
      ? new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse())
      : { x: x * width, y: y * height };
    const part = [fixed.x * (ZOOM - 1), fixed.y * (ZOOM - 1), width, height].map((n) => n / ZOOM);
    picture.setAttribute("viewBox", zoomed ? part : whole);
  }
  const frame = h(
    "button",
    { type: "button", ariaLabel: "The photo. Zoom in or out", onclick: zoom },
    picture,
  );
  const caption = [
    dated ? `Taken ${day}` : `Sent ${day}; the photo has no date`,
    `position from ${SOURCES[camera.located_by]}`,
  ];
  return h("figure.street-photo", {}, frame, h("figcaption.hint", {}, caption.join(" · ")));
}

/** The last one is kept, so that choosing an alternative neither reloads nor unzooms it. */
let shown = {};
let watcher;

/** A layer that puts the photo beside the map. */
export function photoLayer({ id, evidence }) {
  if (shown.id !== id) shown = { id, element: figure(evidence) };
  const { element } = shown;
  return Object.assign(new L.Layer(), {
    onAdd(map) {
      $(".stage").append(element);
      map.invalidateSize({ animate: false });
      watcher ??= new ResizeObserver(() => map.invalidateSize({ animate: false }));
      watcher.observe(map.getContainer());
    },
    onRemove: () => element.remove(),
  });
}
