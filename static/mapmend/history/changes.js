// Decisions on the map: a pin with its author's initial for each, and the chosen one's edit.

import { latestOnly, report } from "../lib/actions.js";
import { P, get } from "../lib/api.js";
import { count } from "../lib/format.js";
import { OUTCOMES, STATES, verdictLabel } from "../lib/states.js";
import { initialOf } from "../lib/team.js";
import { clusterMarker, markerKeeper, pin } from "../map/pins.js";
import { boundsOf, boxOf, latLng, placeOf } from "../map/places.js";
import { drawPreview } from "../map/preview.js";

const CONTEXT_M = 160;

export class ChangeMap {
  #asked = 0;

  /** `filters()` narrows the decisions, and `select(id)` is called for a pin. */
  constructor({ map }, { filters, select }) {
    Object.assign(this, { map, select });
    this.edit = L.layerGroup().addTo(map);
    const query = () => ({ bbox: boxOf(map.getBounds()), zoom: Math.floor(map.getZoom() - 0.5) });
    this.load = latestOnly(
      () => get(`${P}/changes`, { ...filters(), ...query() }),
      markerKeeper(map, (cluster) => this.#marker(cluster)),
    );
    map.on("moveend", () => this.load().catch(report));
  }

  /** Go to a decision and draw what it changed. Resolves to the decision. */
  async draw(id) {
    const asked = ++this.#asked;
    const decision = await get(`${P}/decisions/${id}`);
    if (asked !== this.#asked) return decision;
    const bounds = placeOf(decision.finding).toBounds(CONTEXT_M);
    for (const { point } of decision.change?.nodes ?? []) bounds.extend(latLng(point));
    this.edit.clearLayers();
    if (decision.change) this.edit.addLayer(drawPreview(decision.change));
    this.map.fitBounds(bounds, { padding: [36, 48], animate: false });
    return decision;
  }

  #marker(cluster) {
    const { decision, count: total, bbox } = cluster;
    if (!decision) {
      return clusterMarker(cluster, {
        html: pin("gone", total),
        description: `Decisions on ${count(total, "finding")}`,
        open: () => this.map.fitBounds(boundsOf(bbox), { padding: [60, 60] }),
      });
    }
    const { undone, verdict, username, finding } = decision;
    const state = undone ? "gone" : OUTCOMES[verdict];
    return clusterMarker(cluster, {
      html: pin(state, initialOf(username) + STATES[state].sign),
      description: `${finding.title} · ${verdictLabel(decision)} · ${username}`,
      open: () => this.select(decision.id).catch(report),
      iconSize: [30, 30],
      iconAnchor: [15, 40], // clear of the edit under it
    });
  }
}
