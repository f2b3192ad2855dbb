// Each kind's view: what its script exports, and the plain view's for all that it does not.
//
//   frame(finding)               the bounds to bring into view
//   draw(finding, proposal)      a Leaflet layer; `proposal` may be undefined
//   evidence(finding, proposal)  an element for the panel
//   edit(context)                an `Editor`
//   editable(finding, detail)    whether `edit` can start from this; `detail` may be undefined
//   overview(view)               optional: an element that offers a layer on the Map page

import { $$ } from "../lib/dom.js";
import * as plain from "./plain.js";

const SHOWING = ["frame", "draw", "evidence", "editable", "overview"];

/** Or the panel would stay as it was, while its keys decide a finding that nobody can see. */
const guarded = (name, own) => (...values) => {
  try {
    return own(...values);
  } catch (error) {
    reportError(error);
    return plain[name]?.(...values);
  }
};

/** A plugin's broken script must not stop the review of everything else. */
async function load({ href, dataset }) {
  const own = await import(href).catch((error) => reportError(error) ?? {});
  const view = { ...plain, ...(own.edit && { editable: () => true }), ...own };
  for (const name of SHOWING) if (own[name]) view[name] = guarded(name, own[name]);
  return [dataset.kind, view];
}

export const views = new Map(await Promise.all($$("link[data-kind]").map(load)));

export const viewOf = ({ kind }) => views.get(kind) ?? plain;
