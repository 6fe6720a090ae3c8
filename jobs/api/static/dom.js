// Builds and updates the page. Strings only ever become text nodes, so a prompt cannot become markup.

// The attributes of these names give only a control's first state, so we set the properties.
const STATES = ["value", "checked"];

// For each element, this holds the handlers and the states that it was last given.
const given = new WeakMap();

/**
 * Makes an element, as in `h("a.button", {href, onclick}, "text")`. Any attribute that starts with "on" is a handler.
 * Children that are null or false are left out.
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  const own = { handlers: {}, states: {} };
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) own.handlers[name.slice(2)] = value;
    else if (STATES.includes(name) && value != null) own.states[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...nodes(children));
  give(element, own);
  return element;
}

/** Changes only the nodes that differ, so that a refresh does not disturb the focus, a selection or a click. */
export function update(parent, ...children) {
  const wanted = nodes(children);
  const wantedKeys = new Set(wanted.map(keyOf));
  const byKey = new Map();
  // What must go goes first. Otherwise the nodes after it would be moved, and a node that is moved loses the focus.
  for (const child of [...parent.children].filter(keyOf)) {
    if (wantedKeys.has(keyOf(child))) byKey.set(keyOf(child), child);
    else child.remove();
  }
  wanted.forEach((node, index) => {
    while (byKey.has(keyOf(node)) && !keyOf(parent.childNodes[index])) parent.childNodes[index].remove();
    const there = parent.childNodes[index];
    const old = keyOf(node) ? byKey.get(keyOf(node)) : there && !keyOf(there) ? there : null;
    byKey.delete(keyOf(node));
    const kept = old !== node && old?.nodeName === node.nodeName ? patch(old, node) : node;
    if (kept !== there) parent.insertBefore(kept, there ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function patch(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  // It is the user who opens and closes a <details>.
  if (old.localName === "details") node.open = old.open;
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  // A custom element looks after its own children.
  if (!old.localName.includes("-")) update(old, ...node.childNodes);
  give(old, given.get(node));
  return old;
}

function give(element, own) {
  const before = given.get(element);
  given.set(element, own);
  for (const type of Object.keys(own.handlers)) element.addEventListener(type, callHandler);
  for (const [name, value] of Object.entries(own.states)) {
    // Someone may be typing here, so only a value that has changed may replace theirs.
    const isTyping = name === "value" && element === document.activeElement && before?.states.value === value;
    if (!isTyping) element[name] = value;
  }
}

function callHandler(event) {
  given.get(event.currentTarget).handlers[event.type]?.(event);
}

function nodes(children) {
  const present = children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
  return present.map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

function keyOf(node) {
  return node.dataset?.key;
}
