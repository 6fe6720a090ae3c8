// Builds and updates the page. Strings only ever become text nodes, so a prompt cannot become markup.

const HANDLERS = ["onclick", "onsubmit", "onchange", "oninput"];

/** Makes an element, as in `h("a.button", {href}, "text")`. Children that are null or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...nodes(children));
  return element;
}

/** Changes only the nodes that differ, so that a poll does not disturb the focus, a selection or a click. */
export function update(parent, ...children) {
  const wanted = nodes(children);
  const byKey = new Map([...parent.children].filter(keyOf).map((child) => [keyOf(child), child]));
  wanted.forEach((node, index) => {
    const there = parent.childNodes[index];
    const old = keyOf(node) ? byKey.get(keyOf(node)) : there && !keyOf(there) ? there : null;
    const kept = old?.nodeName === node.nodeName ? patch(old, node) : node;
    if (kept !== there) parent.insertBefore(kept, there ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function patch(old, node) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = node[name];
  // A custom element looks after its own children.
  if (!old.localName.includes("-")) update(old, ...node.childNodes);
  return old;
}

function nodes(children) {
  const present = children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
  return present.map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

function keyOf(node) {
  return node.dataset?.key;
}
