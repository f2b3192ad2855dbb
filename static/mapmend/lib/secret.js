// A token or link that is shown only once, ready to copy.

import { button, fill, h } from "./dom.js";
import { toast } from "./toast.js";

const ONLY_HERE = /^https?:\/\/(127\.0\.0\.1|localhost|\[::1\])[:/]/;
const FOR_OTHERS =
  "It opens only on this computer. For a link that others can use, start mapmend with MAPMEND_URL set to its address.";

export function showSecret(place, label, value) {
  const input = h("input", { readOnly: true, value });
  const copy = () => navigator.clipboard.writeText(value).then(() => toast("Copied."));
  fill(
    place,
    h("label", {}, label, input),
    navigator.clipboard && button("Copy", copy), // offered only over HTTPS and on localhost
    ONLY_HERE.test(value) && h("p.long", {}, FOR_OTHERS),
  );
  place.hidden = false;
  input.select();
}
