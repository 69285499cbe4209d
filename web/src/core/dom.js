// Views describe elements, and `render` brings the page in line with them. Elements that stay are
// kept, so live updates disturb neither focus nor scrolling. Text only ever becomes text nodes.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * These are set as properties of an element, not as attributes. That happens after its children are
 * drawn, because a `select` needs its options first.
 */
const PROPERTIES = new Set(["value", "checked", "figure"]);

/** @typedef {Record<string, unknown>} Attributes */

/** The description of an element, as `h` makes it. */
export class VNode {
  /**
   * @param {string} selector
   * @param {Attributes} attributes
   * @param {Child[]} children
   */
  constructor(selector, attributes, children) {
    this.selector = selector;
    this.attributes = attributes;
    this.children = children;
  }
}

/**
 * Describes an element. Two attributes are special. Siblings with different values of `key` never
 * reuse each other's element, and `keep` leaves an element's existing children as they are.
 *
 * A control with `oninput` or `onchange` shows its `value` after every draw. For one with neither,
 * as in a dialog, `value` is only what it starts with.
 * @param {string} selector A tag with its classes, such as `p.muted`.
 * @param {Attributes | Child} [attributesOrChild]
 * @param {...Child} children
 */
export function h(selector, attributesOrChild, ...children) {
  if (isAttributes(attributesOrChild)) return new VNode(selector, attributesOrChild, children);
  return new VNode(selector, {}, [attributesOrChild, ...children]);
}

/**
 * @param {Attributes | Child} value
 * @returns {value is Attributes}
 */
function isAttributes(value) {
  if (!value || typeof value !== "object") return false;
  return !(value instanceof VNode) && !Array.isArray(value);
}

/**
 * The description that each element was last drawn from.
 * @type {WeakMap<Node, VNode>}
 */
const lastDescriptions = new WeakMap();

/**
 * Makes an element's children match a description, and reuses its existing nodes where it can.
 * @param {Element} parent
 * @param {Child} content
 */
export function render(parent, content) {
  const children = flatten(content);
  const nodes = reuseOrCreateNodes(parent, children);

  let nextInPlace = parent.firstChild;
  for (const [index, node] of nodes.entries()) {
    // Moving a node would take its focus away, so one that is in place is left alone.
    if (node === nextInPlace) nextInPlace = node.nextSibling;
    else parent.insertBefore(node, nextInPlace);

    const child = children[index];
    if (child instanceof VNode) update(/** @type {Element} */ (node), child);
    else if (node.nodeValue !== child) node.nodeValue = child;
  }
}

/**
 * Returns a node for each child, and removes the parent's nodes that no child reuses.
 * @param {Element} parent
 * @param {(VNode | string)[]} children
 */
function reuseOrCreateNodes(parent, children) {
  // The nodes are reversed so that `pop` takes them in the order of the page.
  const existingNodes = [...parent.childNodes].reverse();
  const unusedByIdentity = Map.groupBy(existingNodes, (node) =>
    identity(lastDescriptions.get(node) ?? ""),
  );
  const nodes = children.map((child) => {
    const reusedNode = unusedByIdentity.get(identity(child))?.pop();
    return reusedNode ?? create(parent, child);
  });
  for (const node of [...unusedByIdentity.values()].flat()) node.remove();
  return nodes;
}

/**
 * Lists the elements and texts in nested children. Empty ones are dropped, but 0 is kept.
 * @param {Child} child
 * @returns {(VNode | string)[]}
 */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  if (child instanceof VNode) return [child];
  return child || child === 0 ? [String(child)] : [];
}

/**
 * Returns what a node and a description must share for the node to be reused. All texts share one
 * identity.
 * @param {VNode | string} child
 */
function identity(child) {
  return child instanceof VNode ? `${child.selector} ${child.attributes.key}` : "";
}

/**
 * @param {Element} parent
 * @param {VNode | string} child
 */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode(child);
  const [tag, ...classes] = child.selector.split(".");
  const isSvg = tag === "svg" || parent.namespaceURI === SVG_NAMESPACE;
  const element = isSvg
    ? document.createElementNS(SVG_NAMESPACE, tag)
    : document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  return element;
}

/**
 * Gives an element the children and attributes of its new description.
 * @param {Element} element
 * @param {VNode} description
 */
function update(element, description) {
  const oldAttributes = lastDescriptions.get(element)?.attributes ?? {};
  const { key, keep, ...newAttributes } = description.attributes;
  const keepsChildren = keep && element.hasChildNodes();
  if (!keepsChildren) render(element, description.children);

  for (const name of Object.keys({ ...oldAttributes, ...newAttributes })) {
    if (name === "key") continue;
    const value = newAttributes[name];
    if (name === "value" && (newAttributes.oninput || newAttributes.onchange)) {
      showValue(/** @type {HTMLInputElement} */ (element), String(value ?? ""), newAttributes);
    } else if (value !== oldAttributes[name] || name === "checked") {
      setAttributeOrProperty(element, name, value);
    }
  }
  lastDescriptions.set(element, new VNode(description.selector, description.attributes, []));
}

/**
 * Makes a control show the value that its view describes, whatever the user or an earlier view left
 * in it. The view's handler must therefore record each change before the next draw.
 * @param {HTMLInputElement} control
 * @param {string} value
 * @param {Attributes} attributes
 */
function showValue(control, value, { oninput }) {
  const { value: oldValue, selectionStart, selectionEnd } = control;
  if (value === oldValue) return;
  const isBeingTypedIn = control === document.activeElement && typeof selectionStart === "number";
  // A view that listens only for `change` has not heard yet of what is being typed.
  if (isBeingTypedIn && !oninput) return;
  control.value = value;
  if (!isBeingTypedIn) return;
  const inNewValue = (/** @type {number} */ position) => {
    const isBeforeChange =
      position < oldValue.length && value.startsWith(oldValue.slice(0, position));
    return isBeforeChange ? position : Math.max(0, position + value.length - oldValue.length);
  };
  control.setSelectionRange(inNewValue(selectionStart), inNewValue(selectionEnd ?? selectionStart));
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {unknown} value
 */
function setAttributeOrProperty(element, name, value) {
  const isHandler = name.startsWith("on");
  // ARIA attributes spell out "false". Any other attribute is false by being absent.
  const isAbsent = value == null || (value === false && !name.startsWith("aria-"));
  if (isHandler && typeof value === "function") {
    // The result is dropped: a handler that happened to return false would cancel its event.
    Reflect.set(element, name, (/** @type {Event} */ event) => void value(event));
  } else if (isHandler || PROPERTIES.has(name)) {
    Reflect.set(element, name, value ?? null);
  } else if (isAbsent) {
    element.removeAttribute(name);
  } else {
    element.setAttribute(name, String(value));
  }
}

/**
 * Returns the value of the form control that fired an event.
 * @param {Event} event
 */
export function controlValue(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}

/**
 * Adds a class to a selector for `h`. Without a class, the selector is returned as it is.
 * @param {string} selector
 * @param {string | false | undefined} className
 */
export function withClass(selector, className) {
  return className ? `${selector}.${className}` : selector;
}
