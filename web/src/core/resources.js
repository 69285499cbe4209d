// What views read from the service. A view asks for a resource each time that it is drawn; the
// resource is fetched once, and again when an event has made it stale.

import { apiUrl, call, Problem } from "./api.js";
import { redraw } from "./frame.js";
import { recordedAnswer, snapshot } from "./snapshot.js";

/** Milliseconds between two fetches of one resource. */
const SHORTEST_GAP = 1000;

/**
 * These routes make the service analyse results. They are fetched so seldom that an open dashboard
 * takes under 1% of a core away from the benchmarks.
 */
const ANALYSIS_PATHS = [
  "/experiments/{id}/report",
  "/compare",
  "/series",
  "/series/{id}",
  "/timeline",
  "/timeline/levels",
];
/** Milliseconds between two fetches of one analysis. */
const SHORTEST_ANALYSIS_GAP = 2000;
/** After an analysis, the page rests this many times as long as the analysis took. */
const ANALYSIS_REST_FACTOR = 200;

/** How many resources are kept after they leave the page, so that Back is instant. */
const KEPT_OUT_OF_VIEW = 12;

/** @typedef {{topic: string, id?: number}} ServiceEvent */

/** Thrown when a view needs a resource that has not arrived yet. */
export class Pending extends Error {}

/**
 * The answer of one GET route with given parameters.
 * @template T
 */
class Resource {
  /** @type {T | undefined} */
  data;
  /** @type {Problem | undefined} */
  problem;
  isStale = true;
  isLoading = false;
  /** The earliest time for the next fetch, on the clock of `performance.now`. */
  notBefore = 0;

  /**
   * @param {string} path
   * @param {Record<string, unknown>} params
   * @param {() => Promise<T>} fetchData
   */
  constructor(path, params, fetchData) {
    this.path = path;
    this.params = params;
    this.fetchData = fetchData;
  }

  /**
   * Returns the data. If there is none, it throws the `Problem` of the last fetch or `Pending`, and
   * the nearest `section` shows that instead.
   */
  need() {
    if (this.data === undefined) throw this.problem ?? new Pending();
    return this.data;
  }

  /** Marks the resource to be fetched again without the usual gap. */
  hurry() {
    this.isStale = true;
    this.notBefore = 0;
  }

  /** Fetches the resource, sets the time of its next fetch, and redraws the page. */
  async load() {
    const startedAt = performance.now();
    this.isStale = false;
    this.isLoading = true;
    this.notBefore = Infinity;
    try {
      this.data = await this.fetchData();
      this.problem = undefined;
    } catch (error) {
      this.problem = Problem.from(error);
      // While the service cannot be reached, the page shows the last data, and keeps asking.
      if (this.problem.isPassing) this.isStale = true;
      else this.data = undefined;
    }
    const endedAt = performance.now();
    const wasHurriedMeanwhile = this.notBefore === 0;
    if (!wasHurriedMeanwhile) this.notBefore = endedAt + this.#gapAfterFetch(endedAt - startedAt);
    this.isLoading = false;
    redraw();
  }

  /**
   * Returns the milliseconds to wait before the next fetch.
   * @param {number} fetchMilliseconds How long the last one took.
   */
  #gapAfterFetch(fetchMilliseconds) {
    if (this.problem || !ANALYSIS_PATHS.includes(this.path)) return SHORTEST_GAP;
    return Math.max(SHORTEST_ANALYSIS_GAP, ANALYSIS_REST_FACTOR * fetchMilliseconds);
  }

  /**
   * Says whether an event may have changed this resource.
   * @param {ServiceEvent} event
   */
  isAffectedBy({ topic, id }) {
    if (topic === "experiment") return this.#changesWithExperiment(id);
    if (topic === "tracking" && this.path.endsWith("/exclusion")) return true;
    if (topic === "tracking") {
      return /^\/(series|timeline|alerts|machines|notes|imports)/.test(this.path);
    }
    return topic === "all" || this.path === `/${topic}`;
  }

  /** @param {number | undefined} experimentId */
  #changesWithExperiment(experimentId) {
    const { path, params } = this;
    if (path === "/experiments") return true;
    // An experiment's text is frozen when it is submitted.
    if (path.endsWith("/source")) return false;
    const isPartOfExperiment = path.startsWith("/experiments/") && params.id === experimentId;
    const isComparedWith = params.baseline === experimentId || params.candidate === experimentId;
    return isPartOfExperiment || isComparedWith;
  }
}

/**
 * The cache, in order of use: the most recently used resource comes last.
 * @type {Map<string, Resource<any>>}
 */
const resourcesByUrl = new Map();
/**
 * The resources that the latest draw asked for.
 * @type {Set<Resource<unknown>>}
 */
const resourcesInView = new Set();
let fetchTimer = 0;

/**
 * Returns the resource of a GET route, and notes that the page shows it. It is fetched once the
 * page is drawn.
 * @template {PathFor<"get">} P
 * @param {P} path
 * @param {Params<Paths[P]["get"]>} [params]
 * @returns {Resource<Answer<Paths[P]["get"]>>}
 */
export function resource(path, params) {
  const url = apiUrl(path, params);
  const fetchData = () =>
    snapshot ? recordedAnswer(path, Object(params)) : call("get", path, params);
  const requested = resourcesByUrl.get(url) ?? new Resource(path, Object(params), fetchData);
  resourcesByUrl.delete(url);
  resourcesByUrl.set(url, requested);
  resourcesInView.add(requested);
  return requested;
}

/**
 * Draws the page, and then fetches the resources that it asked for.
 * @param {() => void} draw
 */
export function drawAndFetch(draw) {
  resourcesInView.clear();
  draw();
  forgetLeastRecentlyUsed();
  fetchDueResources();
}

function forgetLeastRecentlyUsed() {
  const keptCount = resourcesInView.size + KEPT_OUT_OF_VIEW;
  const oldestUrls = [...resourcesByUrl.keys()].slice(0, -keptCount);
  for (const url of oldestUrls) resourcesByUrl.delete(url);
}

function staleResourcesInView() {
  return [...resourcesInView].filter(({ isStale, isLoading }) => isStale && !isLoading);
}

/**
 * Fetches the stale resources whose gap has passed, and sets a timer for the next of the others.
 */
function fetchDueResources() {
  for (const staleResource of staleResourcesInView()) {
    if (staleResource.notBefore <= performance.now()) staleResource.load();
  }
  const nextDueAt = Math.min(...staleResourcesInView().map(({ notBefore }) => notBefore));
  clearTimeout(fetchTimer);
  if (nextDueAt < Infinity)
    fetchTimer = setTimeout(fetchDueResources, nextDueAt - performance.now());
}

/**
 * Marks the resources that an event affects as stale, and fetches those that are due.
 * @param {ServiceEvent} event
 */
export function markStale(event) {
  for (const cachedResource of resourcesByUrl.values()) {
    if (cachedResource.isAffectedBy(event)) cachedResource.isStale = true;
  }
  fetchDueResources();
}

/** Has every resource fetched again without a gap, so that the user's own change shows at once. */
export function refreshAll() {
  for (const cachedResource of resourcesByUrl.values()) cachedResource.hurry();
  redraw();
}

/** Empties the cache, so that nothing that was read with one token is shown under another. */
export function forgetResources() {
  resourcesByUrl.clear();
}
