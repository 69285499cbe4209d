// Views describe elements, and `render` brings the page in line with them. Elements that stay are
// kept, so live updates disturb neither focus nor scrolling. Text only ever becomes text nodes.

const SVG = "http://www.w3.org/2000/svg";

/** Set on the element itself, and after its children, since a `select` needs its options first. */
const PROPERTIES = new Set(["value", "checked", "figure"]);

/** @typedef {Record<string, unknown>} Attributes */

export class VNode {
  /** @param {string} selector @param {Attributes} attributes @param {Child[]} children */
  constructor(selector, attributes, children) {
    this.selector = selector;
    this.attributes = attributes;
    this.children = children;
  }
}

/**
 * Describes an element. `key` tells apart siblings that must not take each other's place, and
 * `keep` leaves the children that the element has already.
 * @param {string} selector A tag with its classes, such as `p.muted`.
 * @param {Attributes | Child} [first]
 * @param {...Child} children
 */
export function h(selector, first, ...children) {
  return first && typeof first === "object" && !(first instanceof VNode) && !Array.isArray(first)
    ? new VNode(selector, first, children)
    : new VNode(selector, {}, [first, ...children]);
}

/** @type {WeakMap<Node, VNode>} */
const described = new WeakMap();

/** @param {Element} parent @param {Child} content */
export function render(parent, content) {
  const spare = Map.groupBy([...parent.childNodes].reverse(), (node) =>
    identity(described.get(node) ?? ""),
  );
  const wanted = flatten(content);
  const nodes = wanted.map((child) => spare.get(identity(child))?.pop() ?? create(parent, child));
  for (const node of [...spare.values()].flat()) node.remove();

  let next = parent.firstChild;
  for (const [index, node] of nodes.entries()) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    const child = wanted[index];
    if (child instanceof VNode) update(/** @type {Element} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  }
}

/** @param {Child} child @returns {(VNode | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child instanceof VNode) return [child];
  return child || child === 0 ? [String(child)] : [];
}

/** @param {VNode | string} child */
function identity(child) {
  return child instanceof VNode ? `${child.selector} ${child.attributes.key}` : "";
}

/** @param {Element} parent @param {VNode | string} child */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode(child);
  const [tag, ...classes] = child.selector.split(".");
  const isDrawing = tag === "svg" || parent.namespaceURI === SVG;
  const element = isDrawing ? document.createElementNS(SVG, tag) : document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  return element;
}

/** @param {Element} element @param {VNode} node */
function update(element, node) {
  const before = described.get(element)?.attributes;
  const { key: _, keep, ...attributes } = node.attributes;
  const applied = { ...attributes, key: node.attributes.key };
  if (!(keep && element.hasChildNodes())) render(element, node.children);
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (name === "key" || (value === before?.[name] && !isChoice(element, name))) continue;
    if (name === "value" && isBeingTypedIn(element)) Reflect.set(applied, name, before?.value);
    else assign(element, name, value);
  }
  described.set(element, new VNode(node.selector, applied, []));
}

/** A choice is set every time: the user or new options may have moved it. @param {Element} element @param {string} name */
function isChoice(element, name) {
  return name === "checked" || (name === "value" && element.tagName === "SELECT");
}

/** @param {Element} element */
function isBeingTypedIn(element) {
  return element === document.activeElement && element.matches("input, textarea");
}

/** @param {Element} element @param {string} name @param {unknown} value */
function assign(element, name, value) {
  if (name.startsWith("on") && typeof value === "function") {
    // A handler that happened to return false would cancel its event.
    Reflect.set(element, name, (/** @type {Event} */ event) => void value(event));
  } else if (name.startsWith("on") || PROPERTIES.has(name))
    Reflect.set(element, name, value ?? null);
  else if (value == null || (value === false && !name.startsWith("aria-"))) {
    element.removeAttribute(name);
  } else element.setAttribute(name, String(value));
}

/** What a form control holds after an event. @param {Event} event */
export function typed(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}
