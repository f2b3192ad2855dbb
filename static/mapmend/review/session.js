// A sitting: the next finding shows at once, while saving and fetching go on behind it.

import { report } from "../lib/actions.js";
import { P, post } from "../lib/api.js";
import { button } from "../lib/dom.js";
import { pause } from "../lib/live.js";
import { OUTCOMES, STATES } from "../lib/states.js";
import { ME } from "../lib/team.js";
import { toast } from "../lib/toast.js";
import { boundsOf, placeOf } from "../map/places.js";
import { Desk } from "./desk.js";
import { claim, isMine, received, release } from "./findings.js";
import { Outbox } from "./outbox.js";
import { showEmpty, showMessage } from "./panel.js";
import { Queue } from "./queue.js";
import { recount } from "./tally.js";

const STALE_POLL_MS = 400;
const RENEW_UNDER_MS = 5 * 60_000;
const CHANGED = "The map changed here before your decision was saved. Please look again.";

const shows = (finding, place) => boundsOf(finding.nearby.bbox).contains(placeOf(place));

const sayMissing = (error) =>
  error.status === 404 ? toast("The project has no such finding.", { problem: true }) : report(error);

export class Session {
  /** Whether a job may yet add findings. */
  running = false;
  #decided = [];
  /** The ids of the findings decided on this page. The same person may have another open. */
  #own = new Set();
  #undoing = Promise.resolve();
  #undos = 0;
  /** The id of the latest decision that the server has told of. */
  #heard = Infinity;

  constructor(view) {
    this.view = view;
    this.desk = new Desk(view, {
      decide: (body) => this.#decide(body),
      pass: () => this.advance(),
    });
    this.outbox = new Outbox({
      onSaved: (entry) => this.#saved(entry).catch(report),
      onRefused: (entry, error) => this.#refused(entry, error).catch(report),
    });
    this.queue = new Queue({
      shown: () => this.desk.finding,
      unsaved: () => this.outbox.waiting.map(({ finding }) => finding.id),
    });
  }

