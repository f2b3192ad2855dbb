// A page that needs the map opens by itself once the map is in.

import { report } from "../lib/actions.js";
import { P, get } from "../lib/api.js";
import { watchProject } from "../lib/live.js";

watchProject(({ jobs }) => {
  if (jobs.some(({ task }) => task === "run"))
    get(P).then(({ map }) => map && location.reload(), report);
});
