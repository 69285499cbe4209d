// A snapshot records each list whole. These functions filter it and cut it, as the service would.

/** The service's default size of a page, and the size of the recorded ones. */
const PAGE_ROWS = 50;
const RECORDED_PAGE_ROWS = 1000;

const ACTIVE_STATES = ["queued", "running", "paused"];

/** @typedef {Record<string, any>} Parameters */
/** @typedef {(query: Parameters) => Promise<any>} Read Returns the answer recorded for a query. */

/**
 * @typedef {object} List
 * @property {"before" | "after"} cursor The parameter that says where a page starts.
 * @property {Parameters} [whole] The query that gives every item.
 * @property {Record<string, (item: any, value: any) => boolean>} filters Any other parameter must
 *   have been recorded.
 * @property {(item: any, query: Parameters) => boolean} [isListed] Applies whatever is asked.
 */

/** @type {Record<string, List>} */
const LISTS = {
  "/alerts": { cursor: "before", filters: {} },
  "/experiments": {
    cursor: "before",
    filters: {
      state: ({ state }, asked) =>
        asked === "active" ? ACTIVE_STATES.includes(state) : state === asked,
      label: ({ labels }, asked) => labelTexts(labels).includes(asked),
      search: ({ id, name, kernels, labels }, asked) =>
        hasWords(id, [name, ...kernels, ...labelTexts(labels)], asked),
    },
  },
  "/experiments/{id}/launches": {
    cursor: "after",
    filters: { state: ({ state }, asked) => state === asked },
  },
  "/series": {
    cursor: "after",
    whole: { metric: "all" },
    filters: {
      search: ({ id, label }, asked) => hasWords(id, [label], asked),
      machine: ({ machine }, asked) => machine === asked,
      track: ({ track }, asked) => track === asked,
      point: ({ point }, asked) => point === asked,
      metric: ({ metric }, asked) => asked === "all" || metric === asked,
    },
    isListed: (series, query) => Boolean(query.metric) || series.is_primary,
  },
};

/** @param {Record<string, string>} labels */
function labelTexts(labels) {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}

/**
 * Says whether each word of a search is in one of some texts, or names the id as `#2` does.
 * @param {number} id
 * @param {string[]} texts
 * @param {string} search
 */
function hasWords(id, texts, search) {
  const text = texts.join(" ").toLowerCase();
  const words = search.toLowerCase().split(/\s+/);
  // Pages end a text that they cut short with an ellipsis.
  return words.every((word) => word === `#${id}` || text.includes(word.replace(/(.)…$/, "$1")));
}

/**
 * Answers a query from what was recorded of a route.
 * @param {string} route
 * @param {Parameters} query
 * @param {Read} read
 */
export async function narrowedAnswer(route, query, read) {
  if (route in LISTS) return pageOf(route, query, read);
  if (route !== "/timeline") return read(query);
  const { top = Infinity, ...filter } = query;
  /** @type {Api["Timeline"]} */
  const timeline = await read(filter);
  return { ...timeline, entries: timeline.entries.filter(({ rank }) => rank <= top) };
}

/**
 * Reads recorded pages until it has the page that a query asks for.
 * @param {string} route
 * @param {Parameters} query
 * @param {Read} read
 */
async function pageOf(route, query, read) {
  const { cursor, whole, filters, isListed } = LISTS[route];
  const itemsName = route.slice(route.lastIndexOf("/") + 1);
  const { limit = PAGE_ROWS, [cursor]: start, ...conditions } = query;
  const given = Object.entries(conditions).filter(([, value]) => value);
  const recordedQuery = Object.fromEntries(given.filter(([name]) => !(name in filters)));
  const isWanted = (/** @type {{id: number}} */ item) =>
    (!start || (cursor === "after" ? item.id > start : item.id < start)) &&
    (isListed?.(item, query) ?? true) &&
    given.every(([name, value]) => filters[name]?.(item, value) ?? true);

  const items = [];
  let recordedStart;
  do {
    const paging = { limit: RECORDED_PAGE_ROWS, [cursor]: recordedStart };
    const page = await read({ ...recordedQuery, ...whole, ...paging });
    items.push(...page[itemsName].filter(isWanted));
    recordedStart = page.next;
  } while (recordedStart != null && items.length <= limit);
  const next = items.length > limit ? items[limit - 1].id : null;
  return { [itemsName]: items.slice(0, limit), next };
}
