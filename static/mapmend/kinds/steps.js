// A draft whose steps can be undone. All that they change is in `state`, as plain data.

export class Steps {
  #earlier = [];

  constructor(state) {
    this.state = structuredClone(state);
  }

  /** How many steps have been made. */
  get depth() {
    return this.#earlier.length;
  }

  get changed() {
    return this.depth > 0;
  }

  /** Call before each step. */
  remember() {
    this.#earlier.push(structuredClone(this.state));
  }

  undo() {
    this.state = this.#earlier.pop() ?? this.state;
  }
}
