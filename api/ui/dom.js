// Builds elements, and brings a part of the page up to date. A string only ever becomes a text node.

const SVG = new Set(["svg", "path"]);

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : new Text(child)));

/** `h("a.button", {href}, "text")`. The attributes may be left out, and so are children that are null or false. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(children[0]?.constructor === Object ? children.shift() : {})) {
    if (name.startsWith("on")) element[name] = value;
    else if (value || value === 0) set(element, name, value);
  }
  for (const child of nodes(children)) element.append(child);
  return element;
}

function set(element, name, value) {
  if (name === "style")
    element.style.cssText = value; // the security policy forbids the attribute
  else element.setAttribute(name, value);
}

/** Makes `parent` hold the like of `children`. Elements are kept where they can be, and so are focus and selection. */
export function show(parent, ...children) {
  const wanted = nodes(children);
  const ids = new Set(wanted.map((node) => node.id));
  const kept = new Map();
  for (const child of [...parent.children]) {
    if (child.id && ids.has(child.id)) kept.set(child.id, child);
    else if (child.id) child.remove();
  }
  let here = parent.firstChild;
  for (const want of wanted) {
    const have = want.id ? kept.get(want.id) : here?.nodeName === want.nodeName && !here.id ? here : null;
    if (have && have === here) here = here.nextSibling;
    else parent.insertBefore(have ?? want, here);
    if (have) patch(have, want);
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function patch(have, want) {
  if (have instanceof Text) {
    if (have.data !== want.data) have.data = want.data;
    return;
  }
  for (const name of have.getAttributeNames()) if (!want.hasAttribute(name)) have.removeAttribute(name);
  for (const { name, value } of want.attributes) if (have.getAttribute(name) !== value) set(have, name, value);
  have.onclick = want.onclick;
  show(have, ...want.childNodes);
}
