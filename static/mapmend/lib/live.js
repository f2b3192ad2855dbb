// The project's jobs and counts, as the server pushes them.

import { P, get } from "./api.js";
import { $ } from "./dom.js";

const RECONNECT_MS = 2000;
const POLL_MS = 200;

export const isActive = (job) => job.state === "queued" || job.state === "running";

const listeners = [];
let latest;

function connect() {
  const socket = new WebSocket(location.origin.replace("http", "ws") + P.replace("/api", "/ws"));
  socket.onerror = () => ($("#offline").hidden = false);
  socket.onmessage = ({ data }) => {
    $("#offline").hidden = true;
    latest = JSON.parse(data);
    for (const listener of listeners) listener(latest);
  };
  socket.onclose = () => setTimeout(connect, RECONNECT_MS);
}

/** Call `listener({jobs, counts, clashes, team})` now and on every change. */
export function watchProject(listener) {
  if (listeners.push(listener) === 1) connect();
  else if (latest) listener(latest);
}

export function showCounts({ done, open }) {
  $("#counts").textContent =
    `${done.toLocaleString("en")} done · ${open.toLocaleString("en")} left`;
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Wait for the end of a job that this person is waiting on. */
export async function finished(job, onProgress = () => {}) {
  while (isActive(job)) {
    onProgress(job);
    await pause(POLL_MS);
    job = await get(`${P}/jobs/${job.id}`);
  }
  return job;
}
