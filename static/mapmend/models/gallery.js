// The held-out cases on which two models disagree, each on a small map.

import { report } from "../lib/actions.js";
import { P, PAGES, get } from "../lib/api.js";
import { badge, button, fill, h, svg } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { outcomeBadge } from "./figures.js";

const AT_ONCE = 6;
const [HALF_WIDTH_M, HALF_HEIGHT_M] = [130, 65];
const METRES_PER_DEGREE = 111_320;

function smallMap({ finding: { lon, lat }, ...sides }) {
  const [across, up] = [METRES_PER_DEGREE * Math.cos((lat * Math.PI) / 180), METRES_PER_DEGREE];
  const line = (points, attributes) => {
    const placed = points.map(([x, y]) => [(x - lon) * across, (lat - y) * up]);
    return svg("polyline", { points: placed.join(" "), ...attributes });
  };
  const [wide, high] = [HALF_WIDTH_M / across, HALF_HEIGHT_M / up];
  const streets = svg("g", {});
  get(`${P}/map`, { bbox: [lon - wide, lat - high, lon + wide, lat + high], zoom: 17 })
    .then(({ ways }) => ways.filter((way) => way.tags))
    .then((roads) => streets.append(...roads.map((way) => line(way.points, { class: "street" }))))
    .catch(report);
  const drawn = ["candidate", "current"].map((side) =>
    sides[side].lines.map((points) => line(points, { "data-series": side })),
  );
  const viewBox = [-HALF_WIDTH_M, -HALF_HEIGHT_M, 2 * HALF_WIDTH_M, 2 * HALF_HEIGHT_M];
  const place = svg("circle", { class: "place", r: 14 });
  return svg("svg", { viewBox, "aria-hidden": true }, streets, place, drawn);
}

function caseOf(each, names) {
  const { finding } = each;
  const answer = (side) => {
    const { answer: said, confidence, right } = each[side];
    const words = `${names[side]}: ${said}, ${percent(confidence)}`;
    const mark = right ? badge("Right", "done") : badge("Wrong", "failed");
    return h("div.spread", {}, h("span", { "data-series": side }, words), mark);
  };
  const link = h("a", { href: `${PAGES}/review/${finding.id}/` }, finding.title);
  return h(
    "li",
    {},
    smallMap(each),
    h("div.spread", {}, link, outcomeBadge(each.outcome)),
    answer("current"),
    answer("candidate"),
  );
}

/** It fills itself. */
export function galleryOf(id, name, comparison) {
  if (!comparison?.current) return [];
  const [gallery, list] = [h("div.stack"), h("ul.cases")];
  const names = { current: comparison.against, candidate: name };
  function show(cases) {
    const more = button("Show more", addSome);
    function addSome() {
      list.append(...cases.splice(0, AT_ONCE).map((each) => caseOf(each, names)));
      more.hidden = !cases.length;
    }
    const none = !cases.length && h("p.hint", {}, "They gave the same answer in every case.");
    fill(gallery, h("h3", {}, "Where they disagree"), none || [list, h("div.buttons", {}, more)]);
    addSome();
  }
  get(`${P}/models/${id}/gallery`).then(show).catch(report);
  return gallery;
}
