// The controls that a reviewer wants at a junction, with the steps that led there.

import { Steps } from "../steps.js";
import { isFor } from "./junction.js";

export class Draft extends Steps {
  /** `moved` are the approaches whose signs the reviewer has placed. The server places the others. */
  constructor(approaches, { junction, arms }) {
    super({ arms, moved: [] });
    Object.assign(this, { approaches, junction });
  }

  get arms() {
    return this.state.arms;
  }

  get correction() {
    return { junction: this.junction, arms: this.arms };
  }

  armOf(approach) {
    const { node, bearing, mapped } = approach;
    return this.arms.find(isFor(approach)) ?? { node, bearing, label: mapped, position: null };
  }

  /** Signals govern every arm, so they come and go together. */
  relabel(approaches, label) {
    this.remember();
    const hadSignals = approaches.some((each) => this.armOf(each).label === "signal");
    for (const each of this.approaches) {
      if (label === "signal" || approaches.includes(each)) this.#label(each, label);
      else if (hadSignals) this.#label(each, withoutSignals(each));
    }
  }

  move(approach, position) {
    this.remember();
    this.state.moved.push(this.approaches.indexOf(approach));
    this.#set(approach, { position });
  }

  #label(approach, label) {
    const kept = label !== "none" && this.state.moved.includes(this.approaches.indexOf(approach));
    this.#set(approach, kept ? { label } : { label, position: null });
  }

  #set(approach, change) {
    const arm = this.armOf(approach);
    this.state.arms = [...this.arms.filter((other) => other !== arm), { ...arm, ...change }];
  }
}

const withoutSignals = ({ mapped, label }) =>
  [mapped, label].find((control) => control === "stop" || control === "yield") ?? "none";
