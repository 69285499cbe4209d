// What views read from the service. A view asks for a resource each time that it is drawn; the
// resource is fetched once, and again when an event has made it stale.

import { address, call, Problem } from "./api.js";
import { redraw } from "./frame.js";

/** Milliseconds between two fetches of one resource. */
const SHORTEST_GAP = 1000;

/** Analysis is fetched so seldom that a dashboard takes under 1% of a core from the benchmarks. */
const ANALYSES = ["/experiments/{id}/report", "/compare", "/series", "/series/{id}"];
const ANALYSIS_GAP = 2000;
const ANALYSIS_REST = 200;

/** Resources that are out of view but kept, so that Back is instant. */
const KEPT = 12;

/** @typedef {{topic: string, id?: number}} Change */

/** Thrown by a resource that has not arrived. */
export class Pending extends Error {}

/** @template T */
class Resource {
  /** @type {T | undefined} */
  data;
  /** @type {Problem | undefined} */
  problem;
  isStale = true;
  isLoading = false;
  notBefore = 0;

  /** @param {string} path @param {Record<string, unknown>} params @param {() => Promise<T>} get */
  constructor(path, params, get) {
    this.path = path;
    this.params = params;
    this.get = get;
  }

  /** Its data. Without any, it throws to the nearest `section`. */
  need() {
    if (this.data === undefined) throw this.problem ?? new Pending();
    return this.data;
  }

  /** Has it fetched again with no wait. */
  hurry() {
    this.isStale = true;
    this.notBefore = 0;
  }

  async load() {
    const start = performance.now();
    Object.assign(this, { isStale: false, isLoading: true, notBefore: Infinity });
    try {
      this.data = await this.get();
      this.problem = undefined;
    } catch (error) {
      this.problem = Problem.from(error);
      // While the service is away, what was last seen stays up.
      if (this.problem.found.status) this.data = undefined;
    }
    const end = performance.now();
    const gap = ANALYSES.includes(this.path)
      ? Math.max(ANALYSIS_GAP, ANALYSIS_REST * (end - start))
      : SHORTEST_GAP;
    if (this.notBefore > 0) this.notBefore = end + (this.problem ? SHORTEST_GAP : gap);
    this.isLoading = false;
    redraw();
  }

  /** @param {Change} change */
  dependsOn({ topic, id }) {
    const { path, params } = this;
    if (topic === "experiment") {
      const about = [
        path.startsWith("/experiments/") && params.id,
        params.baseline,
        params.candidate,
      ];
      return path === "/experiments" || (about.includes(id) && !path.endsWith("/source"));
    }
    if (topic === "tracking") return /^\/(series|alerts|machines|notes)/.test(path);
    return topic === "all" || path === `/${topic}`;
  }
}

/** The one last used comes last. @type {Map<string, Resource<any>>} */
const known = new Map();
/** @type {Set<Resource<unknown>>} */
const inView = new Set();
let timer = 0;

/**
 * @template {PathFor<"get">} P
 * @param {P} path
 * @param {Params<Paths[P]["get"]>} [params]
 * @returns {Resource<Answer<Paths[P]["get"]>>}
 */
export function resource(path, params) {
  const url = address(path, params);
  const found =
    known.get(url) ?? new Resource(path, Object(params), () => call("get", path, params));
  known.delete(url);
  known.set(url, found);
  inView.add(found);
  return found;
}

/** Draws a page, and then fetches what it asked for. @param {() => void} draw */
export function drawAndFetch(draw) {
  inView.clear();
  draw();
  for (const url of [...known.keys()].slice(0, -(inView.size + KEPT))) known.delete(url);
  fetchDue();
}

function fetchDue() {
  const stale = () => [...inView].filter((each) => each.isStale && !each.isLoading);
  for (const each of stale()) if (each.notBefore <= performance.now()) each.load();
  const next = Math.min(...stale().map((each) => each.notBefore));
  clearTimeout(timer);
  if (next < Infinity) timer = setTimeout(fetchDue, next - performance.now());
}

/** @param {Change} change */
export function notice(change) {
  for (const each of known.values()) each.isStale ||= each.dependsOn(change);
  fetchDue();
}

/** After the user's own action, whose effect should show at once. */
export function refresh() {
  for (const each of known.values()) each.hurry();
  redraw();
}

export function forgetAll() {
  known.clear();
}
