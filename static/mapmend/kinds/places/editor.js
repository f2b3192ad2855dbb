// Confirming, renaming, replacing, closing or adding a place.

import { button, h } from "../../lib/dom.js";
import { latLng } from "../../map/places.js";
import { Editor } from "../editor.js";
import { Draft } from "./draft.js";
import { fields } from "./form.js";
import { candidate, listChanges } from "./lists.js";
import { drawScene } from "./scene.js";

const ACTIONS = {
  confirm: "Confirm",
  rename: "Rename",
  replace: "Replace",
  close: "Closed",
  add: "Add new",
};

export class PlaceEditor extends Editor {
  #handle = L.marker([0, 0], {
    icon: L.divIcon({ className: "handle", iconSize: [22, 22] }),
    title: "The new place. Drag it, or click the map.",
    draggable: true,
  });

  constructor(context) {
    super(context);
    this.draft = new Draft(context.finding.evidence, context.detail);
    this.listen({ click: ({ latlng }) => this.draft.needs("position") && this.#moveTo(latlng) });
    this.#handle.on("dragend", () => this.#moveTo(this.#handle.getLatLng()));
    this.#set({});
  }

  get keys() {
    const { places } = this.draft.evidence;
    const actions = Object.keys(ACTIONS).map((action, index) => [
      index + 1,
      (action === "add" || places.length > 0) && (() => this.#set({ action })),
    ]);
    const next = places[(places.indexOf(this.draft.place) + 1) % places.length];
    return { ...super.keys, ...Object.fromEntries(actions), n: next && (() => this.#pick(next.id)) };
  }

  previewed(preview) {
    return listChanges(preview);
  }

  #pick(place) {
    const { action } = this.draft.said;
    this.#set({ place, keep: [], action: action === "add" ? "confirm" : action });
  }

  #moveTo(point) {
    const { lng, lat } = point.wrap();
    this.#set({ position: [lng, lat] });
  }

  #set(change) {
    Object.assign(this.draft.said, change);
    this.#render();
    this.check();
  }

  #placeFields() {
    const { evidence, place } = this.draft;
    const option = ({ id, name, distance_m }) =>
      new Option(`${name} · ${distance_m} m`, id, false, id === place?.id);
    const onchange = ({ target }) => this.#pick(target.value);
    return [
      h(
        "div.picker",
        {},
        h("select", { ariaLabel: "Place", onchange }, evidence.places.map(option)),
        this.tool("n", "Next"),
      ),
      place && h("ul.candidates", {}, candidate(place, true)),
    ];
  }

  #positionFields() {
    const centre = () => this.#moveTo(this.context.view.map.getCenter());
    return [
      h(
        "p.hint",
        {},
        "Drag its marker, or click the map. ",
        button("Use the map's centre", centre, ".quiet"),
      ),
    ];
  }

  #render() {
    const { draft, context } = this;
    this.layer
      .clearLayers()
      .addLayer(drawScene(context.finding, draft.said, (id) => this.#pick(id)));
    if (draft.needs("position"))
      this.layer.addLayer(this.#handle.setLatLng(latLng(draft.said.position)));
    const choices = Object.entries(ACTIONS).map(([action, label], index) =>
      Object.assign(this.tool(`${index + 1}`, label), { ariaPressed: action === draft.said.action }),
    );
    this.show(
      h("fieldset.options.verdicts", { ariaLabel: "What the photo shows" }, choices),
      ...(draft.needs("place") ? this.#placeFields() : this.#positionFields()),
      ...fields(draft, () => this.check({ typing: true })),
    );
  }
}
