// JOSM's remote control, on the mapper's own machine. The server makes the commands.

import { ApiError, P, get, post } from "./lib/api.js";
import { toast } from "./lib/toast.js";

const SILENT = "JOSM does not answer. Start it, and turn on Remote Control in its preferences.";
const BLOCKED =
  "The browser keeps this site from JOSM. Allow it to reach apps on this device, in the site's settings.";
const FORBIDDEN = "JOSM did not allow it. See Remote Control in its preferences.";

/** A page from another machine needs a permission to call this one, in browsers that have it. */
async function whySilent() {
  const asked = ["loopback-network", "local-network-access"].map(
    async (name) => (await navigator.permissions.query({ name })).state,
  );
  return (await Promise.any(asked).catch(() => null)) === "denied" ? BLOCKED : SILENT;
}

const whyRefused = ({ status }) =>
  status === 403 ? FORBIDDEN : `JOSM refused the request (error ${status}).`;

/** JOSM answers once the mapper has confirmed, so this has no time limit. It downloads after. */
async function send({ command }) {
  const reply = await fetch(command).catch(() => null);
  if (reply?.ok) return toast("Sent to JOSM.");
  const detail = reply ? whyRefused(reply) : await whySilent();
  throw new ApiError(reply?.status ?? 0, { detail });
}

export const openFinding = async (id) => send(await get(`${P}/findings/${id}/josm`));
export const openBatch = async (id) => send(await post(`${P}/batches/${id}/josm`));
