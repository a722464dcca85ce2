// Builds and updates elements. Strings only ever become text nodes or attribute values, never markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

// So that a caller can write `condition && html(...)`, and pass lists.
const present = (children) => children.flat(Infinity).filter(Boolean);

export const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || !(fresh instanceof Element)) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  show(old, ...fresh.childNodes);
}

// Gives `parent` these children. What has not changed is left alone, so that selected text stays selected.
export function show(parent, ...children) {
  const fresh = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...parent.childNodes];
  fresh.forEach((node, index) => (index < old.length ? patch(old[index], node) : parent.append(node)));
  for (const node of old.slice(fresh.length)) node.remove();
}
