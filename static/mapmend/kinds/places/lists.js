// The panel's lists: what would change, what else the photo says, and the candidates.

import { P } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { listTagChanges } from "../tag-changes.js";
import { placeWith } from "./scene.js";

const CANDIDATES = 4;

export const listChanges = ({ retagged }) =>
  retagged.length
    ? listTagChanges(retagged)
    : h("p.hint", {}, "The map says this already. Accepting archives the sign.");

/** What was read from the photo and differs from the map, but is not in this proposal. */
export function listOffers(evidence, said) {
  const offered = placeWith(evidence, said?.place)?.offered ?? {};
  if (said?.action !== "confirm" || Object.keys(said.details).length) return null;
  const chips = Object.entries(offered).map(([key, value]) => h("code", {}, `${key}=${value}`));
  return chips.length > 0 && h("p.chips", {}, h("strong", {}, "Also read from the photo"), chips);
}

export function candidate({ name, distance_m, categories, checked, pictures }, chosen) {
  const facts = [
    `${distance_m} m`,
    ...categories,
    checked ? `checked ${checked}` : "never checked",
  ];
  const picture = (id) =>
    h("img", { src: `${P}/pictures/${id}/sign.jpg`, alt: `Archived sign of ${name}` });
  return h(
    "li",
    { ariaCurrent: String(chosen) },
    h("strong", {}, name),
    h("small", {}, facts.join(" · ")),
    pictures.length > 0 && h("div.archived", {}, pictures.map(picture)),
  );
}

export function listCandidates({ places }, chosenId) {
  if (!places.length) return h("p.hint", {}, "The map has no place within 150 m.");
  const listed = places.filter(({ id }, index) => index < CANDIDATES || id === chosenId);
  return h(
    "div.tags",
    {},
    h("h2.eyebrow", {}, "Candidates"),
    h(
      "ul.candidates",
      {},
      listed.map((place) => candidate(place, place.id === chosenId)),
    ),
  );
}