  get keys() {
    return { "Ctrl+z": () => this.undo(), ...(this.#undos ? {} : this.desk.keys) };
  }

  async start(id) {
    await this.outbox.flush();
    const asked = id && (await claim(id).catch(sayMissing));
    if (asked) this.#show(asked);
    await this.resume();
    await this.queue.fill().catch(report);
  }

  /** Leave the finding on screen for the next. */
  advance() {
    const next = this.queue.ahead.shift();
    if (next) return this.#show(next);
    this.desk.clear();
    this.resume();
  }

  /** If the desk is empty, look for work. */
  async resume() {
    if (this.desk.finding) return;
    try {
      await this.outbox.flush();
      await this.queue.fill(1);
    } catch (error) {
      if (!this.desk.finding)
        showMessage(
          "No finding could be fetched",
          error.message,
          button("Try again", () => this.resume()),
        );
      return;
    }
    if (this.desk.finding || this.#undos) return;
    if (!this.queue.ahead.length) {
      return showEmpty(this.queue.counts, {
        running: this.running,
        revisit: () => this.restart({ skipped: true }),
      });
    }
    this.advance();
    await this.queue.fill().catch(report);
  }

  /** Start again, as after a change of filters. */
  async restart(options) {
    const shown = this.desk.finding;
    this.desk.clear();
    recount();
    await this.queue.restart(shown, options);
    await this.resume();
  }

  /** Fetch the finding on screen again, which renews its lock, until its proposal is fresh. */
  async renew() {
    const { id } = this.desk.finding;
    do {
      const fresh = await claim(id);
      if (this.desk.finding?.id !== id) return this.queue.held().includes(id) || release(fresh);
      this.desk.update({ ...this.desk.finding, ...fresh });
    } while (this.desk.finding.stale && isMine(this.desk.finding) && (await this.#stillShown(id)));
  }

  /** Catch up with what others have done to the findings in hand, or near them. */
  async hear({ decisions, locks }) {
    const fromHere = ({ username, finding }) => username === ME && this.#own.has(finding);
    const news = decisions.filter((each) => each.id > this.#heard && !fromHere(each));
    const edits = news.filter(({ username, verdict }) => username !== ME && verdict === "accept");
    this.#heard = Math.max(0, ...decisions.map(({ id }) => id));
    const shown = this.desk.finding;
    const holder = locks.find(({ id }) => id === shown?.id)?.username;
    const freed = shown?.lock && !shown.lock.mine && holder !== shown.lock.username;
    const touched = (finding) =>
      news.some((each) => each.finding === finding.id) || edits.some((each) => shows(finding, each));
    if (shown && (freed || touched(shown))) await this.renew();
    if (news.length) await this.queue.renew(touched);
  }

  undo() {
    this.#undos++;
    this.#undoing = this.#undoing
      .then(() => this.#undoLast())
      .catch(report)
      .finally(() => this.#undos--)
      .then(() => this.resume());
  }

  releaseAll() {
    [this.desk.finding, ...this.queue.ahead].forEach(release);
  }

  async #stillShown(id) {
    await pause(STALE_POLL_MS);
    return this.desk.finding?.id === id;
  }

  #show(finding) {
    this.desk.show(finding);
    const expiring = finding.heldUntil && finding.heldUntil - Date.now() < RENEW_UNDER_MS;
    if (finding.stale || expiring) this.renew().catch(report);
  }

  #decide(body) {
    if (this.#undos) return;
    const { finding } = this.desk;
    this.#own.add(finding.id);
    this.#decided.push(this.outbox.add(finding, body));
    toast(`${STATES[OUTCOMES[body.verdict]].label}: ${finding.title}`);
    this.advance();
  }

  async #saved({ body, decision }) {
    recount();
    if (decision.provisional) toast(`Saved as an opinion: ${decision.finding.title}`);
    else if (body.verdict === "accept") await this.#mapChanged(decision.finding);
    if (this.desk.finding) await this.queue.fill();
  }

  /** Findings that were fetched before an edit near them show the old roads. */
  async #mapChanged(place) {
    const touched = (finding) => finding.id !== place.id && shows(finding, place);
    if (!this.desk.finding) this.view.roads.reload();
    else if (touched(this.desk.finding)) this.renew().catch(report);
    await this.queue.renew(touched);
  }

  /** The finding comes back next, not at once: the reviewer's next key is meant for the one shown. */
  async #refused(entry, error) {
    const { finding, body } = entry;
    const again = error.code === "stale" || error.status === 400;
    const fresh = again && (await claim(finding.id).catch(() => null));
    toast(
      `“${finding.title}” was not saved. ${error.message}${fresh ? " It comes up again next." : ""}`,
      { problem: true },
    );
    if (fresh)
      this.queue.putFirst({
        ...fresh,
        unsaved: body,
        notice: error.code === "stale" ? CHANGED : error.message,
      });
    await this.resume();
  }

  async #undoLast() {
    await this.outbox.flush();
    const entry = this.#decided.at(-1);
    if (!entry) return toast("Nothing to undo here. Earlier decisions are in History.");
    if (this.outbox.waiting.includes(entry))
      return toast("That decision can be undone once it is saved.");
    if (!entry.decision) {
      this.#decided.pop();
      return toast(`“${entry.finding.title}” was not saved, so there is nothing to undo.`);
    }
    const path = `${P}/decisions/${entry.decision.id}/undo`;
    const finding = received(await this.queue.inTurn(() => post(path)));
    recount();
    this.#decided.pop();
    if (this.desk.finding) this.queue.putFirst(this.desk.finding);
    this.queue.putFirst(finding);
    this.advance();
    toast(`Undone: ${finding.title}`);
    if (entry.body.verdict === "accept") this.#mapChanged(finding).catch(report);
  }
}
