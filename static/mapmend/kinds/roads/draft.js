// A sketch that is being edited, with its steps for undo. A vertex is named by [stroke, index].

import { Steps } from "../steps.js";

const samePlace = (a, b) => Math.abs(a.lon - b.lon) < 9e-8 && Math.abs(a.lat - b.lat) < 9e-8;
const DEFAULT_TAGS = { highway: "road" };

export const isJoined = ({ node, ways }) => node !== undefined || ways?.length > 0;

export class Draft extends Steps {
  /** `ways()` gives the map's roads nearby. */
  constructor({ strokes = [], erased_nodes = [], erased_ways = [] } = {}, ways) {
    const tagged = strokes.map(({ vertices, tags = {} }) => ({ vertices, tags }));
    super({ strokes: tagged, erased_nodes, erased_ways });
    this.ways = ways;
  }

  get strokes() {
    return this.state.strokes;
  }

  get correction() {
    return this.state;
  }

  get isEmpty() {
    return Object.values(this.state).every((list) => !list.length);
  }

  get hasLooseEnd() {
    const all = this.strokes.flatMap(({ vertices }) => vertices);
    const loose = (end) =>
      !isJoined(end) && !all.some((other) => other !== end && samePlace(other, end));
    return this.strokes.some(({ vertices }) => loose(vertices[0]) || loose(vertices.at(-1)));
  }

  /** Whether the sketch puts this existing node somewhere other than where the map has it. */
  isMoved(vertex) {
    const way = this.#wayAt(vertex);
    if (vertex.node === undefined || !way) return false;
    const [lon, lat] = way.points[way.nodes.indexOf(vertex.node)];
    return !samePlace(vertex, { lon, lat });
  }

  /** What `snap` must know to place a new vertex, or to move this one. */
  snapping(vertex) {
    const vertices = this.strokes.flatMap((stroke) => stroke.vertices);
    const named = vertices.filter((each) => this.isMoved(each)).map(({ node }) => node);
    return {
      own: vertices.filter((each) => !vertex || !samePlace(each, vertex)),
      taken: [...named, ...this.state.erased_nodes],
      erasedWays: this.state.erased_ways,
      moving: vertex && this.isMoved(vertex) ? vertex.node : undefined,
    };
  }

  /**
   * A node of the map stays where it is: the line lets go of it, or, if the vertex is alone, a road
   * is drawn out from it. Only a node that the sketch already moves is moved. New vertices at one
   * place are one junction, and move together.
   */
  move([stroke, index], target) {
    const { vertices } = this.strokes[stroke];
    const old = vertices[index];
    const moving = this.isMoved(old);
    if (old.node === undefined || moving) {
      const placed = moving ? { ...target, node: old.node } : target;
      for (const each of this.strokes) {
        each.vertices = each.vertices.map((v) =>
          v.node === old.node && samePlace(v, old) ? { ...placed } : v,
        );
      }
    } else if (vertices.length > 1) {
      vertices[index] = target;
    } else {
      this.strokes[stroke] = { vertices: [{ ...old, ways: [] }], tags: {} };
      this.append(stroke, target);
    }
  }

  insert([stroke, index], vertex) {
    this.strokes[stroke].vertices.splice(index, 0, vertex);
  }

  /** Lengthen a stroke. With its second vertex it becomes a road, and takes a neighbour's tags. */
  append(stroke, vertex) {
    const line = this.strokes[stroke];
    if (line.vertices.length && samePlace(line.vertices.at(-1), vertex)) return;
    line.vertices.push(vertex);
    if (line.vertices.length > 1 && !Object.keys(line.tags).length)
      line.tags = this.#inherited(line.vertices);
  }

  /** A road that would be left with one vertex goes altogether. */
  remove([stroke, index]) {
    const { vertices } = this.strokes[stroke];
    if (vertices.length > 2) vertices.splice(index, 1);
    else this.strokes.splice(stroke, 1);
  }

  clear() {
    this.state = { strokes: [], erased_nodes: [], erased_ways: [] };
  }

  /** Drop a stroke that was begun and that neither draws nor joins anything. */
  dropUnfinished(stroke) {
    const vertices = this.strokes[stroke]?.vertices;
    if (vertices?.length === 1 && !(vertices[0].ways?.length > 1)) this.strokes.splice(stroke, 1);
  }

  #wayAt({ node, ways = [] }) {
    return this.ways().find(({ id, nodes }) =>
      node === undefined ? ways.includes(id) : nodes?.includes(node),
    );
  }

  /** The class of the road that it leaves. More, such as a name or direction, would be a guess. */
  #inherited(vertices) {
    const highway = vertices.map((vertex) => this.#wayAt(vertex)?.tags?.highway).find(Boolean);
    return highway ? { highway } : { ...DEFAULT_TAGS };
  }
}
